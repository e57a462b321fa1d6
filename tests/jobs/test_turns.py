"""Jobs that take turns, in a worker on a thread. The kinds are the real ones, and only their functions are made up."""

import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import pytest
from filelock import FileLock

from multimon_core.compute import turn
from multimon_core.config.environment import worker_name
from multimon_core.config.paths import cache_folder
from multimon_core.errors import InputError
from multimon_core.jobs import order, queue, turns
from multimon_core.jobs.kinds import JobKind
from multimon_core.jobs.queue import lock
from multimon_core.jobs.worker import Worker
from multimon_core.readers import downloads
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import State
from multimon_core.store.sessions import open_session
from multimon_core.tools import JOB_KINDS
from support.processes import enqueue, wait_for

FILES = {
    "captions-audit": {"table": "captions.jsonl"},
    "pope-ask": {"questions": "questions.jsonl", "out": "answers.jsonl"},
    "pope-score": {"questions": "questions.jsonl", "answers": "elsewhere.jsonl"},
    "scrape": {"corpus": ["captions.txt"]},
}


class Bench:
    """Queues jobs that either end at once, or step until they are cancelled."""

    def __init__(self, store):
        self.store, self.steps, self.bodies = store, Counter(), {}

    def add(self, session, kind, body=None, **arguments):
        with self.store.write():
            arguments = FILES.get(kind, {}) | arguments
            job_id = enqueue(open_session(self.store, session), kind, arguments, Settings(idle_minutes=0))
            self.bodies[job_id] = body or (lambda _: None)
        return job_id

    def forever(self, work):
        while True:
            self.steps[work.job_id] += 1
            time.sleep(0.01)
            work.progress.update("working", self.steps[work.job_id])

    def job(self, job_id):
        return jobs.get_job(self.store, job_id)

    def reaches(self, job_id, state):
        wait_for(lambda: self.job(job_id).state == state, 20)

    def keeps_going(self, job_id):
        before = self.steps[job_id]
        wait_for(lambda: self.steps[job_id] > before + 10, 20)

    def waiting(self, job_id):
        return order.waiting_for(self.store, self.job(job_id), JOB_KINDS)

    @contextmanager
    def working(self):
        def serve():
            with Store(self.store.path) as store, lock(store, worker_name()):
                Worker(store, worker_name()).serve()

        worker = threading.Thread(target=serve, daemon=True)
        worker.start()
        try:
            yield
        finally:
            for job in reversed(jobs.active_jobs(self.store)):
                with suppress(InputError):
                    queue.cancel(self.store, job.id)
            worker.join(20)
        assert not worker.is_alive()


@pytest.fixture
def bench(session, monkeypatch, tmp_path):
    made = Bench(session.store)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(JobKind, "function", lambda _: lambda work, args: made.bodies[work.job_id](work) or {})
    monkeypatch.setattr(JobKind, "precheck_files", lambda *_: None)
    monkeypatch.setattr(queue.Launcher, "ensure", lambda _: None)
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0.05)
    monkeypatch.setattr(turns, "_HEAD_START_SECONDS", 0.1)
    return made


def test_an_endless_job_holds_up_no_other_session(bench, cli):
    first = bench.add("driving", "generate", bench.forever)
    with bench.working():
        bench.keeps_going(first)
        second = bench.add("retail", "generate", bench.forever)
        bench.reaches(bench.add("farming", "categorize"), State.DONE)
        bench.reaches(bench.add("farming", "warm"), State.DONE)
        for job_id in (second, first, second):
            bench.keeps_going(job_id)
        (listed,) = cli("jobs", "--session", "retail")["jobs"]
        assert listed["waiting"] == f"taking turns with job {first} (Generating in driving)"
        queue.cancel(bench.store, first)
        bench.reaches(first, State.CANCELLED)
        bench.keeps_going(second)
        assert bench.waiting(second) == ""


@pytest.mark.parametrize(
    ("long", "short"), [("captions-audit", "pope-score"), ("captions-audit", "categorize"), ("pope-ask", "pope-score")]
)
def test_a_short_job_passes_a_long_one_that_it_does_not_build_on(bench, long, short):
    first = bench.add("test", long, bench.forever)
    with bench.working():
        bench.keeps_going(first)
        bench.reaches(bench.add("test", short), State.DONE)
        bench.keeps_going(first)


@pytest.mark.parametrize(
    ("long", "name", "later", "arguments", "reason"),
    [
        ("scrape", "test", "categorize", {}, "comes first in this session"),
        ("scrape", "test", "pictures-draw", {}, "comes first in this session"),
        ("pope-ask", "other", "pope-score", {"answers": "answers.jsonl"}, "writes answers.jsonl"),
    ],
)
def test_a_job_waits_for_one_that_it_builds_on_and_says_so(bench, cli, long, name, later, arguments, reason):
    first, second = bench.add("test", long, bench.forever), bench.add(name, later, **arguments)
    with bench.working():
        bench.keeps_going(first)
        listed = cli("jobs", "--session", name)["jobs"][0]
        assert (listed["state"], listed["waiting"]) == (
            "queued",
            f"waiting for job {first} ({JOB_KINDS[long].title}), which {reason}",
        )
        queue.cancel(bench.store, first)
        bench.reaches(second, State.DONE)


def test_an_endless_job_lets_its_own_session_s_jobs_pass(bench):
    first = bench.add("test", "generate", lambda work: work.declare_endless() or bench.forever(work))
    with bench.working():
        bench.reaches(bench.add("test", "gaps"), State.DONE)
        bench.keeps_going(first)


def test_only_so_many_jobs_are_held_in_memory(bench, monkeypatch):
    monkeypatch.setattr(order, "MOST_AT_ONCE", 2)
    first, second, third = (bench.add(name, "generate", bench.forever) for name in "abc")
    with bench.working():
        bench.keeps_going(second)
        assert bench.waiting(third) == f"waiting for one of the jobs {first}, {second} to end"
        queue.cancel(bench.store, first)
        bench.keeps_going(third)


def test_in_the_middle_of_a_batch_only_quick_jobs_get_in(bench):
    batch_ends = threading.Event()

    def in_a_batch(work):
        with turn.unbroken():
            while not batch_ends.wait(0.01):
                bench.steps[work.job_id] += 1
                work.progress.tick()
        bench.forever(work)

    first = bench.add("driving", "generate", in_a_batch)
    with bench.working():
        bench.keeps_going(first)
        second = bench.add("retail", "categorize")
        bench.reaches(bench.add("retail", "warm"), State.DONE)
        for _ in range(3):
            bench.keeps_going(first)
        assert bench.job(second).active
        batch_ends.set()
        bench.reaches(second, State.DONE)


def test_a_budget_of_time_does_not_count_the_turns_of_others(monkeypatch):
    clock, spent = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def body(give_way):
        started = turn.own_time()
        clock[0] += 2
        give_way()
        spent.append(turn.own_time() - started)

    taking = turns.Turns()
    taking.add(1, body)
    taking.add(2, lambda _: clock.__setitem__(0, clock[0] + 60))
    while taking.job_ids:
        taking.step(taking.choose())
    assert (clock, spent) == ([62], [2])


def test_a_job_that_waits_for_a_download_lets_the_one_that_downloads_go_on(bench, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(downloads.NAMED_CORPORA, "coco", ("", ()))

    def downloading(work):
        with FileLock(cache_folder("coco") / "download.lock"):
            # A corpus of no files is whole once their checksums are written.
            (cache_folder("coco") / downloads._CHECKSUMS).touch()
            bench.forever(work)

    first = bench.add("driving", "scrape", downloading)
    with bench.working():
        bench.keeps_going(first)
        second = bench.add("retail", "scrape", lambda work: downloads.fetch("coco", work.progress))
        wait_for(lambda: bench.job(second).stage == "waiting for another download of coco", 20)
        queue.cancel(bench.store, first)
        bench.reaches(second, State.DONE)


def test_a_crash_counts_only_against_the_job_that_had_the_turn(bench):
    guilty, innocent = bench.add("driving", "generate"), bench.add("retail", "generate")
    for job_id in (guilty, innocent):
        jobs.update_job(bench.store, job_id, state=State.RUNNING, attempts=3)
    bench.store.set_preference(f"turn in {worker_name()}", str(guilty))
    with bench.working():
        bench.reaches(innocent, State.DONE)
    assert "died 3 times" in bench.job(guilty).error
