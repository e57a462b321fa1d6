"""How little an encoder moves for a change, against how far it moves when a main thing in the same text is swapped.

A cosine depends on the corpus, the length of the texts and the encoder. Both moves depend on those alike, so their
ratio does not.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from multimon_core.compute.vectors import row_cosines
from multimon_core.english import unrelated_swaps
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import pairs_without_severity, save_severities
from multimon_core.pairs.scoring.controls import corpus_swaps
from multimon_core.progress import Progress
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH

_SWAPS_OF_A_TEXT = 2
# A smaller move than this is rounding.
_NO_MOVE = 1e-6
_STEP = 64


def severity(cosine: float, swap_cosines: Sequence[float]) -> float | None:
    """From 0, parted as well as by an unrelated swap, to 1, not parted at all. None with nothing to swap."""
    move = 1 - cosine
    if move < _NO_MOVE:
        return 1.0
    if not swap_cosines:
        return None
    return max(0.0, 1 - move / max(1 - fmean(swap_cosines), _NO_MOVE))


def swaps_for(work: Work, pairs: Sequence[Texts]) -> dict[str, list[str]]:
    """By text. English has the same stand-ins whatever the corpus, so that its severities can be compared."""
    if work.language.code == ENGLISH:
        return _english_swaps(pairs)
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    return {text: swaps[:_SWAPS_OF_A_TEXT] for text, swaps in corpus_swaps(work, texts).items()}


def _english_swaps(pairs: Sequence[Texts]) -> dict[str, list[str]]:
    return {text: unrelated_swaps(text, _SWAPS_OF_A_TEXT) for pair in pairs for text in pair}


def severities(
    encoder: TextEncoder, pairs: Sequence[Texts], progress: Progress, swaps: Mapping[str, list[str]] | None = None
) -> list[float | None]:
    """Both texts of a pair are swapped in, so their order does not matter. Only English needs no `swaps`."""
    if not pairs:
        return []
    swaps = swaps or _english_swaps(pairs)
    compared = [*pairs, *((text, swapped) for text, own in swaps.items() for swapped in own)]
    vectors = embed(encoder, [text for pair in compared for text in pair], progress)
    cosines = dict(zip(compared, row_cosines(vectors[0::2], vectors[1::2]).tolist(), strict=True))
    return [
        severity(cosines[pair], [cosines[text, swapped] for text in pair for swapped in swaps[text]]) for pair in pairs
    ]


def add_severities(work: Work, pairs: Sequence[Pair]) -> None:
    texts = [pair.texts for pair in pairs]
    found = severities(work.models.encoder(), texts, work.background, swaps_for(work, texts))
    for pair, own in zip(pairs, found, strict=True):
        pair.severity = own


def fill_severities(work: Work) -> None:
    """Measure the session's pairs that were stored without one. Call it only with the session's own encoder."""
    waiting = pairs_without_severity(work.session)
    for start in range(0, len(waiting), _STEP):
        work.progress.update("measuring severity", start, len(waiting))
        step = waiting[start : start + _STEP]
        add_severities(work, step)
        save_severities(work.session, [pair for pair in step if pair.severity is not None])
