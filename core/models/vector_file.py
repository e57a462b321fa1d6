"""Vectors by key, in a file that only grows and so can be memory-mapped.

The keys are in a `KeyIndex`. A small SQLite file holds the vectors' width, serves as the writers' lock, and has the
keys of the rows that release 0.1 stored.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.config.paths import cache_folder, scratch_file
from multimon_core.errors import ModelError, StorageError, first_line, sqlite_code
from multimon_core.models.key_index import KeyIndex

_LOOKUP_SIZE = 900
_SAVE_SECONDS, _SAVE_BYTES = 1, 1 << 25
_Batch = tuple[Sequence[bytes], Vectors]


class VectorFile:
    """Vectors are saved on another thread, so that the device is given its next batch while the disk works."""

    def __init__(self, keys: sqlite3.Connection, index: KeyIndex, descriptor: int, dimension: int) -> None:
        self._keys, self._index, self._descriptor, self._dimension = keys, index, descriptor, dimension
        self._waiting: list[_Batch] = []
        self._saved_at = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._added = [np.empty(0, dtype=np.int64)]

    def drop_other_widths(self) -> None:
        """Rows read at another width than they were written at would be scrambled, and still look like vectors.

        SQLite's `user_version` holds the width. A file without one is trusted only if its size is exactly its rows'.
        """
        if self._stored_width() == self._dimension:
            return
        with self._keys:
            self._keys.execute("BEGIN IMMEDIATE")
            rows = max(len(self._index), self._released_count())
            fits = os.fstat(self._descriptor).st_size == 4 * self._dimension * rows
            width = self._stored_width()
            if rows and width != self._dimension and (width or not fits):
                self._keys.execute("DELETE FROM rows")
                self._index.forget_from(0)
                os.ftruncate(self._descriptor, 0)
            self._keys.execute(f"PRAGMA user_version = {self._dimension:d}")

    def _stored_width(self) -> int:
        return self._keys.execute("PRAGMA user_version").fetchone()[0]

    def _released_count(self) -> int:
        return self._keys.execute("SELECT coalesce(max(row) + 1, 0) FROM rows").fetchone()[0]

    def rows_of(self, keys: Sequence[bytes]) -> Rows:
        """-1 for a key that has no vector."""
        self.save()
        with _blaming_the_cache():
            rows = self._index.rows_of(keys)
            if self._released_count():
                absent = np.flatnonzero(rows < 0).tolist()
                rows[absent] = self._released_rows_of([keys[position] for position in absent])
        return np.where(rows < self._count(), rows, -1)

    def _released_rows_of(self, keys: Sequence[bytes]) -> list[int]:
        found: dict[bytes, int] = {}
        for start in range(0, len(keys), _LOOKUP_SIZE):
            wanted = keys[start : start + _LOOKUP_SIZE]
            marks = ",".join("?" * len(wanted))
            found.update(self._keys.execute(f"SELECT key, row FROM rows WHERE key IN ({marks})", wanted))
        return [found.get(key, -1) for key in keys]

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
        with _blaming_the_cache(), self._keys:
            # The database's lock keeps two processes from appending at once.
            self._keys.execute("BEGIN IMMEDIATE")
            if self._keys.execute("DELETE FROM rows WHERE row >= ?", [self._count()]).rowcount:
                # The file was cut short. Its lost rows are forgotten for good before others take their places.
                self._keys.commit()
                self._keys.execute("BEGIN IMMEDIATE")
            first = self._count()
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
        with open(self._descriptor, "rb", closefd=False) as stream:
            matrix = np.memmap(stream, np.float32, "r", shape=(self._count(), self._dimension))
        return UnitRows(matrix, rows=rows, unit=True)

    def _count(self) -> int:
        return os.fstat(self._descriptor).st_size // (4 * self._dimension)


def _open_rows(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _open_keys(path: Path | str) -> sqlite3.Connection:
    keys = sqlite3.connect(path, timeout=60, check_same_thread=False)
    try:
        keys.execute("PRAGMA synchronous = NORMAL")
        keys.execute("CREATE TABLE IF NOT EXISTS rows (row INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE)")
    except sqlite3.Error:
        keys.close()
        raise
    return keys


def _open_sound_keys(path: Path) -> sqlite3.Connection:
    try:
        with ExitStack() as stack:
            keys = stack.enter_context(closing(_open_keys(path)))
            if _has_whole_pages(keys, path):
                stack.pop_all()
                return keys
    except sqlite3.DatabaseError as error:
        if sqlite_code(error) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
    # The vectors' file stays, unused: another process may have it open, and new keys must never meet an old file.
    path.unlink(missing_ok=True)
    return _open_keys(path)


def _has_whole_pages(keys: sqlite3.Connection, path: Path) -> bool:
    """SQLite notices a lost page, but fills a cut one with zeros, and may then give a key another's row."""
    with keys:
        # Reading takes the lock that keeps writers out while the size is looked at.
        keys.execute("BEGIN")
        keys.execute("SELECT max(row) FROM rows").fetchone()
        return path.stat().st_size % keys.execute("PRAGMA page_size").fetchone()[0] == 0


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
            ids = stack.enter_context(_open_rows(folder / f"{name}.ids") if name else scratch_file())
            index = KeyIndex(ids.fileno(), folder / f"{name}.runs" if name else None)
            vectors = VectorFile(keys, index, stream.fileno(), dimension)
            vectors.drop_other_widths()
        stack.callback(vectors.close)
        yield vectors
