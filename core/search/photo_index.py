"""The photos that lie nearest a vector. Typed queries and the rounds of the Images tool both ask here."""

import numpy as np

from multimon_core.compute.vectors import Rows, UnitRows, Vectors
from multimon_core.progress import Progress
from multimon_core.search.files import SearchFiles, fingerprints
from multimon_core.search.index import Index

# Vectors up to this size are held in memory, where scoring them all is quick and needs no graph.
_HELD_BYTES = 1 << 29


class PhotoIndex:
    def __init__(self, vectors: UnitRows) -> None:
        self._held = vectors.read() if 4 * len(vectors) * vectors.dimension <= _HELD_BYTES else None
        self.vectors = vectors if self._held is None else UnitRows(self._held, unit=True)
        self._graph: Index | None = None

    def cosines(self, query: Vectors) -> Vectors:
        if self._held is not None:
            return self._held @ query
        return np.concatenate([block @ query for _, block in self.vectors.blocks()])

    def build_graph(self, saved: SearchFiles, seed: int, progress: Progress) -> None:
        """For a caller that asks often, and can bear a miss. Only vectors too many to hold get one."""
        if self._held is None and self._graph is None:
            graph = Index(fingerprints(self.vectors, progress), self.vectors.dimension, saved)
            graph.build(self.vectors, None, seed, progress)
            self._graph = graph

    def nearest(self, query: Vectors, count: int) -> Rows:
        """Nearest first. Without a graph it is exact, and of equal rows the earlier comes first."""
        if self._graph and count < len(self._graph.graph) // 2:
            try:
                return self._graph.members(self._graph.graph.nearest(query[None], count)[0][0])
            except RuntimeError:
                pass  # The graph cannot reach that many.
        cosines = self.cosines(query)
        least = np.partition(cosines, -count)[-count] if count < len(cosines) else -np.inf
        rows = np.flatnonzero(cosines >= least)
        return rows[np.argsort(-cosines[rows], kind="stable")][:count]
