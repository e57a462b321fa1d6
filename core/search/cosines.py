"""The last word on a proposed pair. Every engine and device asks here, so they all agree."""

import numpy as np
import torch

from multimon_core.compute.kernels import dot_products
from multimon_core.compute.vectors import Rows, UnitRows, Vectors

# More than float32 can be off by in a dot product of unit vectors.
FLOAT32_MARGIN = 2e-5
_STEP = 8192
# Past this share of all pairs among some rows, one product is cheaper than scoring the pairs one by one.
_DENSE_SHARE = 0.02


def decide(
    left: UnitRows, right: UnitRows, pairs: Rows, threshold: float, cosines: Vectors | None = None
) -> tuple[np.ndarray, Vectors]:
    """Which pairs reach the threshold, and all their cosines. Those too near it to trust are settled in float64."""
    cosines = _cosines(left, right, pairs, torch.float32) if cosines is None else cosines.copy()
    reached = cosines >= threshold
    close = np.flatnonzero(np.abs(cosines - threshold) <= FLOAT32_MARGIN)
    exact = _cosines(left, right, pairs[close], torch.float64)
    reached[close], cosines[close] = exact >= threshold - 1e-12, exact
    return reached, cosines.clip(-1, 1)


def _cosines(left: UnitRows, right: UnitRows, pairs: Rows, dtype: torch.dtype) -> np.ndarray:
    result = torch.empty(len(pairs), dtype=dtype)
    for start in range(0, len(pairs), _STEP):
        step = slice(start, start + _STEP)
        (first, i), (second, j) = _distinct(left, pairs[step, 0], dtype), _distinct(right, pairs[step, 1], dtype)
        if len(i) > _DENSE_SHARE * len(first) * len(second):
            result[step] = dot_products(first, second)[i, j]
        else:
            result[step] = first.index_select(0, i).mul_(second.index_select(0, j)).sum(1)
    return result.numpy()


def _distinct(vectors: UnitRows, rows: Rows, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    distinct, places = np.unique(rows, return_inverse=True)
    read = torch.from_numpy(vectors[distinct].read()).to(dtype)
    return torch.nn.functional.normalize(read) if dtype == torch.float64 else read, torch.from_numpy(places)
