"""The trials of the search. The library is PyTorch, which multiplies the full vectors a block at a time."""

import numpy as np
import torch

from multimon_core.bench import made_up
from multimon_core.bench.records import Measured
from multimon_core.bench.trials import Bench
from multimon_core.compute.devices import fastest_dtype
from multimon_core.compute.vectors import UnitRows, Vectors
from multimon_core.search.engines import find_pairs
from multimon_core.search.matches import Engine
from multimon_core.search.nearest import Tiling
from multimon_core.search.request import pairs_among

_THRESHOLD = 0.9
_NEIGHBOURS = 5
_BLOCK = 4096
# So many rows are also searched on the CPU in float64.
_COMPARED = 500


def pairs(bench: Bench) -> Measured:
    """The error is the share of the compared rows' pairs that are missing or false. None may be."""
    vectors, models = _vectors(bench, 16_000, 150_000), bench.models()

    def ours(rows: Vectors) -> np.ndarray:
        given = UnitRows(rows, unit=True)
        return find_pairs(given, _THRESHOLD, bench.device, Engine.EXACT, device_pool=models.device_pool()).pairs

    def library(rows: Vectors) -> None:
        matrix = torch.from_numpy(rows).to(bench.device, fastest_dtype(bench.device))
        for start in range(0, len(matrix), _BLOCK):
            (matrix[start : start + _BLOCK] @ matrix[start:].T >= _THRESHOLD).nonzero().cpu()

    ours(vectors[:_COMPARED])
    seconds, found = bench.timed(lambda: ours(vectors))
    library(vectors[:_COMPARED])
    library_seconds, _ = bench.timed(lambda: library(vectors))

    compared = _compared_rows(vectors)
    places, others = np.nonzero(_cosines(vectors, compared) >= _THRESHOLD)
    expected = set(map(frozenset, zip(compared[places].tolist(), others.tolist(), strict=True)))
    given = set(map(frozenset, found[np.isin(found, compared).any(axis=1)].tolist()))
    millions = pairs_among(len(vectors)) / 1e6
    return Measured(millions / seconds, millions / library_seconds, len(expected ^ given) / len(expected), 0)


def neighbours(bench: Bench) -> Measured:
    """The error is the share of the compared rows' neighbours that are not the CPU's. None may be."""
    vectors = _vectors(bench, 6000, 40_000)

    def ours(rows: Vectors) -> np.ndarray:
        return Tiling(bench.device).nearest(UnitRows(rows, unit=True), None, _NEIGHBOURS, "")[0]

    def library(rows: Vectors) -> None:
        matrix = torch.from_numpy(rows).to(bench.device)
        for block in matrix.split(_BLOCK):
            torch.cdist(block, matrix).topk(_NEIGHBOURS + 1, largest=False).indices.cpu()

    ours(vectors[:_COMPARED])
    seconds, found = bench.timed(lambda: ours(vectors))
    library(vectors[:_COMPARED])
    library_seconds, _ = bench.timed(lambda: library(vectors))

    compared = _compared_rows(vectors)
    cosines = torch.from_numpy(_cosines(vectors, compared))
    # By their cosines, so that two neighbours at one distance may change places.
    is_wrong = (cosines.gather(1, torch.from_numpy(found[compared])) - cosines.topk(_NEIGHBOURS).values).abs() > 1e-6
    millions = len(vectors) ** 2 / 1e6
    return Measured(millions / seconds, millions / library_seconds, float(is_wrong.float().mean()), 0)


def _vectors(bench: Bench, on_cpu: int, on_gpu: int) -> Vectors:
    return made_up.vectors(max(_COMPARED, bench.count(on_cpu, on_gpu)))


def _compared_rows(vectors: Vectors) -> np.ndarray:
    return np.linspace(0, len(vectors) - 1, _COMPARED, dtype=np.int64)


def _cosines(vectors: Vectors, rows: np.ndarray) -> np.ndarray:
    """Of these rows with all, in float64. A row's cosine with itself is left out."""
    wide = torch.nn.functional.normalize(torch.from_numpy(vectors).double())
    cosines = (wide[rows] @ wide.T).numpy()
    cosines[np.arange(len(rows)), rows] = -np.inf
    return cosines
