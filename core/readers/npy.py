"""Vectors that the user computed."""

from pathlib import Path

import numpy as np

from multimon_core.errors import InputError, first_line
from multimon_core.readers.files import opened


def read_matrix(path: Path) -> np.ndarray:
    """Memory-mapped, in the file's own float type."""
    with opened(path):
        try:
            matrix = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, EOFError) as error:
            raise InputError(
                f"{path} is not a whole .npy file of numbers: {first_line(error)}. Use numpy.save."
            ) from None
    if matrix.ndim != 2 or matrix.dtype.kind != "f" or not matrix.shape[1]:
        raise InputError(f"{path} holds {matrix.dtype} of shape {matrix.shape}. It must be floats, one row per text.")
    return matrix
