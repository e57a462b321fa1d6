"""What lets a search grow: the bound, many devices, files on disk, and earlier results."""

import math

import numpy as np
import pytest
import torch

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.vectors import UnitRows
from multimon_core.errors import Cancelled
from multimon_core.progress import SILENT, Progress
from multimon_core.search.bound import bounds_of, survey
from multimon_core.search.costs import Costs, SearchPlan
from multimon_core.search.files import SearchFiles
from multimon_core.search.graph import Graph
from support.vectors import brute_force, clustered, find, found, tapering

VECTORS = tapering(3000)
TRUE = brute_force(VECTORS, 0.9)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("multimon_core.search.exact.CPU_BLOCK", 700)


@pytest.fixture
def saved(tmp_path):
    return SearchFiles(str(tmp_path))


@pytest.fixture
def indexed(monkeypatch):
    """How many rows each step put into a graph."""
    counts, add = [], Graph.add
    monkeypatch.setattr(Graph, "add", lambda graph, rows, labels: (counts.append(len(rows)), add(graph, rows, labels)))
    return counts


def test_the_bound_is_never_below_the_cosine():
    rows = UnitRows(VECTORS)
    bounds = bounds_of(rows, survey(rows, 0.9, 0).basis(32), SILENT).read()
    slack = bounds @ bounds.T - VECTORS @ VECTORS.T
    assert slack.min() > -1e-6
    assert slack.mean() < 0.3


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("width", [16, 64])
def test_bounded_tiles_on_several_devices_miss_nothing(monkeypatch, dtype, width):
    monkeypatch.setattr(Costs, "exact", lambda costs: SearchPlan(costs._sample().basis(width), width, 0))
    device_pool = DevicePool([torch.device("cpu", 0), torch.device("cpu", 1)])
    assert found(find(VECTORS, 0.9, "exact", device_pool=device_pool, dtype=dtype)) == TRUE
    assert len(TRUE) > 1000


@pytest.mark.parametrize("engine", ["exact", "hnsw"])
def test_vectors_too_large_to_hold_are_read_from_disk(monkeypatch, tmp_path, engine):
    monkeypatch.setattr("multimon_core.compute.vectors.SMALL_BYTES", 1000)
    np.save(tmp_path / "v.npy", np.asfortranarray(7 * VECTORS.astype(np.float64)))
    pairs = found(find(np.load(tmp_path / "v.npy", mmap_mode="r"), 0.9, engine))
    assert pairs <= TRUE
    assert len(pairs) >= len(TRUE) * (1 if engine == "exact" else 0.995)


def test_a_threshold_that_admits_everything_keeps_the_best_and_says_so():
    class Notes(Progress, list):
        note = list.append

    notes = Notes()
    matches = find(VECTORS, -1, limit=len(TRUE), progress=notes)
    assert (matches.count, found(matches)) == (3000 * 2999 // 2, TRUE)
    assert notes == [f"4,498,500 pairs reach -1; only the closest {len(TRUE):,} are kept."]


def test_only_new_rows_are_searched_wherever_they_stand(saved):
    find(VECTORS[:2900], 0.9, pairs_in=saved)
    changed = np.random.default_rng(0).permutation(np.vstack([VECTORS[50:], VECTORS[60:63]]))
    matches = find(changed, 0.9, pairs_in=saved)
    assert (matches.searched, found(matches)) == (103, brute_force(changed, 0.9))
    for threshold, searched in ((0.93, 0), (0.9, 0), (0.88, len(changed))):
        matches = find(changed, threshold, pairs_in=saved)
        assert (matches.searched, found(matches)) == (searched, brute_force(changed, threshold))


def test_an_interrupted_search_resumes(monkeypatch, saved):
    class Impatient(Progress):
        def update(self, stage, done=0, total=0):
            if stage.startswith("searching") and done >= 2:
                raise Cancelled

    monkeypatch.setattr("multimon_core.search.engines._SAVE_SECONDS", 0)
    with pytest.raises(Cancelled):
        find(VECTORS, 0.9, pairs_in=saved, progress=Impatient())
    matches = find(VECTORS, 0.9, pairs_in=saved)
    assert found(matches) == TRUE
    assert 0 < matches.searched < 2000


def test_the_index_is_kept_grows_and_survives_damage(saved, indexed):
    def rows_added(vectors):
        indexed.clear()
        pairs, true = found(find(vectors, 0.9, "hnsw", index_in=saved)), brute_force(vectors, 0.9)
        assert pairs <= true
        assert len(pairs) > 0.995 * len(true)
        return sum(indexed)

    assert [rows_added(part) for part in (VECTORS[:2500], VECTORS[:2500], VECTORS[:99:-1])] == [2500, 0, 500]
    for part in ("hnsw", "index.npz"):
        saved.path(part).write_bytes(saved.path(part).read_bytes()[:5000])
        assert rows_added(VECTORS) == 3000
    assert rows_added(clustered(500)) == 500


@pytest.mark.parametrize(("exact", "graph", "engine"), [(10, 1, "exact"), (100, 90, "exact"), (100, 20, "hnsw")])
def test_auto_gives_up_exactness_only_for_a_clear_gain(monkeypatch, exact, graph, engine):
    monkeypatch.setattr(Costs, "exact", lambda _: SearchPlan(None, 128, exact))
    monkeypatch.setattr(Costs, "graph_seconds", lambda *_: graph)
    assert find(VECTORS, 0.9).engine == engine


def test_the_graph_is_ruled_out_where_every_row_is_crowded(monkeypatch):
    estimates, estimate = [], Costs.graph_seconds
    monkeypatch.setattr("multimon_core.search.engines._SECONDS_WORTH_SAVING", 0)
    monkeypatch.setattr(Costs, "graph_seconds", lambda *given: estimates.append(estimate(*given)) or estimates[-1])
    find(VECTORS, 0.9)
    assert find(VECTORS, 0, limit=10).engine == "exact"
    assert 0 < estimates[0] < estimates[1] == math.inf
