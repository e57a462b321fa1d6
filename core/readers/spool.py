"""Texts that wait in a scratch file, so that a corpus need not fit in memory."""

import os
import weakref
from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import overload

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.config.paths import scratch_file

_STEP = 8192
# Texts that start within one such stretch of the file are read together.
_STRETCH_BYTES = 1 << 20


class Spool:
    def __init__(self) -> None:
        self._file = scratch_file()
        self._offsets = array("q", [0])
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def extend(self, texts: Sequence[str]) -> None:
        encoded = list(map(str.encode, texts))
        self._file.write(b"".join(encoded))
        self._offsets.extend(islice(accumulate(map(len, encoded), initial=self._offsets[-1]), 1, None))

    def read(self, row: int) -> str:
        start = self._offsets[row]
        return os.pread(self._file.fileno(), self._offsets[row + 1] - start, start).decode()

    def read_all(self, rows: Rows) -> list[str]:
        """Fast where the rows rise."""
        offsets = np.frombuffer(self._offsets, dtype=np.int64)
        texts = []
        for near in np.split(rows, np.flatnonzero(np.diff(offsets[rows] // _STRETCH_BYTES)) + 1) if len(rows) else ():
            first = offsets[near.min()]
            starts, ends = offsets[near] - first, offsets[near + 1] - first
            data = os.pread(self._file.fileno(), ends.max(), first)
            texts += [data[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return texts

    def texts(self, rows: Rows | range) -> "SpooledTexts":
        self._file.flush()
        return SpooledTexts(self, rows)


class SpooledTexts(Sequence[str]):
    def __init__(self, spool: Spool, rows: Rows | range) -> None:
        self._spool, self._rows = spool, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[start : start + _STEP] for start in range(0, len(self), _STEP))

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return self._spool.read_all(np.asarray(self._rows[index], dtype=np.int64))
        return self._spool.read(self._rows[index])

    def at(self, positions: Rows) -> list[str]:
        rows = self._rows
        return self._spool.read_all(rows.start + rows.step * positions if isinstance(rows, range) else rows[positions])


def texts_at(texts: Sequence[str], rows: Rows) -> list[str]:
    """Those at these positions, in this order. Spooled ones are read in the file's order, which is much faster."""
    if not isinstance(texts, SpooledTexts):
        return [texts[row] for row in rows.tolist()]
    distinct, places = np.unique(rows, return_inverse=True)
    found = texts.at(distinct)
    return [found[place] for place in places.tolist()]
