"""From what a writer drafted to scored pairs, and the control pairs that go with them."""

import random
from collections.abc import Sequence
from itertools import compress

from multimon_core.english import is_negator
from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, standing_category
from multimon_core.pairs.categorizing.naming import shown
from multimon_core.pairs.categorizing.replies import yes_or_no
from multimon_core.pairs.corpora import OriginFinder, origins_of
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.writer import Draft
from multimon_core.pairs.pair import Flag, Pair, PairSource
from multimon_core.pairs.people import leave_people_unmarked
from multimon_core.pairs.queries import family_of
from multimon_core.pairs.results import CORPUS_FILES
from multimon_core.pairs.scoring.controls import control_texts
from multimon_core.pairs.scoring.scores import priority, score_texts
from multimon_core.pairs.steering.state import Steering
from multimon_core.pairs.steering.topics import avoided, topic_vectors
from multimon_core.text.chat import Request
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH
from multimon_core.text.words import family, spelling

# An edit may make a caption about 50 times less likely. Past that, most read like "skiing his bicycle".
MOST_ADDED_SURPRISE = 4.0
_FOR_EACH_ADDED_WORD = 2.0
# Captions say what is there, so any denial is unexpected.
_FOR_A_NEGATION = 5.0


def is_new(work: Work, texts: Texts) -> bool:
    """Near-duplicates of anything in the session, rejected pairs included, are not."""
    return not family_of(work.session, family(*texts))


def wanted_drafts(work: Work, drafts: list[Draft], steering: Steering) -> list[Draft]:
    """One of each family, none that marks a person, and none about what is avoided. Every writer's drafts pass here."""
    harmless = compress(drafts, leave_people_unmarked(work, [draft.texts for draft in drafts]))
    drafts = list({family(*draft.texts): draft for draft in harmless}.values())
    if not steering.avoided or not drafts:
        return drafts
    texts = [text for draft in drafts for text in draft.texts]
    unwanted = avoided(work, texts, topic_vectors(work, texts), steering.avoided)
    return [draft for draft, skip in zip(drafts, unwanted[0::2] | unwanted[1::2], strict=True) if not skip]


def score_drafts(work: Work, drafts: list[Draft], source: PairSource, pool: CaptionPool, judged: bool) -> list[Pair]:
    if not drafts:
        return []
    texts = [draft.texts for draft in drafts]
    pairs = score_texts(work, texts)
    subdomain = pool.subdomain
    steer = subdomain.text if subdomain else None
    nearness: Sequence[float | None] = subdomain.pair_scores(texts) if subdomain else [None] * len(texts)
    for pair, draft, on_domain in zip(pairs, drafts, nearness, strict=True):
        pair.source, pair.steer, pair.on_domain = source, steer, on_domain
        if not pool.composed.isdisjoint(pair.texts):
            pair.flags += (Flag.COMPOSED.value,)
        pair.finding_id, pair.edit = draft.category_id, str(draft.edit) if draft.edit else None
    _add_origins(work, pairs, pool)
    if judged and steer:
        judge(work, [pair for pair in pairs if pair.is_failure], steer)
    for pair in pairs:
        pair.priority = priority(pair, preferred=pair.is_failure and pair.matters is not False)
    return pairs


def _add_origins(work: Work, pairs: list[Pair], pool: CaptionPool) -> None:
    """The first text of an edit is a true caption, unless it was shortened or composed."""
    if files := work.session.get(CORPUS_FILES):
        # Finding photos can mean listing a large folder, so the finder is kept from batch to batch.
        find = work.job_cache.kept("origin finder", files, lambda: OriginFinder(files["images"]))
        origins = origins_of(work.session, pool.stored_positions([pair.text_a for pair in pairs]), find)
        for pair in pairs:
            pair.origin_a = origins.get(pair.text_a)


def controls_for(work: Work, pairs: list[Pair], pool: CaptionPool, rng: random.Random) -> list[Pair]:
    """From these pairs' own captions, so that they are as long and on the same topic."""
    texts = control_texts(work, [pair.text_a for pair in pairs], rng)
    control_id = standing_category(work.session, CategoryKind.CONTROL)
    return score_drafts(
        work, [Draft(pair, control_id) for pair in texts if is_new(work, pair)], PairSource.EDITS, pool, False
    )


def judge(work: Work, pairs: Sequence[Pair], steer: str) -> None:
    """Set `matters` on as many pairs as the budget allows."""
    template = work.template("judge_difference")
    limit = work.replies.short_limit(slow=not work.models.language_model().strong, few=1)
    requests = [Request(template.fill(topic=steer, pair=shown(pair)), limit, seed=work.settings.seed) for pair in pairs]
    for pair, reply in zip(
        pairs, work.replies.answers(template, requests[: work.replies.affordable(requests)]), strict=False
    ):
        pair.matters = yes_or_no(reply)


def _has_a_filter(work: Work) -> bool:
    """The fluency model's allowances were set on English."""
    return work.settings.fluency != "none" and work.language.code == ENGLISH


def load_filter(work: Work) -> None:
    if _has_a_filter(work):
        work.models.fluency()


def make_sense(work: Work, pairs: Sequence[Texts]) -> list[bool]:
    """Whether each second text reads about as naturally as its first."""
    if not _has_a_filter(work) or not pairs:
        return [True] * len(pairs)
    surprise = work.models.fluency().surprise([text for pair in pairs for text in pair], work.progress)
    return [
        after - before <= _allowance(*texts)
        for texts, before, after in zip(pairs, surprise[0::2], surprise[1::2], strict=True)
    ]


def _allowance(first: str, second: str) -> float:
    old, new = (spelling(text) for text in (first, second))
    allowance = MOST_ADDED_SURPRISE + _FOR_EACH_ADDED_WORD * max(0, len(new) - len(old))
    if sum(map(is_negator, new)) > sum(map(is_negator, old)):
        allowance += _FOR_A_NEGATION
    return allowance
