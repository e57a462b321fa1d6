"""Texts that wait in a scratch file, so that a corpus need not fit in memory."""

import os
import weakref
from array import array
from collections.abc import Iterator, Sequence
from typing import overload

from multimon_core.compute.vectors import Rows
from multimon_core.config.paths import scratch_file


class Spool:
    def __init__(self) -> None:
        self._file = scratch_file()
        self._offsets = array("q", [0])
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, text: str) -> None:
        self._offsets.append(self._offsets[-1] + self._file.write(text.encode()))

    def read(self, row: int) -> str:
        start = self._offsets[row]
        return os.pread(self._file.fileno(), self._offsets[row + 1] - start, start).decode()

    def texts(self, rows: Rows | range) -> "SpooledTexts":
        self._file.flush()
        return SpooledTexts(self, rows)


class SpooledTexts(Sequence[str]):
    def __init__(self, spool: Spool, rows: Rows | range) -> None:
        self._spool, self._rows = spool, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return map(self._spool.read, self._rows)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(self._spool.read, self._rows[index]))
        return self._spool.read(self._rows[index])
