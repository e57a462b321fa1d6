import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from multimon_core.compute import process_pool
from multimon_core.compute.process_pool import InParts, in_parts
from multimon_core.errors import Cancelled
from multimon_core.progress import Progress
from support.parts import chatter, fail_in_a_helper, meet
from support.processes import wait_for

NUMBERS = list(range(20))


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(process_pool, "usable_cores", lambda: 3)
    monkeypatch.setattr(process_pool, "_POOL", process_pool._Pool())
    monkeypatch.setattr(process_pool, "_IDLE_SECONDS", 2)
    monkeypatch.setattr(process_pool, "_PATIENCE_SECONDS", 120)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_core_works_and_the_results_keep_their_order(tmp_path):
    items, processes = zip(*in_parts(partial(meet, tmp_path, 3), NUMBERS, 3), strict=True)
    assert list(items) == NUMBERS
    assert len(set(processes)) == 3 and os.getpid() in processes
    wait_for(lambda: not any(thread.is_alive() for thread in process_pool._POOL._threads))
    assert not set(processes) & {child.pid for child in psutil.Process().children()}


def test_little_work_or_one_core_starts_no_helper(monkeypatch):
    assert InParts(sum, NUMBERS, 5).results() == [10, 35, 60, 85]
    assert InParts(sum, [], 5).results() == []
    monkeypatch.setattr(process_pool, "usable_cores", lambda: 1)
    assert InParts(sum, NUMBERS, 1).results() == NUMBERS
    assert not process_pool._POOL._threads


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux can hold a process to its cores")
def test_the_cores_are_those_that_the_process_may_use():
    script = f"""import os, {process_pool.__name__} as pool
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(pool.usable_cores())"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"1\n"


@pytest.mark.parametrize("how", ["dies", "raises", "stalls"])
def test_a_helper_that_fails_costs_only_time(tmp_path, monkeypatch, how):
    monkeypatch.setattr(process_pool, "_PATIENCE_SECONDS", 0.2)
    before = set(psutil.Process().children())
    assert in_parts(partial(fail_in_a_helper, tmp_path, os.getpid(), how), NUMBERS, 2) == NUMBERS
    for stalled in set(psutil.Process().children()) - before if how == "stalls" else ():
        if (tmp_path / str(stalled.pid)).exists():
            stalled.kill()


def test_the_work_is_done_where_no_process_can_be_started(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    assert InParts(sum, NUMBERS, 1).results() == NUMBERS


def test_a_task_s_own_error_reaches_the_caller():
    with pytest.raises(TypeError, match="unsupported operand"):
        InParts(sum, ["a word", *NUMBERS], 1).results()


def test_what_a_task_prints_is_not_taken_for_its_answer(tmp_path):
    assert len({process for _, process in in_parts(partial(chatter, tmp_path), NUMBERS, 2)}) > 1


def test_a_cancel_drops_the_waiting_parts_and_the_work_can_be_taken_up_again(tmp_path, monkeypatch):
    class Cancelling(Progress):
        def tick(self):
            raise Cancelled

    monkeypatch.setattr(process_pool, "usable_cores", lambda: 1)
    work = InParts(sum, NUMBERS, 1)
    with pytest.raises(Cancelled):
        work.results(Cancelling())
    assert all(part.cancelled() for part in work._parts)
    assert work.results() == NUMBERS


@pytest.mark.parametrize("is_killed", [True, False])
def test_no_helper_outlives_its_process_or_runs_its_script_again(tmp_path, is_killed):
    script, met = tmp_path / "script.py", tmp_path / "met"
    met.mkdir()
    script.write_text(f"""import functools, sys
sys.path.append({str(Path(__file__).parent)!r})
import {process_pool.__name__} as pool
from support.parts import meet
print("once", file=open({str(tmp_path / "runs")!r}, "a"), flush=True)
pool.usable_cores, pool._IDLE_SECONDS = lambda: 3, 1000
pool.in_parts(functools.partial(meet, {str(met)!r}, 3), range(9), 1)
print(flush=True)
input()""")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, script], **pipes) as process:
        process.stdout.readline()
        helpers = psutil.Process(process.pid).children()
        if is_killed:
            process.kill()
        assert process.communicate(b"\n")[1] == b""
    assert len(helpers) == 2
    wait_for(lambda: all(map(has_ended, helpers)))
    assert (tmp_path / "runs").read_text() == "once\n"
