import numpy as np
import pytest

from multimon_core.compute.vectors import UnitRows, unit_rows
from multimon_core.progress import SILENT
from multimon_core.search import photo_index
from multimon_core.search.files import SearchFiles

VECTORS = unit_rows(np.random.default_rng(0).normal(size=(600, 16)))


@pytest.mark.parametrize("held_bytes", [0, VECTORS.nbytes])
@pytest.mark.parametrize("count", [1, 10, 600, 700])
def test_the_search_is_exact_in_memory_and_from_disk(monkeypatch, held_bytes, count):
    monkeypatch.setattr(photo_index, "_HELD_BYTES", held_bytes)
    found = photo_index.PhotoIndex(UnitRows(VECTORS)).nearest(VECTORS[3], count)
    assert found.tolist() == np.argsort(-VECTORS @ VECTORS[3])[:count].tolist()


@pytest.mark.parametrize("held_bytes", [0, VECTORS.nbytes])
def test_only_vectors_too_many_to_hold_get_a_graph(monkeypatch, tmp_path, held_bytes):
    monkeypatch.setattr(photo_index, "_HELD_BYTES", held_bytes)
    index, saved = photo_index.PhotoIndex(UnitRows(VECTORS)), SearchFiles(str(tmp_path))
    index.build_graph(saved, 0, SILENT)
    assert saved.path("hnsw").exists() == (not held_bytes)
    assert index.nearest(VECTORS[3], 5).tolist() == np.argsort(-VECTORS @ VECTORS[3])[:5].tolist()
