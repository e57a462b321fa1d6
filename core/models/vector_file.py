"""Vectors by key, in a file that only grows and so can be memory-mapped. The keys are in a `KeyIndex` beside it.

On a network file system two machines cannot safely append to one file: a lock may bind only one of them, and each
may see an old size. So there every machine writes a file of its own, and only reads those of the others.
"""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from filelock import FileLock

from multimon_core.compute.vectors import Rows, UnitRows, Vectors, gathered
from multimon_core.config.mounts import machine_id, on_network
from multimon_core.config.paths import cache_folder, private_folder, scratch_file
from multimon_core.errors import ModelError, StorageError, first_line
from multimon_core.models.key_index import KeyIndex

_LOCK_SECONDS = 60
_SAVE_SECONDS, _SAVE_BYTES = 1, 1 << 25
# Each takes two descriptors. The most recent are read.
_MOST_OTHER_FILES = 100
# Row numbers are given out in spans of this length: the first is of this machine's file, the next of another's.
_ROWS_A_FILE = 1 << 40
_GATHERED_ROWS = 16_384
_Batch = tuple[Sequence[bytes], Vectors]


class _OtherFile(NamedTuple):
    """What another machine had saved when this was opened."""

    keys: KeyIndex
    matrix: np.ndarray


class VectorFile:
    """Vectors are saved on another thread, so that the device is given its next batch while the disk works."""

    def __init__(
        self,
        descriptor: int,
        dimension: int,
        index: KeyIndex,
        lock: AbstractContextManager[Any],
        others: Sequence[_OtherFile] = (),
    ) -> None:
        self._descriptor, self._dimension, self._index, self._lock = descriptor, dimension, index, lock
        self._others = others
        self._waiting: list[_Batch] = []
        self._saved_at = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._added = [np.empty(0, dtype=np.int64)]

    def rows_of(self, keys: Sequence[bytes]) -> Rows:
        """-1 for a key that has no vector."""
        self.save()
        with _blaming_the_cache():
            rows = self._index.rows_of(keys)
            rows[rows >= self._count()] = -1
            for number, other in enumerate(self._others, start=1):
                absent = np.flatnonzero(rows < 0)
                found = other.keys.rows_of([keys[at] for at in absent.tolist()])
                is_there = (found >= 0) & (found < len(other.matrix))
                rows[absent[is_there]] = number * _ROWS_A_FILE + found[is_there]
        return rows

    def add(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        if vectors.shape != (len(keys), self._dimension):
            raise ModelError(
                f"The encoder should give {len(keys):,} vectors of {self._dimension} numbers, but gave the shape "
                f"{vectors.shape}. They were not stored.\nCheck that its configuration belongs to its weights."
            )
        self._waiting.append((keys, vectors))
        is_large = sum(own.nbytes for _, own in self._waiting) >= _SAVE_BYTES
        if is_large or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._start_saving()

    def added_rows(self) -> Rows:
        """The row of every vector that was added here, in the order of adding."""
        self.save()
        return np.concatenate(self._added)

    def save(self) -> None:
        self._start_saving()
        self._finish_saving()

    def close(self) -> None:
        with self._writer:
            self.save()

    def _start_saving(self) -> None:
        self._finish_saving()
        if self._waiting:
            self._writing, self._waiting = self._writer.submit(self._write, self._waiting), []
        self._saved_at = time.monotonic()

    def _finish_saving(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def _write(self, batches: list[_Batch]) -> None:
        # The lock keeps two processes from appending at once.
        with _blaming_the_cache(), self._lock:
            first = self._count()
            # If the file was cut short, its lost rows are forgotten for good before others take their places.
            self._index.forget_from(first)
            with open(self._descriptor, "r+b", closefd=False) as stream:
                stream.seek(first * 4 * self._dimension)
                stream.writelines(np.ascontiguousarray(vectors, dtype=np.float32).data for _, vectors in batches)
            # A key must never reach the disk before its vector.
            os.fsync(self._descriptor)
            keys = [key for own, _ in batches for key in own]
            self._index.write(first, keys)
        self._added.append(np.arange(first, first + len(keys)))

    def mapped(self, rows: Rows) -> UnitRows:
        if not len(rows):
            return UnitRows(np.empty((0, self._dimension), dtype=np.float32))
        first, last = int(rows.min()) // _ROWS_A_FILE, int(rows.max()) // _ROWS_A_FILE
        if first == last:
            return UnitRows(self._matrix(first), rows=rows % _ROWS_A_FILE, unit=True)
        return gathered(self._blocks(rows), len(rows), self._dimension)

    def _blocks(self, rows: Rows) -> Iterator[Vectors]:
        for start in range(0, len(rows), _GATHERED_ROWS):
            files, places = np.divmod(rows[start : start + _GATHERED_ROWS], _ROWS_A_FILE)
            block = np.empty((len(places), self._dimension), dtype=np.float32)
            for file in np.unique(files):
                block[files == file] = UnitRows(self._matrix(file), rows=places[files == file], unit=True).read()
            yield block

    def _matrix(self, file: int) -> np.ndarray:
        if file:
            return self._others[file - 1].matrix
        with open(self._descriptor, "rb", closefd=False) as stream:
            return np.memmap(stream, np.float32, "r", shape=(self._count(), self._dimension))

    def _count(self) -> int:
        return os.fstat(self._descriptor).st_size // (4 * self._dimension)


def _open_rows(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _other_files(own: Path, dimension: int, stack: ExitStack) -> Iterator[_OtherFile]:
    paths = [path for path in own.parent.glob("*.f32") if path != own]
    for path in sorted(paths, key=os.path.getmtime, reverse=True)[:_MOST_OTHER_FILES]:
        # One that is empty or damaged only costs time.
        with suppress(OSError, ValueError):
            keys = KeyIndex(stack.enter_context(path.with_suffix(".ids").open("rb")).fileno(), None)
            # The keys are counted first. Their vectors were saved before them, so a later opening sees those whole.
            count = len(keys)
            with path.open("rb") as stream:
                count = min(count, os.fstat(stream.fileno()).st_size // (4 * dimension))
                yield _OtherFile(keys, np.memmap(stream, np.float32, "r", shape=(count, dimension)))


@contextmanager
def _blaming_the_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"The vector cache {cache_folder('vectors')} failed: {first_line(error)}.\n"
            "It is safe to delete. Free some space, or set XDG_CACHE_HOME to a folder on another disk."
        ) from error


@contextmanager
def vector_file(name: str | None, dimension: int) -> Iterator[VectorFile]:
    """With no name, nothing is kept. What was added is saved even if the work is interrupted."""
    folder = cache_folder("vectors")
    with ExitStack() as stack:
        with _blaming_the_cache():
            if name:
                # Rows read at another width than they were written at would be scrambled, and still look like vectors.
                path = folder / f"{name}-{dimension}.f32"
                others: list[_OtherFile] = []
                if on_network(folder):
                    path = private_folder(path.with_suffix(".machines")) / f"{machine_id()}.f32"
                    others += _other_files(path, dimension, stack)
                rows = stack.enter_context(_open_rows(path))
                ids = stack.enter_context(_open_rows(path.with_suffix(".ids")))
                index = KeyIndex(ids.fileno(), path.with_suffix(".runs"))
                lock = FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS, mode=0o600)
                vectors = VectorFile(rows.fileno(), dimension, index, lock, others)
            else:
                rows, ids = stack.enter_context(scratch_file()), stack.enter_context(scratch_file())
                vectors = VectorFile(rows.fileno(), dimension, KeyIndex(ids.fileno(), None), nullcontext())
        stack.callback(vectors.close)
        yield vectors
