"""Approximate search through hnswlib's graph."""

import hashlib

import hnswlib
import numpy as np

from multimon_core.progress import Progress
from multimon_core.search.exact import scan_rows
from multimon_core.search.matches import FLOAT32_MARGIN, Collector, Matches, Rows
from multimon_core.vectors import Vectors

_LINKS = 16
_BUILD_BREADTH = 100
_QUERY_BREADTH = 64
_WIDTHS = (32, 128, 512)
_STEP_ROWS = 1024
_RECALL_SAMPLE = 1000


class Graph:
    """hnswlib checks nothing that it is given: a wrong dimension corrupts the heap. This wrapper does."""

    def __init__(self, dimension: int, seed: int, capacity: int = 1) -> None:
        self._index = hnswlib.Index(space="ip", dim=dimension)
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

    def _check(self, vectors: Vectors) -> None:
        if vectors.ndim != 2 or vectors.shape[1] != self._index.dim or not np.isfinite(vectors).all():
            raise ValueError(f"the index takes finite rows of {self._index.dim} numbers")


def search_hnsw(vectors: Vectors, threshold: float, limit: int, seed: int, progress: Progress) -> Matches:
    """Rows that the graph serves badly, duplicates and the centres of dense clusters, are scanned exactly."""
    scanned = _has_duplicate(vectors)
    rows = np.flatnonzero(~scanned)
    graph = Graph(vectors.shape[1], seed, len(rows))
    for start in range(0, len(rows), _STEP_ROWS):
        graph.add(vectors[rows[start : start + _STEP_ROWS]], rows[start : start + _STEP_ROWS])
        progress.update("indexing", len(graph), len(rows))
    pairs, cosines = _walk(graph, vectors, threshold, scanned, progress)

    collector = Collector(vectors, threshold, limit)
    keep = ~scanned[pairs].any(axis=1)
    codes, first = np.unique(_codes(pairs[keep], len(vectors)), return_index=True)
    collector.add(np.sort(pairs[keep][first], axis=1), cosines[keep][first])
    for found, found_cosines in scan_rows(vectors, np.flatnonzero(scanned), threshold):
        once = ~scanned[found[:, 1]] | (found[:, 0] < found[:, 1])
        collector.add(np.sort(found[once], axis=1), found_cosines[once])
        progress.tick()
    return collector.result("hnsw", _sampled_recall(vectors, threshold, codes, scanned, seed))


def _walk(
    graph: Graph, vectors: Vectors, threshold: float, scanned: np.ndarray, progress: Progress
) -> tuple[Rows, Vectors]:
    """Ask for more neighbours while the last one still matches. Rows that never run out are marked in `scanned`."""
    pairs: list[Rows] = [np.empty((0, 2), dtype=np.int64)]
    cosines: list[Vectors] = [np.empty(0, dtype=np.float32)]
    rows = np.flatnonzero(~scanned)
    for start in range(0, len(rows), _STEP_ROWS):
        asking = rows[start : start + _STEP_ROWS]
        for width in _WIDTHS:
            try:
                labels, similarities = graph.nearest(vectors[asking], width)
            except RuntimeError:
                break
            near = similarities >= threshold - FLOAT32_MARGIN
            crowded = near[:, -1] & (width < len(graph))
            query, column = np.nonzero(near & ~crowded[:, None] & (labels != asking[:, None]))
            pairs.append(np.stack([asking[query], labels[query, column]], axis=1))
            cosines.append(similarities[query, column])
            asking = asking[crowded]
            if not len(asking):
                break
        scanned[asking] = True
        progress.update("searching", min(start + _STEP_ROWS, len(rows)), len(rows))
    return np.concatenate(pairs), np.concatenate(cosines)


def _has_duplicate(vectors: Vectors) -> np.ndarray:
    hashes = np.array([hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in vectors], dtype="S8")
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return sizes[group] > 1


def _codes(pairs: Rows, count: int) -> Rows:
    return pairs.min(axis=1) * count + pairs.max(axis=1)


def _sampled_recall(vectors: Vectors, threshold: float, codes: Rows, scanned: np.ndarray, seed: int) -> float:
    """The share of a sample of rows' true pairs that the search found."""
    sample = np.random.default_rng(seed).permutation(len(vectors))[:_RECALL_SAMPLE]
    found = true = 0
    for pairs, cosines in scan_rows(vectors, sample, threshold):
        pairs = pairs[cosines >= threshold]
        wanted = _codes(pairs, len(vectors))
        present = np.searchsorted(codes, wanted, side="right") > np.searchsorted(codes, wanted)
        found += int((present | scanned[pairs].any(axis=1)).sum())
        true += len(pairs)
    return found / true if true else 1.0
