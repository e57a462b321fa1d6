"""The pairs of texts that differ in one place, found from their words alone."""

import zlib
from array import array
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.process_pool import InParts
from multimon_core.compute.vectors import Rows
from multimon_core.pairs.scraping.changes import ONE_WAY_WORDS
from multimon_core.progress import SILENT, Progress
from multimon_core.text.words import stems

_MOST_PAIRS = 100_000
_LONGEST_INDEXED = 40
# Among texts that are equal but for one place, each is paired with this many of the next.
_PARTNERS = 8
_TEXTS_A_PART = 4000


def start_frames(texts: Sequence[str]) -> InParts[tuple[Rows, Rows]]:
    return InParts(_frames, texts, _TEXTS_A_PART)


def one_place_pairs(started: InParts[tuple[Rows, Rows]], progress: Progress = SILENT) -> Rows:
    """Texts that are equal once a few adjacent words are cut out of each, ignoring fillers and endings."""
    pairs = np.empty((0, 2), dtype=np.int64)
    if not (parts := started.results(progress)):
        return pairs
    frames, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(frames, kind="stable")
    frame, owner = frames[order], np.arange(len(counts)).repeat(counts)[order]
    # Every frame gives its first partners before any gives more, so that the cap falls on the commonest frames.
    for gap in range(1, _PARTNERS + 1):
        same = np.flatnonzero(frame[gap:] == frame[:-gap])
        pairs = np.concatenate([pairs, np.stack([owner[same], owner[same + gap]], axis=1)])
        _, first_seen = np.unique(pairs[:, 0] * len(counts) + pairs[:, 1], return_index=True)
        pairs = pairs[np.sort(first_seen)[:_MOST_PAIRS]]
    return pairs


def _frames(texts: Sequence[str]) -> tuple[Rows, Rows]:
    """A hash of what is left of a text by each cut, and how many cuts each text has."""
    frames, counts = array("q"), []
    for text in texts:
        # The hash of a tuple of numbers is the same in every process, and that of a string is not.
        words, before = tuple(map(zlib.crc32, map(str.encode, stems(text)))), len(frames)
        if len(words) <= _LONGEST_INDEXED:
            openings = [hash(words[:start]) for start in range(len(words) + 1)]
            endings = [hash(words[start:]) for start in range(len(words) + 1)]
            for length in range(min(ONE_WAY_WORDS, len(words) // 2) + 1):
                frames.extend(map(hash, zip(openings, endings[length:], strict=False)))
        counts.append(len(frames) - before)
    return np.array(frames, dtype=np.int64), np.array(counts)
