"""The key of each row of a vector file, and the way back from a key to its row.

A B-tree would rewrite most of its pages for every large batch of random keys. Here the keys are only appended, and
are found through runs: stretches of rows, sorted by the keys' first halves. A run only says where to look, and
the key that lies there is then compared. So a lost, stale or damaged run never gives a wrong row.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.config.paths import replacing
from multimon_core.errors import MultimonError

KEY_BYTES = 16
# The rows after the last run of this length are sorted afresh for each search.
_SHORTEST_RUN = 1 << 14


def key_of(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=KEY_BYTES).digest()


class KeyIndex:
    def __init__(self, descriptor: int, run_folder: Path | None) -> None:
        """With no folder, the runs are held in memory."""
        self._descriptor, self._run_folder = descriptor, run_folder
        self._held: dict[range, np.ndarray] = {}

    def __len__(self) -> int:
        return os.fstat(self._descriptor).st_size // KEY_BYTES

    def write(self, first_row: int, keys: Sequence[bytes]) -> None:
        with open(self._descriptor, "r+b", closefd=False) as stream:
            stream.seek(first_row * KEY_BYTES)
            stream.write(_joined(keys))

    def forget_from(self, row: int) -> None:
        """For good, so that other vectors can take these rows."""
        if len(self) > row:
            os.ftruncate(self._descriptor, row * KEY_BYTES)
            os.fsync(self._descriptor)
            self._remove_runs(keeping=[])

    def rows_of(self, keys: Sequence[bytes]) -> Rows:
        """The first row that has each key, or -1."""
        rows, count = np.full(len(keys), -1), len(self)
        if not count:
            return rows
        with open(self._descriptor, "rb", closefd=False) as stream:
            stored = np.asarray(np.memmap(stream, "<u8", "r", shape=(count, 2)))
        wanted = np.frombuffer(_joined(keys), "<u8").reshape(-1, 2)
        # Searching in order is kind to the processor's cache, and to the disk.
        order = np.argsort(wanted[:, 0])
        for span in _spans(count):
            order = order[rows[order] < 0]
            halves, owners = self._run(span, stored)
            places = np.searchsorted(halves, wanted[order, 0]).clip(max=len(span) - 1)
            is_near = halves[places] == wanted[order, 0]
            near, proposed = order[is_near], owners[places[is_near]].clip(max=count - 1)
            is_same = (stored[proposed] == wanted[near]).all(axis=1)
            rows[near[is_same]] = proposed[is_same]
        return rows

    def _run(self, span: range, stored: np.ndarray) -> np.ndarray:
        """Two rows: the first halves of the span's keys in rising order, and the row that has each."""
        if len(span) < _SHORTEST_RUN:
            return _sorted_run(span, stored)
        if span in self._held:
            return self._held[span]
        if self._run_folder:
            with suppress(OSError, ValueError):
                return np.asarray(np.memmap(self._run_folder / _run_name(span), "<u8", "r", shape=(2, len(span))))
        run = _sorted_run(span, stored)
        self._remove_runs(keeping=list(_spans(len(stored))))
        if not self._saved(span, run):
            self._held[span] = run
        return run

    def _saved(self, span: range, run: np.ndarray) -> bool:
        if self._run_folder:
            with suppress(OSError, MultimonError):
                self._run_folder.mkdir(mode=0o700, exist_ok=True)
                with replacing(self._run_folder / _run_name(span)) as scratch:
                    scratch.write_bytes(run.data)
                return True
        return False

    def _remove_runs(self, keeping: list[range]) -> None:
        self._held = {span: run for span, run in self._held.items() if span in keeping}
        for path in self._run_folder.glob("*.run") if self._run_folder else ():
            if path.name not in map(_run_name, keeping):
                path.unlink(missing_ok=True)


def _spans(count: int) -> Iterator[range]:
    """One for each binary digit of the count, so there are few, and a key is sorted again only as its run doubles."""
    start = 0
    while start < count:
        left = count - start
        length = left if left < _SHORTEST_RUN else 1 << (left.bit_length() - 1)
        yield range(start, start + length)
        start += length


def _sorted_run(span: range, stored: np.ndarray) -> np.ndarray:
    halves = stored[span.start : span.stop, 0]
    order = np.argsort(halves, kind="stable")
    return np.stack([halves[order], (order + span.start).astype("<u8")])


def _run_name(span: range) -> str:
    return f"{span.start}-{span.stop}.run"


def _joined(keys: Sequence[bytes]) -> bytes:
    """A key of the usual length is taken to be a hash already."""
    return b"".join([key if len(key) == KEY_BYTES else key_of(key) for key in keys])
