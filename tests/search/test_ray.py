import os
import socket
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from multimon_core.api import Multimon
from multimon_core.errors import ModelError
from multimon_core.progress import Progress
from multimon_core.search.tiles import Scanner
from multimon_core.settings import ENGLISH_MODELS
from support.processes import wait_for
from support.ray_cluster import RAY_ENVIRONMENT, busy_workers, ray_cluster
from support.vectors import CPU, brute_force, tapering


@pytest.fixture(scope="module")
def cluster(own_folders):
    with pytest.MonkeyPatch.context() as patch, ray_cluster() as started:
        for name, value in RAY_ENVIRONMENT.items():
            patch.setenv(name, value)
        import ray

        yield started
        ray.shutdown()


class Killer(Progress):
    """Kills one worker in the middle of a task, once a stage has begun."""

    def __init__(self, head, stage):
        self.head, self.stage, self.begun, self.killed = head, stage, False, None

    def update(self, stage, done=0, total=0):
        self.begun = stage.startswith(self.stage)

    def tick(self):
        if self.begun and not self.killed and (busy := busy_workers(self.head)):
            self.killed = busy[0]
            self.killed.kill()


@pytest.mark.long
def test_search_gives_the_true_pairs_though_a_worker_is_killed(cluster, db, tmp_path, monkeypatch):
    monkeypatch.setattr("multimon_core.search.exact.CPU_BLOCK", 400)
    vectors, killer = tapering(6000), Killer(cluster[1], "searching")
    np.save(tmp_path / "v.npy", vectors)
    with Multimon(db=db, ray=cluster[0], progress=killer) as multimon:
        multimon.job("search", vectors=tmp_path / "v.npy", threshold=0.9, engine="exact", out=tmp_path / "pairs.npy")
    assert killer.killed
    assert sorted(map(tuple, np.load(tmp_path / "pairs.npy").tolist())) == sorted(brute_force(vectors, 0.9))


@pytest.mark.long
def test_a_scrape_gives_the_same_pairs_as_on_one_machine(cluster, corpus, tmp_path, monkeypatch):
    def scrape(name, **options):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        (tmp_path / name).mkdir()
        with Multimon(db=tmp_path / f"{name}.db", encoder=ENGLISH_MODELS["reference"], **options) as multimon:
            return multimon.scrape(corpus, threshold=0.7)

    killer = Killer(cluster[1], "verifying")
    here, there = scrape("here"), scrape("there", ray=cluster[0], progress=killer)
    assert killer.killed
    assert (here["candidates"], here["checked"]) == (there["candidates"], there["checked"])
    assert len(here["pairs"]) > 5
    for own, other in zip(here["pairs"], there["pairs"], strict=True):
        assert (own["text_a"], own["text_b"]) == (other["text_a"], other["text_b"])
        assert (own["similarity"], own["different"]) == pytest.approx(
            (other["similarity"], other["different"]), abs=1e-4
        )


@pytest.mark.long
def test_each_card_has_one_process_which_a_failure_or_a_death_replaces(monkeypatch):
    """The cluster's two GPUs are only numbers, so the work is done on the CPU."""

    def place(_model, wish):
        if wish == "fail":
            raise RuntimeError("CUDA error: device-side assert triggered")
        time.sleep(0.05)
        return os.environ["CUDA_VISIBLE_DEVICES"], os.getpid()

    def places_until(is_enough):
        seen = set()
        wait_for(lambda: seen.update(pool.map(place, scanner, [("",)] * 8)) or is_enough(seen))
        return seen

    for name, value in RAY_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    import ray

    from multimon_core.compute import ray_pool

    with ray_cluster(gpus=2) as (address, _), ExitStack() as stack:
        stack.callback(ray.shutdown)
        pool, scanner = ray_pool.RayPool(address), Scanner(None, CPU)
        pool.kind = "cpu"
        first = places_until(lambda seen: len({card for card, _ in seen}) == 2)
        assert len(first | places_until(bool)) == 2
        psutil.Process(min(first)[1]).kill()
        assert len(second := places_until(lambda seen: len(seen) == 2)) == 2 and first & second == {max(first)}
        with pytest.raises(ModelError, match="device-side assert"):
            list(pool.map(place, scanner, [("fail",)]))
        monkeypatch.setattr(ray_pool, "_IDLE_SECONDS", 2)
        assert len(places_until(lambda seen: len(seen) >= 2) - second) >= 1
        wait_for(lambda: ray.available_resources().get("GPU") == 2)


def test_a_wrong_address_is_refused_at_once(cli, tmp_path):
    np.save(tmp_path / "v.npy", np.eye(3))
    assert "HOST:PORT" in cli("search", tmp_path / "v.npy", "--ray", "nonsense", status=2)["error"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "Cannot join" in cli("search", tmp_path / "v.npy", "--ray", address, status=3)["error"]
