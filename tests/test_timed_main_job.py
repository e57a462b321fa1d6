"""The end of `doctor --bench` on a GPU, at a size that suits a CPU."""

import os
import re
from functools import partial

import pytest

from multimon_core.bench import main_job, running
from multimon_core.bench.trials import Size
from multimon_core.config.paths import cache_root
from multimon_core.errors import ModelError
from multimon_core.jobs import runner
from multimon_core.models.model_cache import Models
from multimon_tui.cli import run

BENCH = "doctor", "--bench", "--device", "cpu"


@pytest.fixture(autouse=True)
def only_a_small_main_job(monkeypatch):
    monkeypatch.setattr(running, "CPU_SIZE", Size())
    monkeypatch.setattr(running, "ROLES", [])
    monkeypatch.setattr(running, "time_main_job", partial(main_job.time_main_job, captions=30, failures=2))
    monkeypatch.setattr(main_job, "_SHARE_OF_VARIANTS", 1)
    # That of the other tests, which has the models already.
    monkeypatch.setattr(main_job, "ModelCache", runner.ModelCache)


def cached_files():
    return {path: path.stat().st_size for path in cache_root().rglob("*") if path.is_file()}


def test_the_main_job_is_timed_and_leaves_nothing_behind(capsys):
    before = cached_files(), os.environ["XDG_CACHE_HOME"]
    assert run(list(BENCH)) == 0
    timing, rest, verdict = capsys.readouterr().out.splitlines()[-3:]
    assert timing.startswith("main job: 30 captions to 2 verified failures in ") and timing.endswith("is 60 s.")
    assert re.fullmatch(r"Then [\d.]+ s to categorize, and [\d.]+ s to generate [0-4] pairs\.", rest)
    assert verdict.startswith("PASS")
    assert (cached_files(), os.environ["XDG_CACHE_HOME"]) == before


def test_a_job_that_finds_too_few_failures_does_not_pass(cli, monkeypatch):
    monkeypatch.setattr(main_job, "captions_with_variants", lambda _: ["A dog runs.", "The soup is cold."])
    job = cli(*BENCH, status=1)["main_job"]
    assert (job["status"], job["detail"], job["generated"]) == ("failed", "it found only 0 of 2 failures", None)


@pytest.mark.parametrize(("hub_answers", "status"), [(False, "skipped"), (True, "failed")])
def test_a_model_that_cannot_be_loaded_is_excused_only_without_a_network(cli, monkeypatch, hub_answers, status):
    def refuse(_):
        raise ModelError("Cannot load it.")

    monkeypatch.setattr(Models, "encoder", refuse)
    monkeypatch.setattr(main_job, "hub_answers", lambda: hub_answers)
    job = cli(*BENCH, status=int(hub_answers))["main_job"]
    assert (job["status"], job["seconds"]) == (status, {})
