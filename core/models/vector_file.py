"""Vectors by key, in a file that only grows and so can be memory-mapped. SQLite holds each key's row."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from multimon_core.errors import StorageError, first_line
from multimon_core.paths import cache_folder, scratch_file
from multimon_core.vectors import Rows, UnitRows, Vectors

_LOOKUP_SIZE = 900
_SAVE_SECONDS = 1


class VectorFile:
    def __init__(self, keys: sqlite3.Connection, descriptor: int, dimension: int) -> None:
        self._keys, self._descriptor, self._dimension = keys, descriptor, dimension
        self._waiting: list[tuple[Sequence[bytes], Vectors]] = []
        self._saved_at = time.monotonic()
        keys.execute("PRAGMA synchronous = NORMAL")
        keys.execute("CREATE TABLE IF NOT EXISTS rows (row INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE)")

    def rows_of(self, keys: Sequence[bytes]) -> Rows:
        """-1 for a key that has no vector."""
        self.save()
        found: dict[bytes, int] = {}
        for start in range(0, len(keys), _LOOKUP_SIZE):
            wanted = keys[start : start + _LOOKUP_SIZE]
            found.update(self._keys.execute(f"SELECT key, row FROM rows WHERE key IN ({_marks(wanted)})", wanted))
        rows = np.array([found.get(key, -1) for key in keys], dtype=np.int64)
        return np.where(rows < self._count(), rows, -1)

    def add(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        self._waiting.append((keys, vectors))
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        with self._keys:
            # The database's lock also keeps two processes from appending at once.
            self._keys.execute("BEGIN IMMEDIATE")
            if self._keys.execute("DELETE FROM rows WHERE row >= ?", [self._count()]).rowcount:
                # The file was cut short. Its lost rows are forgotten for good before others take their places.
                self._keys.commit()
                self._keys.execute("BEGIN IMMEDIATE")
            first = self._count()
            with open(self._descriptor, "r+b", closefd=False) as stream:
                stream.seek(first * 4 * self._dimension)
                stream.writelines(vectors.astype(np.float32).tobytes() for _, vectors in waiting)
            os.fsync(self._descriptor)
            keys = (key for batch, _ in waiting for key in batch)
            self._keys.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?)", enumerate(keys, first))
        self._saved_at = time.monotonic()

    def mapped(self, rows: Rows) -> UnitRows:
        if not len(rows):
            return UnitRows(np.empty((0, self._dimension), dtype=np.float32))
        with open(self._descriptor, "rb", closefd=False) as stream:
            matrix = np.memmap(stream, np.float32, "r", shape=(self._count(), self._dimension))
        return UnitRows(matrix, rows=rows, unit=True)

    def _count(self) -> int:
        return os.fstat(self._descriptor).st_size // (4 * self._dimension)


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


@contextmanager
def vector_file(name: str | None, dimension: int) -> Iterator[VectorFile]:
    """With no name, nothing is kept. What was added is saved even if the work is interrupted."""
    folder = cache_folder("vectors")
    try:
        if name:
            (folder / f"{name}.f32").open("ab").close()
        with (
            (folder / f"{name}.f32").open("r+b") if name else scratch_file() as stream,
            # SQLite takes an empty name for a scratch file.
            closing(sqlite3.connect(folder / f"{name}.keys" if name else "", timeout=60)) as keys,
        ):
            vectors = VectorFile(keys, stream.fileno(), dimension)
            try:
                yield vectors
            finally:
                vectors.save()
    except (sqlite3.DatabaseError, OSError) as error:
        raise StorageError(
            f"The vector cache {folder} failed: {first_line(error)}.\n"
            "Check the disk's free space; it is safe to delete."
        ) from error
