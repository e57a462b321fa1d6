"""The scores of a pair: does it embed alike, and does it mean something different?"""

from collections.abc import Sequence

from multimon_core.compute.vectors import row_cosines
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.pair import Flag, Pair, Texts
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.session_models import check_models
from multimon_core.pairs.severity import add_severities
from multimon_core.pairs.verdicts import known_verdicts, save_verdicts
from multimon_core.progress import Progress
from multimon_core.text.strings import digest
from multimon_core.text.words import family

ON_DOMAIN = 0.5


def similarities(encoder: TextEncoder, pairs: Sequence[Texts], progress: Progress) -> list[float]:
    vectors = embed(encoder, [text for pair in pairs for text in pair], progress)
    return row_cosines(vectors[0::2], vectors[1::2]).tolist()


class CachedVerifier:
    """The verifier behind the database's memory of its answers."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._verifier = work.models.verifier()
        self._asked: set[frozenset[str]] = set()

    @property
    def checked(self) -> int:
        """How many pairs were really put to the model."""
        return len(self._asked)

    def contradiction(self, pairs: Sequence[Texts]) -> list[float]:
        store = self._work.session.store
        keys = [digest(self._verifier.name, self._verifier.revision, *pair) for pair in pairs]
        verdicts = known_verdicts(store, keys)
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in verdicts}
        if missing:
            scores = self._verifier.contradiction(list(missing.values()), self._work.progress)
            fresh = dict(zip(missing, scores, strict=True))
            save_verdicts(store, fresh)
            verdicts |= fresh
            self._asked.update(map(frozenset, missing.values()))
        return [verdicts[key] for key in keys]

    def different(self, pairs: Sequence[Texts], only_above: float = -1) -> list[float]:
        """The smaller of both directions' scores. At or below `only_above` the first direction has to do."""
        scores = self.contradiction(pairs)
        hopeful = [position for position, score in enumerate(scores) if score > only_above]
        backwards = self.contradiction([(pairs[position][1], pairs[position][0]) for position in hopeful])
        for position, score in zip(hopeful, backwards, strict=True):
            scores[position] = min(scores[position], score)
        return scores


def describe(work: Work, texts: Texts, similarity: float, different: float) -> Pair:
    """A pair from its scores, flagged where the tokenizer rather than the model loses something."""
    first, second = work.models.encoder().tokenize(texts)
    holds = {Flag.SAME_TOKENS: first.ids == second.ids, Flag.TRUNCATED: first.truncated or second.truncated}
    flags = tuple(flag.value for flag, is_set in holds.items() if is_set)
    collides, verified = similarity >= work.settings.min_similarity, different > work.settings.min_different
    pair = Pair(*texts, similarity, different, collides and verified, family(*texts), flags, job_id=work.job_id)
    pair.collides, pair.verified = collides, verified
    return pair


def score_texts(work: Work, pairs: Sequence[Texts]) -> list[Pair]:
    scores = zip(
        pairs,
        similarities(work.models.encoder(), pairs, work.background),
        CachedVerifier(work).different(pairs),
        strict=True,
    )
    scored = [describe(work, *score) for score in scores]
    add_severities(work, scored)
    return scored


def priority(pair: Pair, preferred: bool = True) -> float:
    """Higher comes first: on-domain pairs, among them the preferred ones, and then the most severe."""
    tier = 1 if preferred else 0
    if pair.on_domain is not None and pair.on_domain >= ON_DOMAIN:
        tier += 2
    return tier + ((pair.similarity + 1) / 2 if pair.severity is None else pair.severity)


def warm_up(work: Work, _: Arguments | None = None) -> PairsResult:
    """Load what scoring needs while the analyst is still typing."""
    check_models(work)
    work.models.encoder().load()
    work.models.verifier().load()
    return {}
