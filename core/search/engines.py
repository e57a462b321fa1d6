"""One interface over both engines. It remembers a corpus's pairs, so that only new rows need searching."""

import time
from dataclasses import dataclass

import numpy as np
import torch

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.vectors import Rows, UnitRows
from multimon_core.errors import InputError
from multimon_core.progress import SILENT, Progress
from multimon_core.search.cosines import FLOAT32_MARGIN, decide
from multimon_core.search.costs import Costs
from multimon_core.search.exact import search_exact
from multimon_core.search.files import SearchFiles, fingerprints, positions
from multimon_core.search.graph import UNFIT, hnswlib_runs
from multimon_core.search.hnsw import search_hnsw
from multimon_core.search.index import Index
from multimon_core.search.matches import DEFAULT_LIMIT, Collector, Engine, Found, Matches
from multimon_core.search.request import SearchRequest
from multimon_core.search.tiles import Scanner

_PART = "pairs.npz"
# Exact search misses nothing, so it is given up only when it is both long and clearly the slower.
_SECONDS_WORTH_SAVING = 30
_ADVANTAGE_NEEDED = 1.5
_SAVE_SECONDS = 60


@dataclass(frozen=True)
class _EarlierSearch:
    """The pairs that an earlier search of the corpus found."""

    # The rows whose pairs are all known. `found` numbers them by their places in this list.
    rows: Rows
    found: Found
    engine: Engine
    recall: float


def _save_search(
    files: SearchFiles, prints: Rows, threshold: float, limit: int, found: Found, engine: Engine, recall: float
) -> None:
    facts = {"threshold": threshold, "limit": limit, "engine": engine.value, "recall": recall}
    files.write(_PART, prints=prints, **found._asdict(), **facts)


def _load_earlier(
    files: SearchFiles, vectors: UnitRows, prints: Rows, threshold: float, limit: int, engine: Engine
) -> _EarlierSearch | None:
    """None where the earlier search does not answer this one in full."""
    earlier = files.read(_PART)
    if not earlier or engine not in (Engine.AUTO, earlier["engine"]) or threshold < earlier["threshold"]:
        return None
    now = positions(earlier["prints"], prints)
    present, pairs, cosines = now >= 0, earlier["pairs"], earlier["cosines"]
    if not present.any():
        return None
    left_out = earlier["total"] - len(pairs)
    if left_out and threshold > cosines.min() + FLOAT32_MARGIN:
        left_out = 0
    if left_out and not (present.all() and (threshold, limit) == (earlier["threshold"], earlier["limit"])):
        return None
    kept = present[pairs].all(axis=1)
    if threshold > earlier["threshold"]:
        kept[kept] = decide(vectors, vectors, now[pairs[kept]], threshold, cosines[kept])[0]
    found = Found((np.cumsum(present) - 1)[pairs[kept]], cosines[kept], int(kept.sum()) + left_out)
    return _EarlierSearch(now[present], found, Engine(earlier["engine"]), earlier["recall"])


def find_pairs(
    vectors: UnitRows,
    threshold: float,
    device: torch.device,
    engine: str = Engine.AUTO,
    limit: int = DEFAULT_LIMIT,
    seed: int = 0,
    progress: Progress = SILENT,
    device_pool: DevicePool | None = None,
    index_in: SearchFiles | None = None,
    pairs_in: SearchFiles | None = None,
    dtype: torch.dtype | None = None,
) -> Matches:
    """The pairs of rows whose cosine is at or above `threshold`.

    With `index_in` the graph is kept for next time. With `pairs_in` the pairs are, as the search goes.
    """
    if not -1 <= threshold <= 1:
        raise InputError(f"A cosine threshold lies from -1 to 1, not at {threshold}.")
    if engine not in tuple(Engine):
        raise InputError(f"There is no engine {engine}. Use auto, exact or hnsw.")
    vectors, collector = vectors.held_if_small(), Collector(limit)
    prints = fingerprints(vectors, progress) if pairs_in else np.empty(0, dtype=np.int64)
    known = _load_earlier(pairs_in, vectors, prints, threshold, limit, Engine(engine)) if pairs_in else None
    order, start, recall = np.arange(len(vectors)), 0, 1.0
    used = Engine.HNSW if engine == Engine.HNSW else Engine.EXACT
    if known:
        used = known.engine
        order = np.concatenate([known.rows, np.delete(order, known.rows)])
        vectors, prints, start, recall = vectors[order], prints[order], len(known.rows), known.recall
        collector.add(known.found)
    saved_at = time.monotonic()

    def save(rows: int, now: bool = False) -> None:
        nonlocal saved_at
        if pairs_in and (now or time.monotonic() - saved_at > _SAVE_SECONDS):
            with pairs_in.saving(progress):
                _save_search(pairs_in, prints[:rows], threshold, limit, collector.best(), used, recall)
            saved_at = time.monotonic()

    scanner, device_pool = Scanner(dtype, device), device_pool or DevicePool([device])
    search = SearchRequest(vectors, threshold, start, collector, scanner, device_pool, seed, progress, save)
    if search.pair_count:
        costs = Costs(search)
        if index := _index_if_chosen(search, costs, engine, prints, index_in):
            used = Engine.HNSW
            index.build(vectors, costs.graph_shape()[0], seed, progress)
            fresh_share = 1 - (start / len(vectors)) ** 2
            recall += fresh_share * (search_hnsw(search, index) - recall)
        else:
            search_exact(search, costs.exact().basis)
        save(len(vectors), now=True)

    pairs, cosines, count = collector.best()
    pairs = np.sort(order[pairs], axis=1) if known else pairs
    ranking = np.lexsort((pairs[:, 1], pairs[:, 0], -cosines))
    if count > len(pairs):
        progress.note(f"{count:,} pairs reach {threshold}; only the closest {len(pairs):,} are kept.")
    return Matches(pairs[ranking], cosines[ranking], count, used, recall, len(vectors) - start)


def _index_if_chosen(
    search: SearchRequest, costs: Costs, engine: str, prints: Rows, saved: SearchFiles | None
) -> Index | None:
    if engine == Engine.EXACT or (engine == Engine.AUTO and costs.exact().seconds < _SECONDS_WORTH_SAVING):
        return None
    if engine == Engine.AUTO and not hnswlib_runs():
        search.progress.note(f"The search is exact, which may take longer. {UNFIT}")
        return None
    vectors = search.vectors
    index = Index(prints if len(prints) else fingerprints(vectors, search.progress), vectors.dimension, saved)
    if engine == Engine.HNSW:
        return index
    graph_seconds = costs.graph_seconds(index.rows_to_add(costs.graph_shape()[1]))
    return index if _ADVANTAGE_NEEDED * graph_seconds < costs.exact().seconds else None
