"""More candidates for a corpus that has too many to keep. Its closest pairs all come from its commonest remarks."""

from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.pairs.scraping.one_place import one_place_pairs, start_frames
from multimon_core.readers.spool import texts_at
from multimon_core.search.cosines import decide
from multimon_core.search.nearest import Tiling

# These caps make the cost the same for any large corpus.
_MOST_SEARCHED = 50_000
_MOST_LEFT_OUT = 2000
_NEIGHBOURS = 10


def varied_pairs(
    texts: Sequence[str], shuffled: Rows, vectors: UnitRows, closest: Rows, threshold: float, tiling: Tiling
) -> tuple[Rows, Vectors]:
    """Pairs of rows i < j that reach the threshold and are not among `closest`, highest cosine first."""
    sample = shuffled[:_MOST_SEARCHED]
    tiling.progress.update("looking further")
    frames = start_frames(texts_at(texts, sample))
    neighbours = _neighbours_of_left_out(vectors, sample, closest, tiling)
    proposed = np.concatenate([sample[one_place_pairs(frames, tiling.progress)], neighbours])
    shape = len(texts), len(texts)
    codes = np.setdiff1d(np.ravel_multi_index(np.sort(proposed).T, shape), np.ravel_multi_index(closest.T, shape))
    pairs = np.stack(np.unravel_index(codes, shape), axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    reached, cosines = decide(vectors, vectors, pairs, threshold)
    order = np.argsort(-cosines[reached], kind="stable")
    return pairs[reached][order], cosines[reached][order]


def _neighbours_of_left_out(vectors: UnitRows, sample: Rows, closest: Rows, tiling: Tiling) -> Rows:
    """The texts that have the fewest of the closest pairs, each with its own nearest neighbours."""
    pair_counts = np.bincount(closest.ravel(), minlength=len(vectors))
    left_out = sample[np.argsort(pair_counts[sample], kind="stable")[:_MOST_LEFT_OUT]]
    # The nearest of all is the text itself.
    nearest, _ = tiling.nearest(vectors[left_out], vectors[sample], _NEIGHBOURS + 1, "looking further")
    return np.stack([left_out.repeat(nearest.shape[1]), sample[nearest.ravel()]], axis=1)
