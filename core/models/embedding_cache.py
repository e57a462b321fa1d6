"""Texts' vectors, kept on disk by model, preprocessing and content."""

import hashlib
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.vector_file import vector_file
from multimon_core.progress import SILENT, Progress
from multimon_core.text.strings import digest

# Raise this when a change to tokenizing or pooling alters any vector.
PREPROCESSING_VERSION = 1
# How many texts are held, and sorted into batches, at a time.
_CHUNK = 65_536


def embed(encoder: TextEncoder, texts: Sequence[str], progress: Progress = SILENT, cache: bool = True) -> Vectors:
    return embed_rows(encoder, texts, progress, cache).read()


def embed_rows(encoder: TextEncoder, texts: Sequence[str], progress: Progress = SILENT, cache: bool = True) -> UnitRows:
    """One unit row per text, on disk. They are saved as they come, so interrupted work is not repeated."""
    made_by = encoder.name, encoder.revision, str(encoder.precision), PREPROCESSING_VERSION
    name = digest(*made_by, *encoder.manifest.values())
    rows = np.empty(len(texts), dtype=np.int64)
    with vector_file(name if cache else None, encoder.dimension) as stored:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in chunk]
            found = stored.rows_of(keys)
            absent = np.flatnonzero(found < 0).tolist()
            if missing := {keys[position]: chunk[position] for position in absent}:
                wanted = sorted(missing, key=lambda key: encoder.batch_order(missing[key]))
                known, done = start + len(chunk) - len(missing), 0
                if not start:
                    progress.update("loading the encoder")
                encoder.load()
                progress.update("embedding", known, len(texts))
                for vectors in encoder.predict([missing[key] for key in wanted], progress):
                    stored.add(wanted[done : done + len(vectors)], np.asarray(vectors))
                    done += len(vectors)
                    progress.update("embedding", known + done, len(texts))
                found[absent] = stored.rows_of([keys[position] for position in absent])
            rows[start : start + len(chunk)] = found
            progress.tick()
        return stored.mapped(rows)
