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


@pytest.fixture
def on_machine(monkeypatch):
    """The cache is on a network mount, and this says which machine opens it next."""
    monkeypatch.setattr("multimon_core.models.vector_file.on_network", lambda _: True)
    return lambda name: monkeypatch.setattr("multimon_core.models.vector_file.machine_id", lambda: name)


def test_machines_never_write_one_file_and_reuse_each_other_s_vectors(on_machine):
    for machine, part in (("a", slice(0, 300)), ("b", slice(300, 600))):
        on_machine(machine)
        with vector_file("cache", 4) as stored:
            assert (stored.rows_of(KEYS) >= 0).sum() == part.start
            stored.add(KEYS[part], VECTORS[part])
    before = {path: path.read_bytes() for path in cache_folder("vectors").rglob("[ab].*")}
    on_machine("c")
    assert np.array_equal(cached_vectors(), VECTORS)
    assert before == {path: path.read_bytes() for path in before}
    assert [path.stat().st_size for path in cache_folder("vectors").rglob("*.f32")] == [VECTORS[:300].nbytes] * 3
    with vector_file("cache", 4) as stored:
        assert np.array_equal(stored.mapped(stored.rows_of(KEYS[300:400])).read(), VECTORS[300:400])


def test_another_machine_s_vectors(on_machine):
    on_machine("a")
    cached_vectors()
    on_machine("b")
    for cut in each_cut(cache_folder("vectors"), {".f32", ".ids"}):
        assert np.array_equal(cached_vectors(), VECTORS), cut


def test_a_file_that_machines_may_have_shared_is_not_read(request):
    cached_vectors()
    request.getfixturevalue("on_machine")
    with vector_file("cache", 4) as stored:
        assert (stored.rows_of(KEYS) == -1).all()


@pytest.mark.parametrize(("kept", "endings"), [("pairs_in", {".npz"}), ("index_in", {".npz", ".hnsw"})])
def test_searches(kept, endings):
    def search():
        rows, files = UnitRows(VECTORS[:100]), {kept: SearchFiles("corpus")}
        return find_pairs(rows, 0.95, torch.device("cpu"), "hnsw", **files).pairs.tolist()

    assert (right := search())
    for cut in each_cut(cache_folder("search"), endings):
        assert search() == right, cut
