"""More candidates for a corpus that has too many to keep. Its closest pairs all come from its commonest remarks."""

from array import array
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.pairs.scraping.changes import ONE_WAY_WORDS
from multimon_core.readers.spool import texts_at
from multimon_core.search.cosines import decide
from multimon_core.search.nearest import Tiling
from multimon_core.text.words import stems

# These caps make the cost the same for any large corpus.
_MOST_SEARCHED = 50_000
_MOST_LEFT_OUT = 2000
_MOST_ONE_WAY = 100_000
_LONGEST_INDEXED = 40
_NEIGHBOURS = 10
# Among texts that are equal but for one place, each is paired with this many of the next.
_PARTNERS = 8


def varied_pairs(
    texts: Sequence[str], shuffled: Rows, vectors: UnitRows, closest: Rows, threshold: float, tiling: Tiling
) -> tuple[Rows, Vectors]:
    """Pairs of rows i < j that reach the threshold and are not among `closest`, highest cosine first."""
    sample = shuffled[:_MOST_SEARCHED]
    tiling.progress.update("looking further")
    one_way = sample[one_place_pairs(texts_at(texts, sample))]
    proposed = np.concatenate([one_way, _neighbours_of_left_out(vectors, sample, closest, tiling)])
    shape = len(texts), len(texts)
    codes = np.setdiff1d(np.ravel_multi_index(np.sort(proposed).T, shape), np.ravel_multi_index(closest.T, shape))
    pairs = np.stack(np.unravel_index(codes, shape), axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    reached, cosines = decide(vectors, vectors, pairs, threshold)
    order = np.argsort(-cosines[reached], kind="stable")
    return pairs[reached][order], cosines[reached][order]


def one_place_pairs(texts: Sequence[str]) -> Rows:
    """Texts that are equal once a few adjacent words are cut out of each, ignoring fillers and endings."""
    numbers: dict[str, int] = {}
    frames, owners = array("q"), array("q")
    for position, text in enumerate(texts):
        # The hash of a tuple of numbers is the same in every process, and that of a string is not.
        words = tuple(numbers.setdefault(word, len(numbers)) for word in stems(text))
        if len(words) > _LONGEST_INDEXED:
            continue
        for length in range(min(ONE_WAY_WORDS, len(words) // 2) + 1):
            for start in range(len(words) - length + 1):
                frames.append(hash((words[:start], words[start + length :])))
                owners.append(position)
    order = np.argsort(frames, kind="stable")
    frame, owner = np.array(frames, dtype=np.int64)[order], np.array(owners, dtype=np.int64)[order]
    pairs = np.empty((0, 2), dtype=np.int64)
    # Every frame gives its first partners before any gives more, so that the cap falls on the commonest frames.
    for gap in range(1, _PARTNERS + 1):
        same = np.flatnonzero(frame[gap:] == frame[:-gap])
        pairs = np.concatenate([pairs, np.stack([owner[same], owner[same + gap]], axis=1)])
        _, first_seen = np.unique(pairs[:, 0] * len(texts) + pairs[:, 1], return_index=True)
        pairs = pairs[np.sort(first_seen)[:_MOST_ONE_WAY]]
    return pairs


def _neighbours_of_left_out(vectors: UnitRows, sample: Rows, closest: Rows, tiling: Tiling) -> Rows:
    """The texts that have the fewest of the closest pairs, each with its own nearest neighbours."""
    pair_counts = np.bincount(closest.ravel(), minlength=len(vectors))
    left_out = sample[np.argsort(pair_counts[sample], kind="stable")[:_MOST_LEFT_OUT]]
    # The nearest of all is the text itself.
    nearest, _ = tiling.nearest(vectors[left_out], vectors[sample], _NEIGHBOURS + 1, "looking further")
    return np.stack([left_out.repeat(nearest.shape[1]), sample[nearest.ravel()]], axis=1)
