"""A corpus's graph, kept on disk and grown with the corpus. Equal rows share one node: duplicates damage recall."""

import time
from contextlib import suppress

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.config.paths import file_sha256, replacing
from multimon_core.progress import Progress
from multimon_core.search.bound import bounds_of
from multimon_core.search.files import SearchFiles, positions
from multimon_core.search.graph import Graph

_STEP_ROWS = 1024
_SAVE_SECONDS = 300
_MOST_STALE_SHARE = 0.25


class Index:
    def __init__(self, prints: Rows, dimension: int, files: SearchFiles | None) -> None:
        self._files, self._dimension = files, dimension
        self._distinct, self._first_rows, self._group = np.unique(prints, return_index=True, return_inverse=True)
        self._stored = files.read("index.npz") if files else None
        if self._stored:
            present = np.isin(self._stored["nodes"], self._distinct)
            if not len(present) or present.mean() < 1 - _MOST_STALE_SHARE:
                self._stored = None

    def rows_to_add(self, width: int) -> int:
        known = self._stored["nodes"] if self._stored and self._suits(width) else []
        return int(np.count_nonzero(~np.isin(self._distinct, known)))

    def build(self, vectors: UnitRows, basis: Vectors | None, seed: int, progress: Progress) -> None:
        """Sets `graph`, and `bounds` to the rows as the graph knows them."""
        loaded = self._load(self._dimension if basis is None else len(basis) + 1, seed)
        nodes = np.empty(0, dtype=np.int64)
        if loaded is not None and self._stored:
            nodes, basis = self._stored["nodes"], self._stored["basis"] if len(self._stored["basis"]) else None
        self.bounds = bounds_of(vectors, basis, progress)
        self.graph = loaded or Graph(self.bounds.dimension, seed, len(self._distinct))
        fresh = np.sort(self._first_rows[~np.isin(self._distinct, nodes)])
        nodes = np.concatenate([nodes, self._distinct[self._group[fresh]]])
        saved_at = time.monotonic()
        for start in range(0, len(fresh), _STEP_ROWS):
            rows = fresh[start : start + _STEP_ROWS]
            self.graph.add(self.bounds[rows].read(), len(self.graph) + np.arange(len(rows)))
            if len(self.graph) == len(nodes) or time.monotonic() - saved_at > _SAVE_SECONDS:
                self._save(nodes[: len(self.graph)], basis, progress)
                saved_at = time.monotonic()
            progress.update("indexing", start + len(rows), len(fresh))
        node_of_row = positions(self._distinct, nodes)[self._group]
        self._members = np.argsort(node_of_row, kind="stable")
        # How many rows each node stands for: none once its row has left the corpus.
        self.sizes = np.bincount(node_of_row, minlength=len(nodes))
        self._offsets = np.cumsum(self.sizes) - self.sizes

    def members(self, nodes: Rows) -> Rows:
        """The rows of each node, one node after another."""
        sizes = self.sizes[nodes]
        shifts = self._offsets[nodes] - (np.cumsum(sizes) - sizes)
        return self._members[np.repeat(shifts, sizes) + np.arange(sizes.sum())]

    def _suits(self, width: int) -> bool:
        """A bound that is much narrower than a lower threshold calls for would let too much through."""
        return bool(self._stored) and 2 * self._stored_width() > width

    def _stored_width(self) -> int:
        assert self._stored
        return len(self._stored["basis"]) + 1 if len(self._stored["basis"]) else self._dimension

    def _load(self, width: int, seed: int) -> Graph | None:
        if self._files and self._stored and self._suits(width):
            path, capacity = self._files.path("hnsw"), len(self._stored["nodes"]) + self.rows_to_add(width)
            with suppress(OSError):
                # hnswlib trusts its file, and would crash on a damaged one.
                if file_sha256(path) == self._stored["sha256"]:
                    return Graph(self._stored_width(), seed, capacity, path)
        return None

    def _save(self, nodes: Rows, basis: Vectors | None, progress: Progress) -> None:
        if self._files:
            with self._files.saving(progress):
                with replacing(self._files.path("hnsw")) as scratch:
                    self.graph.save(scratch)
                    checksum = file_sha256(scratch)
                self._files.write("index.npz", nodes=nodes, basis=[] if basis is None else basis, sha256=checksum)
