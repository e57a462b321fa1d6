"""Whichever file of a cache is cut short, and wherever, the next run gives the right result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from multimon_core.compute.vectors import UnitRows
from multimon_core.config.paths import cache_folder
from multimon_core.models.key_index import key_of
from multimon_core.models.vector_file import vector_file
from multimon_core.search.engines import find_pairs
from multimon_core.search.files import SearchFiles

KEYS = [key_of(b"%d" % number) for number in range(900)]
VECTORS = np.random.default_rng(0).normal(size=(len(KEYS), 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def each_cut(folder, endings):
    """Puts the folder back as it was, but for one cut file, and yields which and where."""
    whole = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}
    assert {path.suffix for path in whole} == endings
    for cut, data in whole.items():
        for size in (0, 1, 100, len(data) // 2 + 3, len(data) - 2000, len(data) - 100, len(data) - 1):
            for path in folder.rglob("*"):
                if path.is_file():
                    path.unlink()
            for path, own in whole.items():
                path.write_bytes(own[:size] if path == cut else own)
            yield cut.name, size


def cached_vectors():
    with vector_file("cache", 4) as stored:
        rows = stored.rows_of(KEYS)
        if len(absent := np.flatnonzero(rows < 0)):
            stored.add([KEYS[at] for at in absent], VECTORS[absent])
            rows[absent] = stored.added_rows()
        return stored.mapped(rows).read()


def test_vectors(monkeypatch):
    monkeypatch.setattr("multimon_core.models.key_index._SHORTEST_RUN", 256)
    folder = cache_folder("vectors")
    for _ in range(2):
        cached_vectors()
    for cut in each_cut(folder, {".f32", ".ids", ".run"}):
        for _ in range(2):
            assert np.array_equal(cached_vectors(), VECTORS), cut


def test_writers_that_share_a_cache_do_not_take_each_other_s_rows():
    def write(first):
        with vector_file("cache", 4) as stored:
            for start in range(first, len(KEYS), 20):
                stored.add(KEYS[start : start + 5], VECTORS[start : start + 5])
                stored.save()

    with ThreadPoolExecutor(4) as writers:
        list(writers.map(write, range(0, 20, 5)))
    with vector_file("cache", 4) as stored:
        assert np.array_equal(stored.mapped(stored.rows_of(KEYS)).read(), VECTORS)


@pytest.mark.parametrize(("kept", "endings"), [("pairs_in", {".npz"}), ("index_in", {".npz", ".hnsw"})])
def test_searches(kept, endings):
    def search():
        rows, files = UnitRows(VECTORS[:100]), {kept: SearchFiles("corpus")}
        return find_pairs(rows, 0.95, torch.device("cpu"), "hnsw", **files).pairs.tolist()

    assert (right := search())
    for cut in each_cut(cache_folder("search"), endings):
        assert search() == right, cut
