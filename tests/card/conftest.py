"""Tests on a CUDA card: the machine's own if it has one, and otherwise a simulated one."""

import json
from contextlib import ExitStack
from functools import cache

import pytest
import torch
import transformers

from multimon_core.bench.running import ROLES
from multimon_core.bench.trials import Bench
from multimon_core.compute import memory_budget
from multimon_core.models.model_cache import ModelCache
from multimon_core.settings import Settings
from multimon_tui.cli import run
from support.card import HOST, TINY, Card, simulated


@pytest.fixture(autouse=True)
def own_models(monkeypatch, tmp_path):
    """No model on a simulated card may outlive it, and those that other tests keep loaded are left alone."""
    model_cache = ModelCache()
    monkeypatch.setattr("multimon_core.jobs.runner.ModelCache", lambda: model_cache)
    monkeypatch.setattr(memory_budget, "_models", type(memory_budget._models)())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def simulate(monkeypatch):
    """`simulate(Card(...), ...)` gives the rest of the test these cards, also where the machine has real ones."""
    # A card's own tiles would take a CPU minutes.
    monkeypatch.setattr("multimon_core.search.tiles._GPU_TILE", 256)
    monkeypatch.setattr("multimon_core.search.exact.GPU_BLOCK", 1024)
    with ExitStack() as stack:
        yield lambda *cards: stack.enter_context(simulated(*cards))


@pytest.fixture
def card(request):
    """Whether the card is real."""
    if not (is_real := torch.cuda.is_available()):
        request.getfixturevalue("simulate")(Card())
    return is_real


class _Saved(Exception):
    pass


class _OnlySaving(Bench):
    def models(self, **_):
        raise _Saved


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny("verifier")` gives the folder of the checkpoint that this role of the bench makes."""

    @cache
    def checkpoint(name):
        (role,) = (role for role in ROLES if role.name == name)
        folder = tmp_path_factory.mktemp("tiny")
        torch.manual_seed(0)
        with pytest.raises(_Saved):
            role.measure(_OnlySaving(Settings(), HOST, TINY, folder, tmp_path_factory.mktemp("pictures")))
        if name in ("llm", "vlm"):
            # Every other word ends a reply, which would otherwise run to its limit.
            transformers.GenerationConfig(eos_token_id=list(range(0, 1000, 2)), pad_token_id=0).save_pretrained(folder)
        return str(folder)

    return checkpoint


@pytest.fixture
def on(tmp_path, capsys, monkeypatch):
    """`on("cuda", ...)` runs a command and gives its JSON. No device sees the other's database or cache."""

    def command(device, *arguments, statuses=(0,)):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"{device}-cache"))
        monkeypatch.setenv("MULTIMON_DEVICE", device)
        capsys.readouterr()
        status = run([*map(str, arguments), "--db", str(tmp_path / f"{device}.db"), "--json"])
        output = capsys.readouterr()
        assert status in statuses, output.err + output.out
        return json.loads(output.out)

    return command
