"""A card that PyTorch cannot use is named, and a worker does not outlive a fault of its card."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from multimon_core.compute.devices import choose_device, choose_devices
from multimon_core.config.environment import worker_name
from multimon_core.errors import ModelError
from multimon_core.jobs import worker
from multimon_core.jobs.runner import Runner
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.jobs import State
from multimon_core.store.sessions import open_session
from support.card import HOST, Card
from support.pictures import save_all, scene
from support.processes import enqueue, wait_for
from support.seeded import seeded_clip

FAULT = "CUDA error: an illegal memory access was encountered"
TOO_OLD = "The NVIDIA driver on your system is too old (found version 11040)"


def chosen_with_notes():
    notes = []
    return Models(Settings(), ModelCache(), note=notes.append).device(), notes


def raising(message):
    def fail(*_):
        raise RuntimeError(message)

    return fail


def test_an_old_driver_is_named(tmp_path, monkeypatch):
    """The count of cards comes from NVML, which works with any driver."""
    answers = {"is_available": lambda: False, "device_count": lambda: 1, "init": raising(f"{TOO_OLD}. Please update.")}
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert chosen_with_notes() == (HOST, [])
    (tmp_path / "nvidia-smi").touch(0o700)
    _, (note,) = chosen_with_notes()
    assert note.startswith(f"Using only cpu: {TOO_OLD}. Install")
    with pytest.raises(ModelError, match="too old"):
        choose_device("cuda")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert chosen_with_notes() == (HOST, [])


def test_a_card_that_the_wheel_has_no_code_for_is_named_and_left_out(simulate, monkeypatch):
    simulate(Card(capability=(7, 0)), Card(1e9, capability=(8, 9)), Card(capability=(12, 0)))
    device, (note,) = chosen_with_notes()
    assert [device] == choose_devices("cuda") == [torch.device("cuda:1")] and "has no code for" in note
    with pytest.raises(ModelError, match="has no code for"):
        choose_device("cuda:0")
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_90a", "compute_90"])
        assert choose_devices("cuda") == [torch.device("cuda:2")]


@pytest.mark.parametrize("is_lasting", [True, False])
def test_only_a_lasting_fault_restarts_the_worker_and_the_other_job_resumes(simulate, session, monkeypatch, is_lasting):
    simulate(Card(used=1))
    sessions, settings = (session, open_session(session.store, "other")), Settings(idle_minutes=0)
    other, failing = (enqueue(one, "categorize", {}, settings) for one in sessions)

    def do(_runner, job, _kind, progress):
        if job.id == failing:
            raise RuntimeError(FAULT)
        wait_for(lambda: progress.tick() or not jobs.get_job(_runner._store, failing).active)
        return {}

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "_do", do)
        patch.setattr("multimon_core.jobs.turns._TURN_SECONDS", 0)
        patch.setattr(worker, "_installed_code", dict)
        patch.setattr(torch.cuda, "is_initialized", lambda: True)
        if is_lasting:
            patch.setattr(torch.cuda, "synchronize", raising(FAULT))
        with pytest.raises(worker._Restart) if is_lasting else nullcontext():
            worker.Worker(session.store, worker_name()).serve()
    assert jobs.get_job(session.store, failing).error.startswith(f"The GPU failed: {FAULT}.")
    assert jobs.get_job(session.store, other).state == (State.QUEUED if is_lasting else State.DONE)


# As a model under test, it leaves its process as a fault of CUDA does. It works only in another.
FAULTING = f"""
import os, torch

def fail(*_):
    raise RuntimeError({FAULT!r})

def look(image):
    if not os.path.exists(__file__ + ".failed"):
        open(__file__ + ".failed", "w").close()
        torch.cuda.is_initialized = torch.cuda.device_count = torch.cuda.memory_reserved = lambda *_: 1
        torch.cuda.synchronize = fail
    if torch.cuda.synchronize.__name__ == "fail":
        fail()
    return "a scene"
"""


@pytest.mark.long
def test_the_job_after_a_fault_runs_in_a_new_process(cli, session, tmp_path):
    np.save(tmp_path / "vectors.npy", np.ones((1, 24)))
    pool, encoder = save_all(tmp_path / "pool", {"a.png": scene(0)}), seeded_clip(tmp_path / "clip")[2]
    cli("images", "index", pool, "--encoder", encoder, "--embeddings", tmp_path / "vectors.npy")
    (tmp_path / "mine.py").write_text(FAULTING)
    states = []
    for _ in range(2):
        settings = Settings(encoder=str(encoder), model=f"python:{tmp_path / 'mine.py'}:look")
        job_id = enqueue(session, "images-round", {"topic": "all"}, settings)
        cli("jobs")
        wait_for(lambda job_id=job_id: not jobs.get_job(session.store, job_id).active)
        states.append(jobs.get_job(session.store, job_id).state)
    assert states == [State.FAILED, State.DONE]
