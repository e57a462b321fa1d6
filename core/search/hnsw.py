"""Approximate search through hnswlib's graph. Every pair that it gives is true; it may miss some."""

from collections.abc import Iterator

import numpy as np

from multimon_core.compute.vectors import Rows
from multimon_core.search.cosines import FLOAT32_MARGIN, decide
from multimon_core.search.exact import CPU_BLOCK
from multimon_core.search.index import Index
from multimon_core.search.matches import Found
from multimon_core.search.request import SearchRequest
from multimon_core.search.tiles import Block, Scanner

WIDTHS = (32, 128, 512)
_STEP_ROWS = 1024
_RECALL_SAMPLE = 1000


def search_hnsw(search: SearchRequest, index: Index) -> float:
    """Rows with more neighbours than the graph is asked for are scanned exactly. Returns the sampled recall."""
    count, collector = len(search.vectors), search.collector
    # How many pairs the graph gave for each row; -1 where it was scanned instead.
    answers = np.zeros(count, dtype=np.int32)
    crowded: list[int] = []
    for start in range(search.start, count, _STEP_ROWS):
        stop = min(start + _STEP_ROWS, count)
        pairs, left_over = _ask(index, np.arange(start, stop), search.threshold)
        reached, cosines = decide(search.vectors, search.vectors, pairs, search.threshold)
        collector.add(Found(pairs[reached], cosines[reached], int(reached.sum())))
        np.add.at(answers, pairs[reached, 1], 1)
        answers[left_over] = -1
        crowded += left_over.tolist()
        # A scan reads every earlier row, so it waits until it has enough to do.
        if len(crowded) >= _STEP_ROWS or stop == count or not (stop - search.start) % (64 * _STEP_ROWS):
            for found in _scan(search, index, np.array(crowded, dtype=np.int64), collector.limit):
                collector.add(found)
            crowded = []
            search.reached(stop)
        search.progress.update("searching", stop - search.start, count - search.start)

    asked = count - search.start
    sample = search.start + np.sort(np.random.default_rng(search.seed).choice(asked, min(asked, _RECALL_SAMPLE), False))
    scanned = answers[sample] < 0
    search.progress.update("checking recall")
    true, sure = (sum(found.total for found in _scan(search, index, sample[part], 1)) for part in (~scanned, scanned))
    return (int(answers[sample[~scanned]].sum()) + sure) / (true + sure) if true else 1.0


def _ask(index: Index, rows: Rows, threshold: float) -> tuple[Rows, Rows]:
    """Ask for more neighbours while the last may still match. Gives the proposals, and the rows left crowded."""
    proposed = [np.empty((0, 2), dtype=np.int64)]
    for width in WIDTHS:
        try:
            nodes, bounds = index.graph.nearest(index.bounds[rows].read(), width)
        except RuntimeError:
            break
        near = bounds >= threshold - 3 * FLOAT32_MARGIN
        may_have_more = near[:, -1] & (width < len(index.graph))
        crowded = may_have_more | (index.sizes[nodes].sum(1, where=near) > WIDTHS[-1])
        query, column = np.nonzero(near & ~crowded[:, None])
        neighbours = nodes[query, column]
        pairs = np.stack([index.members(neighbours), np.repeat(rows[query], index.sizes[neighbours])], axis=1)
        proposed.append(pairs[pairs[:, 0] < pairs[:, 1]])
        rows = rows[crowded]
        if not len(rows):
            break
    return np.concatenate(proposed), rows


def _scan(search: SearchRequest, index: Index, rows: Rows, limit: int) -> Iterator[Found]:
    def block(ids: Rows) -> Block:
        return Block.of(ids, search.vectors, index.bounds)

    last = int(rows.max(initial=0))
    later = search.device_pool.share(block(rows))
    earlier = (block(np.arange(start, min(start + CPU_BLOCK, last))) for start in range(0, last, CPU_BLOCK))
    tasks = ((part, later, search.threshold, limit, search.collector.floor) for part in earlier)
    return search.device_pool.map(Scanner.scan, search.scanner, tasks, search.progress)
