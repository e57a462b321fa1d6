"""Real workers, for shells with different keys, servers and GPUs, and across an upgrade."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

import pytest

import multimon_core
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.jobs.environment import is_held, worker_name
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.jobs import State
from multimon_core.text.strings import digest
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


@pytest.mark.parametrize(
    ("settings", "key_then", "is_adopted"),
    [
        ({}, OTHER_KEY, True),
        ({"llm": "openai:m", "llm_url": "http://127.0.0.1:1/v1"}, KEY, True),
        ({"llm": "openai:m", "llm_url": "http://127.0.0.1:1/v1"}, OTHER_KEY, False),
        ({"llm": "openai:m"}, KEY, False),
        ({"vlm": "openai:m"}, KEY, False),
    ],
)
def test_a_job_of_the_first_release_gets_no_key_that_it_may_not_have_had(
    session, monkeypatch, settings, key_then, is_adopted
):
    monkeypatch.setenv("MULTIMON_LLM_KEY", KEY)
    monkeypatch.setattr(queue, "worker_command", lambda _: ["true"])
    recorded = {"keys": {"llm": digest(key_then)[:4]}}
    job_id = jobs.add_job(session, "categorize", {}, asdict(Settings(**settings)), checkpoint=recorded)
    queue.Launcher(session.store).ensure()
    job = jobs.get_job(session.store, job_id)
    assert (job.runner == worker_name(), queue.is_stranded(session.store, job)) == (is_adopted, not is_adopted)


def test_the_first_release_s_worker_is_ended_before_it_can_take_a_job(session, db):
    lock = session.store.lock_path("worker")
    holding = "import fcntl, sys; fcntl.flock(lock := open(sys.argv[1], 'w'), fcntl.LOCK_EX); input()"
    command = [sys.executable, "-c", holding, lock, "multimon_core.jobs.worker", db]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as old:
        lock.with_suffix(".pid").write_text(str(old.pid))
        wait_for(lambda: is_held(session.store, "worker"))
        enqueue(session, "categorize", {}, Settings())
        wait_for(lambda: not is_held(session.store, "worker"), 10)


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
