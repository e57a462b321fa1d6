"""Vectors by key, in a file that only grows and so can be memory-mapped. SQLite holds each key's row."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.config.paths import cache_folder, scratch_file
from multimon_core.errors import ModelError, StorageError, first_line, sqlite_code

_LOOKUP_SIZE = 900
_SAVE_SECONDS = 1


class VectorFile:
    def __init__(self, keys: sqlite3.Connection, descriptor: int, dimension: int) -> None:
        self._keys, self._descriptor, self._dimension = keys, descriptor, dimension
        self._waiting: list[tuple[Sequence[bytes], Vectors]] = []
        self._saved_at = time.monotonic()

    def drop_other_widths(self) -> None:
        """Rows read at another width than they were written at would be scrambled, and still look like vectors.

        SQLite's `user_version` holds the width. A file without one is trusted only if its size is exactly its rows'.
        """
        if self._stored_width() == self._dimension:
            return
        with self._keys:
            self._keys.execute("BEGIN IMMEDIATE")
            (rows,) = self._keys.execute("SELECT coalesce(max(row) + 1, 0) FROM rows").fetchone()
            fits = os.fstat(self._descriptor).st_size == 4 * self._dimension * rows
            width = self._stored_width()
            if rows and width != self._dimension and (width or not fits):
                self._keys.execute("DELETE FROM rows")
                os.ftruncate(self._descriptor, 0)
            self._keys.execute(f"PRAGMA user_version = {self._dimension:d}")

    def _stored_width(self) -> int:
        return self._keys.execute("PRAGMA user_version").fetchone()[0]

    def rows_of(self, keys: Sequence[bytes]) -> Rows:
        """-1 for a key that has no vector."""
        self.save()
        found: dict[bytes, int] = {}
        for start in range(0, len(keys), _LOOKUP_SIZE):
            wanted = keys[start : start + _LOOKUP_SIZE]
            marks = ",".join("?" * len(wanted))
            with _blaming_the_cache():
                found.update(self._keys.execute(f"SELECT key, row FROM rows WHERE key IN ({marks})", wanted))
        rows = np.array([found.get(key, -1) for key in keys], dtype=np.int64)
        return np.where(rows < self._count(), rows, -1)

    def add(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        if vectors.shape != (len(keys), self._dimension):
            raise ModelError(
                f"The encoder should give {len(keys):,} vectors of {self._dimension} numbers, but gave the shape "
                f"{vectors.shape}. They were not stored.\nCheck that its configuration belongs to its weights."
            )
        self._waiting.append((keys, vectors))
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        with _blaming_the_cache(), self._keys:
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


def _open_rows(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _open_keys(path: Path | str) -> sqlite3.Connection:
    keys = sqlite3.connect(path, timeout=60)
    try:
        keys.execute("PRAGMA synchronous = NORMAL")
        keys.execute("CREATE TABLE IF NOT EXISTS rows (row INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE)")
    except sqlite3.Error:
        keys.close()
        raise
    return keys


def _open_sound_keys(path: Path) -> sqlite3.Connection:
    try:
        return _open_keys(path)
    except sqlite3.DatabaseError as error:
        if sqlite_code(error) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
    # The vectors' file stays, unused: another process may have it open, and new keys must never meet an old file.
    path.unlink(missing_ok=True)
    return _open_keys(path)


@contextmanager
def _blaming_the_cache() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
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
            stream = stack.enter_context(_open_rows(folder / f"{name}.f32") if name else scratch_file())
            # SQLite takes an empty name for a scratch file.
            keys = stack.enter_context(closing(_open_sound_keys(folder / f"{name}.keys") if name else _open_keys("")))
            vectors = VectorFile(keys, stream.fileno(), dimension)
            vectors.drop_other_widths()
        stack.callback(vectors.save)
        yield vectors
