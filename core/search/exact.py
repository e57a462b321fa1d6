"""Exact search: every block of the upper triangle, spread over the device pool."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.search.bound import bounds_of
from multimon_core.search.request import SearchRequest, pairs_among
from multimon_core.search.tiles import Block, Scanner

# A task should be long beside the cost of sending its rows, and short beside the wait for a cancel.
CPU_BLOCK, GPU_BLOCK = 8192, 65536


def search_exact(search: SearchRequest, basis: Vectors | None) -> None:
    vectors, device_pool, collector = search.vectors, search.device_pool, search.collector
    bounds = bounds_of(vectors, basis, search.progress)
    size = CPU_BLOCK if device_pool.kind == "cpu" else GPU_BLOCK
    edges = [*range(0, search.start, size), *range(search.start, len(vectors), size), len(vectors)]
    columns = range(edges.index(search.start), len(edges) - 1)

    @cache
    def block(number: int) -> Any:
        return device_pool.share(Block.of(np.arange(edges[number], edges[number + 1]), vectors, bounds))

    def places() -> Iterator[tuple[int, int]]:
        return ((row, column) for column in columns for row in range(column + 1))

    tasks = ((block(i), block(j), search.threshold, collector.limit, collector.floor) for i, j in places())
    done = 0
    results = device_pool.map(Scanner.scan, search.scanner, tasks, search.progress)
    for (row, column), found in zip(places(), results, strict=True):
        collector.add(found)
        height, width = edges[row + 1] - edges[row], edges[column + 1] - edges[column]
        done += pairs_among(width) if row == column else height * width
        if row == column:
            search.reached(edges[column + 1])
        search.progress.update("searching (million pairs)", done // 10**6, search.pair_count // 10**6)
