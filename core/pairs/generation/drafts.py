"""From what a writer drafted to scored pairs, and the control pairs that go with them."""

import random
from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import CategoryKind, standing_category
from multimon_core.pairs.corpora import OriginFinder, origins_of
from multimon_core.pairs.domain import avoided, topic_vectors
from multimon_core.pairs.generation.caption_pool import CaptionPool
from multimon_core.pairs.generation.judging import judge
from multimon_core.pairs.generation.writer import Draft
from multimon_core.pairs.pair import Flag, Pair, PairSource, Texts
from multimon_core.pairs.queries import family_of
from multimon_core.pairs.results import CORPUS_FILES
from multimon_core.pairs.scoring import priority, score_texts
from multimon_core.pairs.steering import Steering
from multimon_core.text.controls import control_for
from multimon_core.text.people import marks_a_person
from multimon_core.text.words import family


def is_new(work: Work, texts: Texts) -> bool:
    """Near-duplicates of anything in the session, rejected pairs included, are not."""
    return not family_of(work.session, family(*texts))


def wanted_drafts(work: Work, drafts: list[Draft], steering: Steering) -> list[Draft]:
    """One of each family, none that marks a person, and none about what is avoided. Every writer's drafts pass here."""
    drafts = list({family(*draft.texts): draft for draft in drafts if not marks_a_person(*draft.texts)}.values())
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
    _add_origins(work, pairs)
    if judged and steer:
        judge(work, [pair for pair in pairs if pair.is_failure], steer)
    for pair in pairs:
        pair.priority = priority(pair, preferred=pair.is_failure and pair.matters is not False)
    return pairs


def _add_origins(work: Work, pairs: list[Pair]) -> None:
    """The first text of an edit is a true caption, unless it was shortened or composed."""
    if files := work.session.get(CORPUS_FILES):
        # Finding photos can mean listing a large folder, so the finder is kept from batch to batch.
        find = work.job_cache.kept("origin finder", files, lambda: OriginFinder(files["images"]))
        origins = origins_of(work.session, [pair.text_a for pair in pairs], find)
        for pair in pairs:
            pair.origin_a = origins.get(pair.text_a)


def controls_for(work: Work, pairs: list[Pair], pool: CaptionPool, rng: random.Random) -> list[Pair]:
    """From these pairs' own captions, so that they are as long and on the same topic."""
    texts = [(pair.text_a, control) for pair in pairs if (control := control_for(pair.text_a, rng))]
    control_id = standing_category(work.session, CategoryKind.CONTROL)
    return score_drafts(
        work, [Draft(pair, control_id) for pair in texts if is_new(work, pair)], PairSource.EDITS, pool, False
    )
