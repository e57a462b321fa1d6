"""hnswlib's index, with the checks that it lacks: a wrong dimension corrupts its heap, and a failed save is silent."""

import errno
from pathlib import Path

import numpy as np

from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.errors import ModelError
from multimon_core.search.processor_check import UNFIT, hnswlib_runs

_LINKS = 16
_BUILD_BREADTH = 100
_QUERY_BREADTH = 64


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
