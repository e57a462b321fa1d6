"""An hnswlib that was compiled for a newer processor."""

import os

import pytest

from multimon_core.errors import ModelError
from multimon_core.progress import Progress
from multimon_core.search.graph import hnswlib_runs
from support.vectors import brute_force, find, found, tapering

VECTORS = tapering(300)


@pytest.fixture
def crashing_hnswlib(tmp_path, monkeypatch):
    (tmp_path / "hnswlib.py").write_text("import signal\nsignal.raise_signal(signal.SIGILL)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    hnswlib_runs.cache_clear()
    yield
    hnswlib_runs.cache_clear()


def test_the_installed_build_runs():
    assert hnswlib_runs()


def test_a_build_that_would_crash_is_refused_with_its_remedy(crashing_hnswlib):
    with pytest.raises(ModelError, match="HNSWLIB_NO_NATIVE=1"):
        find(VECTORS, 0.9, engine="hnsw")


def test_auto_searches_exactly_instead(crashing_hnswlib, monkeypatch):
    monkeypatch.setattr("multimon_core.search.engines._SECONDS_WORTH_SAVING", 0)
    monkeypatch.setattr("multimon_core.search.engines._ADVANTAGE_NEEDED", 0)
    notes, progress = [], Progress()
    progress.note = notes.append
    matches = find(VECTORS, 0.9, engine="auto", progress=progress)
    assert (matches.engine, found(matches)) == ("exact", brute_force(VECTORS, 0.9))
    assert "compiled for a newer processor" in notes[0]
