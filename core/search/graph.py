"""hnswlib's index, with the checks that it lacks.

A wrong dimension corrupts its heap, a failed save is silent, and a build for a newer processor crashes.
"""

import errno
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.errors import ModelError

_LINKS = 16
_BUILD_BREADTH = 100
_QUERY_BREADTH = 64
# hnswlib has a kernel for each remainder of a vector's length.
_TRIAL = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import hnswlib, numpy
for width in (3, 7, 12, 19, 64):
    rows = numpy.random.default_rng(0).random((64, width), dtype=numpy.float32)
    index = hnswlib.Index(space="ip", dim=width)
    index.init_index(1)
    index.resize_index(len(rows))
    index.add_items(rows)
    index.knn_query(rows, k=1)
"""
UNFIT = (
    "hnswlib was compiled for a newer processor, and would crash on this one.\nBuild it for any: "
    "HNSWLIB_NO_NATIVE=1 pip install --force-reinstall --no-deps --no-cache-dir hnswlib"
)


@cache
def hnswlib_runs() -> bool:
    """Unless it is told otherwise, it is compiled for the machine that installs it.

    On an older one that shares the environment it dies of an illegal instruction, which no handler can catch. So it is
    tried in a process of its own.
    """
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], stdin=subprocess.DEVNULL, capture_output=True)
    return trial.returncode != -signal.SIGILL


class Graph:
    def __init__(self, dimension: int, seed: int, capacity: int = 1, saved: Path | None = None) -> None:
        """hnswlib loads a file of any dimension, so the caller answers for that of `saved`."""
        if not hnswlib_runs():
            raise ModelError(UNFIT)
        # Even importing it can crash.
        import hnswlib

        self._index = hnswlib.Index(space="ip", dim=dimension)
        if saved:
            self._index.load_index(str(saved), max_elements=capacity)
        else:
            self._index.init_index(max(capacity, 1), M=_LINKS, ef_construction=_BUILD_BREADTH, random_seed=seed)
        self._index.set_ef(_QUERY_BREADTH)

    def __len__(self) -> int:
        return self._index.get_current_count()

    def add(self, vectors: Vectors, labels: Rows) -> None:
        self._check(vectors)
        if len(self) + len(labels) > self._index.get_max_elements():
            self._index.resize_index(2 * (len(self) + len(labels)))
        self._index.add_items(vectors, labels)

    def nearest(self, queries: Vectors, k: int) -> tuple[Rows, Vectors]:
        """Labels and cosines, nearest first. Raises RuntimeError where the graph cannot reach k items."""
        self._check(queries)
        labels, distances = self._index.knn_query(queries, k=min(k, len(self)))
        return labels.astype(np.int64), 1 - distances

    def save(self, path: Path) -> None:
        self._index.save_index(str(path))
        if path.stat().st_size != self._index.index_file_size():
            raise OSError(errno.ENOSPC, "the index was not written whole", str(path))

    def _check(self, vectors: Vectors) -> None:
        if vectors.ndim != 2 or vectors.shape[1] != self._index.dim or not np.isfinite(vectors).all():
            raise ValueError(f"the index takes finite rows of {self._index.dim} numbers")
