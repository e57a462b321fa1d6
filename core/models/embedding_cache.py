"""Vectors on disk, by model, preprocessing and content."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from multimon_core.errors import StorageError, first_line
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.paths import cache_folder
from multimon_core.progress import SILENT, Progress
from multimon_core.text import digest
from multimon_core.vectors import Vectors

# Raise this when a change to tokenizing or pooling alters any vector.
PREPROCESSING_VERSION = 1
_LOOKUP_SIZE = 900


def embed(encoder: TextEncoder, texts: Sequence[str], progress: Progress = SILENT, cache: bool = True) -> Vectors:
    """One unit row per text. Each batch is saved as it is done, so interrupted work is not repeated."""
    rows: dict[str, int] = {}
    row_of_text = [rows.setdefault(text, len(rows)) for text in texts]
    distinct = list(rows)
    name = digest(encoder.name, encoder.revision, str(encoder.dtype), PREPROCESSING_VERSION)
    # SQLite takes an empty name for a scratch file.
    path = str(cache_folder("vectors") / f"{name}.db") if cache else ""
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            vectors = _embed_through(connection, encoder, distinct, progress)
    except sqlite3.DatabaseError as error:
        raise StorageError(
            f"The vector cache {path} failed: {first_line(error)}.\nCheck the disk's free space; it is safe to delete."
        ) from error
    return vectors if len(distinct) == len(texts) else vectors[row_of_text]


def _embed_through(
    connection: sqlite3.Connection, encoder: TextEncoder, texts: list[str], progress: Progress
) -> Vectors:
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
    keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
    vectors = np.empty((len(texts), encoder.dimension), dtype=np.float32)
    missing: list[int] = []
    for start in range(0, len(keys), _LOOKUP_SIZE):
        wanted = keys[start : start + _LOOKUP_SIZE]
        marks = ",".join("?" * len(wanted))
        found = dict(connection.execute(f"SELECT key, vector FROM vectors WHERE key IN ({marks})", wanted))
        for row, key in enumerate(wanted, start):
            if key in found:
                vectors[row] = np.frombuffer(found[key], dtype=np.float32)
            else:
                missing.append(row)
        progress.tick()
    if not missing:
        return vectors

    progress.update("loading the encoder")
    encoder.load()
    done = len(texts) - len(missing)
    progress.update("embedding", done, len(texts))
    for positions, batch in encoder.encode([texts[row] for row in missing]):
        batch_rows = [missing[position] for position in positions]
        vectors[batch_rows] = batch
        with connection:
            connection.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
                [(keys[row], vectors[row].tobytes()) for row in batch_rows],
            )
        done += len(batch_rows)
        progress.update("embedding", done, len(texts))
    return vectors
