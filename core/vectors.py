"""Unit vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from multimon_core.errors import InputError

Vectors = NDArray[np.float32]
_BLOCK_ROWS = 256


def unit_rows(matrix: np.ndarray, what: str = "the vectors", rows: Sequence[int] | None = None) -> Vectors:
    """A float32 copy of all or some rows, each of length 1. NaN, infinite and zero rows have no direction."""
    wanted = np.arange(len(matrix)) if rows is None else np.asarray(rows, dtype=np.int64)
    result = np.empty((len(wanted), matrix.shape[1]), dtype=np.float32)
    for start in range(0, len(wanted), _BLOCK_ROWS):
        block = matrix[wanted[start : start + _BLOCK_ROWS]].astype(np.float64)
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        broken = np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))
        if len(broken):
            raise InputError(f"Row {wanted[start + broken[0]]} of {what} is zero, infinite or NaN. Compute it again.")
        np.divide(block, lengths[:, None], out=result[start : start + _BLOCK_ROWS], casting="same_kind")
    return result


def row_cosines(left: Vectors, right: Vectors) -> Vectors:
    return np.einsum("ij,ij->i", left, right).clip(-1, 1)
