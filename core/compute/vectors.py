"""Unit vectors, in memory or read from disk a block at a time."""

import mmap
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from multimon_core.compute.process_pool import usable_cores
from multimon_core.config.paths import scratch_file
from multimon_core.errors import InputError

Result = TypeVar("Result")
Vectors = NDArray[np.float32]
Rows = NDArray[np.int64]
# Matrices up to this size are held in memory.
SMALL_BYTES = 1 << 27
_BLOCK_ROWS = 1024
_BLOCKS_FOR_THREADS, _MOST_THREADS = 16, 4


class UnitRows:
    """All or some rows of a float matrix, given out as float32 rows of length 1."""

    def __init__(
        self, matrix: np.ndarray, what: str = "the vectors", rows: Rows | None = None, unit: bool = False
    ) -> None:
        """With `unit` the rows are given out as they are: they have length 1 already, or must keep their own."""
        self._matrix, self._what, self._unit = np.asarray(matrix), what, unit
        self._rows = None if rows is None else np.asarray(rows, dtype=np.int64)
        self.dimension: int = matrix.shape[1]
        owner: Any = matrix
        while isinstance(owner, np.ndarray):
            owner = owner.base
        self._map = owner if isinstance(owner, mmap.mmap) else None

    def __len__(self) -> int:
        return len(self._matrix if self._rows is None else self._rows)

    def __getitem__(self, wanted: slice | Rows) -> "UnitRows":
        """Some of the rows. Nothing is read yet."""
        if self._rows is not None:
            rows = self._rows[wanted]
        else:
            rows = np.arange(*wanted.indices(len(self))) if isinstance(wanted, slice) else wanted
        return UnitRows(self._matrix, self._what, rows, self._unit)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process is sent these rows alone, in the matrix's own type."""
        rows = np.concatenate([self._matrix[:0], *map(self._stored_block, range(0, len(self), _BLOCK_ROWS))])
        return UnitRows, (rows, self._what, None, self._unit)

    @property
    def on_disk(self) -> bool:
        return self._map is not None

    def read(self) -> Vectors:
        result = np.empty((len(self), self.dimension), dtype=np.float32)

        def fill(start: int, block: Vectors) -> None:
            result[start : start + len(block)] = block

        list(self.map_blocks(fill))
        return result

    def blocks(self) -> Iterator[tuple[int, Vectors]]:
        """Each with the position of its first row."""
        return ((start, self._block(start)) for start in range(0, len(self), _BLOCK_ROWS))

    def map_blocks(self, function: Callable[[int, Vectors], Result]) -> Iterator[Result]:
        """Its result for each of `blocks`, in order. Many are read by several threads, since numpy lets them."""
        starts = range(0, len(self), _BLOCK_ROWS)
        if len(starts) < _BLOCKS_FOR_THREADS or usable_cores() == 1:
            yield from starmap(function, self.blocks())
            return
        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
            yield from threads.map(lambda start: function(start, self._block(start)), starts)

    def as_directions(self) -> "UnitRows":
        """Scaled to length 1, whatever lengths they were to keep."""
        return UnitRows(self._matrix, self._what, self._rows)

    def held_if_small(self) -> "UnitRows":
        return UnitRows(self.read(), unit=True) if 4 * len(self) * self.dimension <= SMALL_BYTES else self

    def _block(self, start: int) -> Vectors:
        block = self._stored_block(start)
        return block.astype(np.float32, copy=False) if self._unit else self._scaled(block, start)

    def _stored_block(self, start: int) -> np.ndarray:
        place = slice(start, start + _BLOCK_ROWS)
        block = self._matrix[place].copy() if self._rows is None else self._matrix.take(self._rows[place], axis=0)
        if self._map is not None:
            # The pages stay in the system's cache, but no longer count against this process's memory.
            self._map.madvise(mmap.MADV_DONTNEED)
        return block

    def _scaled(self, block: np.ndarray, start: int) -> Vectors:
        with np.errstate(all="ignore"):
            # float32 is faster, but only float64 can square every float32.
            for precision in (np.float32, np.float64):
                rows: np.ndarray = block.astype(precision, copy=False)
                lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
                broken = np.flatnonzero(~np.isfinite(lengths) | (lengths <= np.finfo(precision).tiny ** 0.4))
                if not len(broken):
                    return (rows / lengths[:, None]).astype(np.float32, copy=False)
        row = start + broken[0] if self._rows is None else self._rows[start + broken[0]]
        raise InputError(f"Row {row} of {self._what} is zero, infinite or NaN. Compute it again.")


def unit_rows(matrix: np.ndarray, what: str = "the vectors") -> Vectors:
    """A float32 copy with rows of length 1. NaN, infinite and zero rows have no direction, and are refused."""
    return UnitRows(matrix, what).read()


def gathered(blocks: Iterator[Vectors], count: int, dimension: int) -> UnitRows:
    """Blocks of unit rows as one matrix, which goes to a scratch file if it is large."""
    if 4 * count * dimension <= SMALL_BYTES:
        return UnitRows(np.concatenate([np.empty((0, dimension), dtype=np.float32), *blocks]), unit=True)
    with scratch_file() as stream:
        stream.writelines(block.tobytes() for block in blocks)
        stream.flush()
        return UnitRows(np.memmap(stream, np.float32, "r", shape=(count, dimension)), unit=True)


def row_cosines(left: Vectors, right: Vectors) -> Vectors:
    return np.einsum("ij,ij->i", left, right).clip(-1, 1)
