"""The scores of a pair: does it embed alike, and does it differ? One encoder and one verifier score a session."""

from collections.abc import Sequence

from multimon_core.compute.vectors import row_cosines
from multimon_core.config.precision import Precision
from multimon_core.errors import InputError
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.pair import Flag, Pair
from multimon_core.pairs.queries import has_pairs, known_verdicts, reapply_thresholds, save_verdicts
from multimon_core.pairs.results import PairsResult
from multimon_core.pairs.scoring.severity import add_severities
from multimon_core.progress import Progress
from multimon_core.store.sessions import DEVICE
from multimon_core.text.edits import Texts
from multimon_core.text.strings import digest
from multimon_core.text.words import family

_SCORING_SETTINGS = ("encoder", "verifier", "reference", "min_similarity", "min_different")
ON_DOMAIN = 0.5


def named_encoder(work: Work, name: str) -> TextEncoder:
    """For work that stores no score. Another encoder is held beside the session's, and does not displace it."""
    work.progress.update("loading the encoder")
    return work.models.text_encoder("encoder" if name == work.session.settings.get("encoder") else "rival", name)


def check_models(work: Work) -> None:
    """Open the scoring models, and refuse to mix their scores with other models' in one session."""
    work.language.check_session()
    encoder = work.models.encoder()
    work.models.verifier()
    remembered = work.session.settings
    revisions = {model["revision"] for model in work.session.recorded("model") if model["role"] == "encoder"}
    if encoder.fingerprint is not None and encoder.revision in revisions:
        # The same model, though its server may have moved.
        remembered = remembered | {"encoder": work.settings.encoder}
    for role, name in {"encoder": work.settings.encoder, "verifier": work.models.suited.verifier}.items():
        if remembered.get(role, name) != name and has_pairs(work.session):
            raise InputError(
                f"The session {work.session.name} holds pairs scored by the {role} {remembered[role]}.\n"
                f"Use another --session for {name}, or `multimon compare`."
            )


def adopt_models(work: Work) -> None:
    """Make the scoring models and thresholds the session's own. Call this before storing scores."""
    check_models(work)
    session, encoder, verifier = work.session, work.models.encoder(), work.models.verifier()
    earlier = {model["revision"] for model in session.recorded("model") if model["name"] == encoder.name}
    if earlier and encoder.revision not in earlier:
        work.progress.note(f"{encoder.name} has changed since this session's earlier pairs were scored.")
    with session.store.write():
        work.language.adopt()
        work.record_model("encoder", encoder)
        work.record_model("verifier", verifier)
        if session.get(DEVICE) != str(encoder.device):
            session.set(DEVICE, str(encoder.device))
        # An encoder that overflows needs its precision in every later job.
        if work.settings.precision is not Precision.AUTO or "precision" in session.settings:
            work.remember("precision")
        if work.remember(*_SCORING_SETTINGS):
            reapply_thresholds(session, work.settings.min_similarity, work.settings.min_different)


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
