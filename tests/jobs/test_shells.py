"""Real workers, for shells with different keys, servers and GPUs, and across an upgrade."""

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import multimon_core
from multimon_core.config.environment import worker_name
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.jobs import State
from support.captioned import write_lines
from support.chat_server import ChatServer
from support.pictures import drawn
from support.processes import enqueue, wait_for, workers

KEY, OTHER_KEY = "sk-first-0123456789", "sk-second-0123456789"


@pytest.fixture
def questions(tmp_path):
    drawn().save(tmp_path / "a.png")
    return write_lines(tmp_path / "q.jsonl", [{"image": "a.png", "text": "A bus?", "label": "no"}])


def ended(session, job_id):
    wait_for(lambda: not jobs.get_job(session.store, job_id).active)
    job = jobs.get_job(session.store, job_id)
    return job.state, job.error


def test_each_job_has_its_own_shell_s_server_key_and_gpus(session, cli, db, questions, monkeypatch):
    with ChatServer() as first, ChatServer() as second:
        shells = [(first, KEY, "0"), (second, OTHER_KEY, "1"), (first, KEY, "0")]
        for number, (server, key, card) in enumerate(shells):
            server.answer = lambda _: "No"
            for name, value in {
                "OPENAI_BASE_URL": server.url,
                "OPENAI_API_KEY": key,
                "CUDA_VISIBLE_DEVICES": card,
            }.items():
                monkeypatch.setenv(name, value)
            job_id = cli("pope", "ask", questions, "--model", f"openai:{number}", "--detach")["job"]
            assert ended(session, job_id) == (State.DONE, None)
    assert (first.keys, second.keys) == ([f"Bearer {KEY}"] * 2, [f"Bearer {OTHER_KEY}"])
    cards = {worker.environ()["OPENAI_API_KEY"]: worker.environ()["CUDA_VISIBLE_DEVICES"] for worker in workers(db)}
    assert cards == {KEY: "0", OTHER_KEY: "1"} and len(workers(db)) == 2
    # In another process, since closing a file would drop this one's locks on it.
    assert subprocess.run(["grep", "-rq", "-e", KEY, "-e", OTHER_KEY, db.parent]).returncode == 1


@pytest.mark.parametrize(
    "variable",
    [
        *("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "MULTIMON_LLM_KEY", "MULTIMON_MODEL_URL"),
        *("MULTIMON_GENERATOR_KEY", "MULTIMON_COCO_URL", "HF_TOKEN", "HF_ENDPOINT", "https_proxy"),
        *("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS"),
    ],
)
def test_a_key_an_address_or_a_gpu_makes_another_worker(variable, monkeypatch):
    monkeypatch.delenv(variable, raising=False)
    names = [worker_name()]
    # An empty CUDA_VISIBLE_DEVICES hides every card.
    for value in ("", "1", "2"):
        monkeypatch.setenv(variable, value)
        names.append(worker_name())
    assert len(set(names)) == 4
    monkeypatch.setenv("SSH_TTY", "another terminal")
    assert worker_name() == names[-1]


def test_a_dead_worker_s_job_waits_for_its_own_shell_or_for_a_resume(session, cli, db, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    job_id = enqueue(session, "categorize", {}, Settings(), state=State.RUNNING)
    quick = enqueue(session, "warm", {}, Settings(), state=State.RUNNING)
    with pytest.raises(InputError, match="is running"):
        queue.requeue(session.store, job_id)

    monkeypatch.setenv("OPENAI_API_KEY", OTHER_KEY)
    assert "waiting for a shell with its own keys and GPUs" in cli("jobs")["jobs"][0]["waiting"]
    assert workers(db) == []
    assert jobs.get_job(session.store, quick).state == State.CANCELLED
    queue.requeue(session.store, job_id)
    assert [job.id for job in queue.waiting_for_worker(session.store, worker_name())] == [job_id]


def test_after_an_upgrade_the_job_goes_on_in_the_new_release(session, cli, db, questions, chat_server, monkeypatch):
    installed = db.parent / "installed" / "multimon_core"
    shutil.copytree(Path(multimon_core.__file__).parent, installed)
    monkeypatch.setenv("PYTHONPATH", str(installed.parent), prepend=os.pathsep)
    monkeypatch.setenv("MULTIMON_MODEL_KEY", KEY)
    upgraded = threading.Event()

    def answer(_):
        if len(chat_server.requests) == 1:
            upgraded.wait(120)
        return "No"

    chat_server.answer = answer
    flags = ("--model", "openai:eye", "--model-url", chat_server.url, "--detach")
    job_id = cli("pope", "ask", questions, *flags)["job"]
    wait_for(lambda: chat_server.requests)
    module = installed / "probes" / "pope.py"
    module.write_text(module.read_text().replace('{"set": set_id,', '{"release": "new", "set": set_id,'))

    assert ended(session, job_id) == (State.DONE, None)
    upgraded.set()
    job = jobs.get_job(session.store, job_id)
    assert (job.result["release"], job.attempts, len(workers(db))) == ("new", 1, 1)
    assert chat_server.keys == [f"Bearer {KEY}"] * 2
    assert "Multimon was upgraded" in json.dumps(cli("jobs", "log", job_id))

    module.touch()
    wait_for(lambda: not workers(db), 50)
