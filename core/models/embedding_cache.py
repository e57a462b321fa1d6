"""Texts' vectors, kept on disk by model, preprocessing and content."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors, gathered
from multimon_core.models.key_index import key_of
from multimon_core.models.query_correction import Correction
from multimon_core.models.vector_file import vector_file
from multimon_core.progress import SILENT, Background, Progress
from multimon_core.text.strings import digest

if TYPE_CHECKING:
    from multimon_core.models.encoders.base import TextEncoder

# Raise this when a change to tokenizing or pooling alters any vector.
PREPROCESSING_VERSION = 1
# How many texts are held, and sorted into batches, at a time.
_CHUNK, _CORRECTED_CHUNK = 65_536, 16_384


def embed(encoder: "TextEncoder", texts: Sequence[str], progress: Progress = SILENT, cache: bool = True) -> Vectors:
    return embed_rows(encoder, texts, progress, cache).read()


def embed_rows(
    encoder: "TextEncoder", texts: Sequence[str], progress: Progress = SILENT, cache: bool = True
) -> UnitRows:
    """One unit row per text, on disk. They are saved as they come, so interrupted work is not repeated."""
    if encoder.correction:
        blocks = _corrected_blocks(encoder.base, encoder.correction, texts, progress, cache)
        return gathered(blocks, len(texts), encoder.dimension)
    made_by = encoder.name, encoder.revision, str(encoder.precision), PREPROCESSING_VERSION
    name = digest(*made_by, *encoder.manifest.values())
    rows = np.empty(len(texts), dtype=np.int64)
    # Until all are saved, a new text's row is its number among the vectors that were added.
    is_new, added = np.zeros(len(texts), dtype=bool), 0
    with vector_file(name if cache else None, encoder.dimension) as stored:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            keys = list(map(key_of, map(str.encode, chunk)))
            found = rows[start : start + len(chunk)] = stored.rows_of(keys)
            if len(absent := np.flatnonzero(found < 0)):
                positions, which = _distinct_in_order(encoder, chunk, absent.tolist())
                rows[start + absent], is_new[start + absent] = added + which, True
                known, done = start + len(chunk) - len(positions), 0
                if not start:
                    progress.update("loading the encoder")
                encoder.load()
                progress.update("embedding", known, len(texts))
                for vectors in encoder.predict([chunk[position] for position in positions], progress):
                    stored.add([keys[at] for at in positions[done : done + len(vectors)]], np.asarray(vectors))
                    done += len(vectors)
                    progress.update("embedding", known + done, len(texts))
                added += done
            progress.tick()
        rows[is_new] = stored.added_rows()[rows[is_new]]
        return stored.mapped(rows)


def _corrected_blocks(
    base: "TextEncoder", correction: Correction, texts: Sequence[str], progress: Progress, cache: bool
) -> Iterator[Vectors]:
    """Only the base's vectors are kept. They serve every correction of it, and none can go stale."""
    for start in range(0, len(texts), _CORRECTED_CHUNK):
        chunk = texts[start : start + _CORRECTED_CHUNK]
        share = _ShareOf(progress, start, len(chunk), len(texts))
        yield correction.apply(chunk, partial(embed, base, progress=share, cache=cache))


class _ShareOf(Background):
    """Shows the work on some of the texts as their share of one bar."""

    def __init__(self, outer: Progress, start: int, size: int, whole: int) -> None:
        super().__init__(outer)
        self._start, self._size, self._whole = start, size, whole

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        if total:
            self._outer.update(stage, self._start + done * self._size // total, self._whole)
        elif not self._start:
            self._outer.update(stage)


def _distinct_in_order(encoder: "TextEncoder", texts: Sequence[str], wanted: list[int]) -> tuple[list[int], Rows]:
    """The distinct wanted texts' positions in the order of encoding, and each wanted text's place in that order."""
    firsts: dict[str, int] = {}
    first_of = [firsts.setdefault(texts[position], position) for position in wanted]
    positions = np.array(list(firsts.values()))[encoder.batch_order(list(firsts))]
    places = np.empty(len(texts), dtype=np.int64)
    places[positions] = np.arange(len(positions))
    return positions.tolist(), places[first_of]
