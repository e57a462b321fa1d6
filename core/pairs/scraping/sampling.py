"""Samples that go by content, so that they barely change when a corpus grows or is reordered."""

import zlib
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Rows


def shuffled_rows(texts: Sequence[str]) -> Rows:
    """Every row, in an order that looks random. Any opening stretch of it is a sample."""
    checksums = np.fromiter((zlib.crc32(text.encode()) for text in texts), dtype=np.int64, count=len(texts))
    return np.argsort(checksums, kind="stable")
