"""What each engine would take, from timings on the devices at hand and a sample of the vectors."""

import math
import time
from dataclasses import dataclass

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.progress import SILENT
from multimon_core.search.bound import Survey, bounds_of, survey
from multimon_core.search.graph import Graph
from multimon_core.search.hnsw import WIDTHS
from multimon_core.search.request import SearchRequest
from multimon_core.search.tiles import Scanner

_TIMED_WIDTHS = (32, 256)
_TIMED_ROWS = 8192
# For each of a vector's numbers: scoring a survivor again from memory and from a mapped file, and projecting a row.
_HELD_SURVIVOR_SECONDS, _MAPPED_SURVIVOR_SECONDS, _PROJECTING_SECONDS = 5e-9, 15e-9, 6e-9
# A row's time in the graph grows about as this power of the graph's size, as it deepens and outgrows the cache.
_GRAPH_GROWTH = 0.25
_SPARE_NEIGHBOURS = 8


@dataclass(frozen=True)
class SearchPlan:
    # The components for the bound, or None for full vectors.
    basis: Vectors | None
    width: int
    seconds: float


class Costs:
    def __init__(self, search: SearchRequest) -> None:
        self._search = search
        self._survey: Survey | None = None
        times = search.device_pool.map(Scanner.time_tile, search.scanner, [(width,) for width in _TIMED_WIDTHS])
        narrow, wide = (seconds / search.device_pool.size for seconds in times)
        self._column_seconds = max(wide - narrow, wide / 100) / (_TIMED_WIDTHS[1] - _TIMED_WIDTHS[0])
        self._pair_seconds = max(0, narrow - _TIMED_WIDTHS[0] * self._column_seconds)

    def exact(self) -> SearchPlan:
        """With the width at which tiles and survivors together cost least."""
        dimension = self._search.vectors.dimension
        plain = SearchPlan(None, dimension, self._tile_seconds(dimension))
        projecting = _PROJECTING_SECONDS * dimension * len(self._search.vectors)
        # Finding the components and projecting on them takes longer than a small search, or a fast device's.
        if plain.seconds < 0.2 + 1e-9 * dimension**3 + projecting:
            return plain
        sample = self._sample()
        plans = [
            SearchPlan(
                sample.basis(width), width, self._tile_seconds(width) + projecting + self._survivor_seconds(share)
            )
            for width, share in sample.passing.items()
            if width < dimension
        ]
        return min([plain, *plans], key=lambda plan: plan.seconds)

    def graph_shape(self) -> tuple[Vectors | None, int]:
        """The narrowest bound that gives a row few false neighbours: the graph is faster and smaller for it."""
        sample, count = self._sample(), len(self._search.vectors)
        width = min(w for w, share in sample.passing.items() if (share - sample.matching) * count <= _SPARE_NEIGHBOURS)
        return sample.basis(width), width

    def graph_seconds(self, rows_to_add: int) -> float:
        """From a small graph of the same vectors. Infinite if most rows would have to be scanned anyway."""
        search, count = self._search, len(self._search.vectors)
        basis, width = self.graph_shape()
        neighbours = self._sample().passing[width] * count
        if neighbours > WIDTHS[1]:
            return math.inf
        chosen = np.random.default_rng(search.seed).choice(count, min(count, _TIMED_ROWS), False)
        rows = bounds_of(search.vectors[chosen], basis, SILENT).read()
        graph, started = Graph(width, search.seed, len(rows)), time.perf_counter()
        graph.add(rows, np.arange(len(rows)))
        built = time.perf_counter()
        graph.nearest(rows, WIDTHS[0])
        asking = (time.perf_counter() - built) * (count - search.start) * max(1, 2 * neighbours / WIDTHS[0])
        seconds = ((built - started) * rows_to_add + asking) / len(rows) * (count / len(rows)) ** _GRAPH_GROWTH
        return seconds + self._survivor_seconds(self._sample().passing[width])

    def _sample(self) -> Survey:
        search = self._search
        self._survey = self._survey or survey(search.vectors, search.threshold - search.scanner.margin, search.seed)
        return self._survey

    def _tile_seconds(self, width: int) -> float:
        return self._search.pair_count * (self._pair_seconds + width * self._column_seconds)

    def _survivor_seconds(self, share: float) -> float:
        search = self._search
        each = _MAPPED_SURVIVOR_SECONDS if search.vectors.on_disk else _HELD_SURVIVOR_SECONDS
        return search.pair_count * share * each * search.vectors.dimension / search.device_pool.size
