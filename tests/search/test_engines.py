import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from multimon_core.compute.vectors import unit_rows
from multimon_core.errors import InputError
from multimon_core.search.graph import Graph
from support.vectors import brute_force, clustered, find, found


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_tiles_in_any_precision_find_exactly_the_true_pairs(dtype):
    vectors = clustered(2500)
    matches = find(vectors, 0.9, "exact", dtype=dtype)
    assert found(matches) == brute_force(vectors, 0.9)
    assert matches.count > 10_000
    np.testing.assert_allclose(matches.cosines, np.prod(vectors[matches.pairs], axis=1).sum(1), atol=1e-6)
    assert (np.diff(matches.cosines) <= 0).all()


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 60), st.integers(1, 9), st.floats(-1, 1), st.sampled_from(["exact", "hnsw"]))
def test_small_inputs_match_brute_force(count, dimension, threshold, engine):
    vectors = clustered(count, dimension, clusters=3)
    assert found(find(vectors, threshold, engine)) == brute_force(vectors, threshold)


def test_hnsw_is_not_cut_off_by_dense_clusters_or_duplicates():
    vectors = np.vstack(
        [clustered(1500), clustered(700, clusters=1, spread=0.1, seed=1), clustered(1, seed=2).repeat(60, 0)]
    )
    true, matches = brute_force(vectors, 0.9), find(vectors, 0.9, "hnsw")
    assert found(matches) <= true
    assert matches.count / len(true) > 0.999
    assert matches.recall == pytest.approx(matches.count / len(true), abs=0.002)


def test_hnsw_reports_what_it_misses(monkeypatch):
    for name in ("_LINKS", "_BUILD_BREADTH", "_QUERY_BREADTH"):
        monkeypatch.setattr(f"multimon_core.search.graph.{name}", 4)
    monkeypatch.setattr("multimon_core.search.hnsw.WIDTHS", (4, 8))
    vectors = clustered(3000, clusters=1000, spread=0.2)
    matches = find(vectors, 0.9, "hnsw")
    recall = matches.count / len(brute_force(vectors, 0.9))
    assert recall < 0.95
    assert matches.recall == pytest.approx(recall, abs=0.05)


def test_past_the_limit_all_are_counted_and_the_closest_kept():
    vectors = clustered(2500)
    everything, limited = (find(vectors, 0.8, limit=limit) for limit in (10**7, 100))
    assert limited.count == everything.count
    assert found(limited) == set(map(tuple, everything.pairs[:100].tolist()))


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_rows_without_a_direction_are_refused(value):
    matrix = np.ones((5, 4))
    matrix[3] = value
    with pytest.raises(InputError, match="Row 3"):
        unit_rows(matrix)


def test_the_graph_refuses_what_would_corrupt_it():
    graph = Graph(4, seed=0)
    for bad in (np.ones((1, 5), np.float32), np.full((1, 4), np.nan, np.float32)):
        with pytest.raises(ValueError, match="finite rows of 4"):
            graph.add(bad, np.array([0]))


@pytest.mark.parametrize(("engine", "least"), [("exact", 10_554), ("hnsw", 10_449)])
def test_the_known_count_on_real_vectors(cli, shared, tmp_path, engine, least):
    vectors = shared / "flickr30k/short-14k.siglip.npy"
    result = cli("search", vectors, "--threshold", 0.9, "--engine", engine, "--out", tmp_path / "pairs.npy")
    assert least <= result["count"] <= 10_554
    assert result["engine"] == engine
    assert np.load(tmp_path / "pairs.npy").shape == (result["count"], 2)
