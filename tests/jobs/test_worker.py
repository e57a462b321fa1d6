"""Real worker processes, really killed."""

import json
import signal
import subprocess
import threading
from collections import Counter
from dataclasses import asdict

import pytest

from multimon_core.jobs import queue
from multimon_core.settings import Settings
from multimon_core.store import jobs
from support.chat_server import scripted_answer
from support.processes import MULTIMON, enqueue, stop_worker, wait_for, workers


def state(session, job_id):
    return queue.find_job(session.store, job_id).state


@pytest.mark.long
def test_a_killed_worker_resumes_with_no_duplicate_and_no_repeated_call(scraped, cli, db, chat_server):
    """The kill lands in the second batch, after its writing has been paid for and before it is stored."""
    scraped.calibrate()
    reached, release = threading.Event(), threading.Event()

    unanswered, writing_calls_before_judging = [], set()

    def answer(request):
        if request["messages"][-1]["content"].startswith("Field:") and not release.is_set():
            writing_calls_before_judging.add(len(chat_server.prompts("new pairs")))
            if len(writing_calls_before_judging) == 2:
                unanswered.append(json.dumps(request))
                reached.set()
                release.wait(120)
        return scripted_answer(request)

    chat_server.answer = answer
    job_id = cli("generate", "--source", "llm", "--count", 40, "--steer", "trams", "--detach", *chat_server.flags)[
        "job"
    ]
    assert reached.wait(120)
    assert len(scraped.pairs("source:llm show:all")) == 24

    # While that slow call hangs, a quick request is still served.
    quick = enqueue(scraped.session, "score-typed", {"pairs": [["A red bus", "A blue bus"]]}, scraped.settings)
    wait_for(lambda: state(scraped.session, quick) == jobs.State.DONE)
    cli("label", "keep", scraped.pairs("stairs")[0]["id"])

    (worker,) = workers(db)
    worker.send_signal(signal.SIGKILL)
    wait_for(lambda: not workers(db))
    release.set()
    assert state(scraped.session, job_id) == jobs.State.RUNNING
    wait_for(lambda: cli("jobs")["jobs"][0]["state"] not in jobs.ACTIVE)

    assert state(scraped.session, job_id) == jobs.State.DONE
    written = scraped.pairs("source:llm show:all")
    assert len({pair["text_a"] for pair in written}) == len(written) == 40
    repeated = {request for request, times in Counter(map(json.dumps, chat_server.requests)).items() if times > 1}
    assert repeated == set(unanswered)
    assert len(scraped.pairs("label:keep")) == 1
    assert scraped.store.value("PRAGMA integrity_check") == "ok"
    assert any("worker died" in line["message"] for line in cli("jobs", "log", job_id)["log"])

    # The same worker is steered, lets a later job pass, and is cancelled and resumed.
    job_id = cli("generate", "--source", "llm", "--count", 0, "--no-judge", "--detach")["job"]
    assert cli("steer", "ferries")["job"] == job_id
    wait_for(lambda: scraped.pairs("steer:ferries show:all"))
    short = enqueue(scraped.session, "calibrate", {}, scraped.settings)
    wait_for(lambda: state(scraped.session, short) == jobs.State.DONE)
    cli("jobs", "cancel", job_id)
    wait_for(lambda: state(scraped.session, job_id) == jobs.State.CANCELLED)
    count = len(scraped.pairs("show:all"))
    cli("jobs", "resume", job_id, "--detach")
    wait_for(lambda: len(scraped.pairs("show:all")) > count)
    assert len(workers(db)) == 1


def test_a_killed_command_shows_as_interrupted_and_resumes(scraped, cli, db, chat_server):
    release = threading.Event()
    chat_server.answer = lambda request: release.wait(120) and scripted_answer(request)
    with subprocess.Popen([MULTIMON, "categorize", "--db", db, *chat_server.flags]) as command:
        wait_for(lambda: chat_server.requests)
        assert cli("jobs")["jobs"][0]["state"] == jobs.State.RUNNING
        command.kill()
    release.set()
    job = cli("jobs")["jobs"][0]
    assert job["state"] == jobs.State.INTERRUPTED
    assert "Who" in {category["name"] for category in cli("jobs", "resume", job["id"])["categories"]}


def test_one_worker_serves_a_database_and_leaves_when_idle(session, db):
    job_id = jobs.add_job(session, "export-nothing", {}, asdict(Settings(idle_minutes=0.01)))
    for _ in range(3):
        queue.Launcher(session.store).ensure()
    wait_for(lambda: not workers(db) and state(session, job_id) == jobs.State.FAILED, 30)
    assert jobs.get_job(session.store, job_id).attempts == 1


def test_a_job_that_keeps_killing_its_worker_is_given_up(session, db):
    job_id = enqueue(session, "categorize", {}, Settings(), state=jobs.State.RUNNING, attempts=3)
    queue.Launcher(session.store).ensure()
    wait_for(lambda: state(session, job_id) == jobs.State.FAILED, 30)
    stop_worker(db)
    assert "died 3 times" in jobs.get_job(session.store, job_id).error
