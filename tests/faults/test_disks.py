"""Disks that are really full or read-only, pipes that close, and files that others could read."""

import json
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import torch

from multimon_core.errors import ModelError, StorageError, explain
from multimon_core.jobs import queue
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from support.captioned import write_lines
from support.made_up import fill
from support.processes import MULTIMON, enqueue, wait_for, workers

# Runs where `disk` is a file system of 3 MB.
ON_A_SMALL_DISK = """
import json, os, subprocess, sys
from contextlib import suppress
from multimon_core.api import Multimon
from multimon_core.errors import explain
from multimon_tui.cli import run
from support.made_up import fill

def command(*words):
    run([*words, "--db", "disk/work.db", "--json"])

subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "none", "disk"], check=True)
with Multimon(db="disk/work.db") as opened:
    ids, kept = fill(opened.session, 200), 0
    opened.export("disk/set.csv", everything=True)
    before = open("disk/set.csv").read()
    with suppress(OSError), open("disk/ballast", "wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))
    try:
        for case in ids:
            kept += opened.label("keep", [case])["labelled"]
    except Exception as error:
        print(json.dumps({"error": str(explain(error)), "kept": kept}))
    command("pope", "score", "q.jsonl", "a.jsonl")
    command("export", "disk/set.csv", "--all")
    command("export", "elsewhere.jsonl", "--all")
    os.remove("disk/ballast")
    command("pope", "score", "q.jsonl", "a.jsonl")
    state = {"kept": len(opened.pairs("label:keep")), "integrity": opened.store.value("PRAGMA integrity_check")}
print(json.dumps(state | {"old export": open("disk/set.csv").read() == before}))
subprocess.run(["mount", "-o", "remount,ro", "disk"], check=True)
command("pairs")
run(["export", "disk/new.csv", "--db", "other.db", "--json"])
"""


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture
def questions(tmp_path):
    question = {"text": "Is there a bus in the image?", "label": "yes"}
    rows = [{"question_id": n, "image": f"{n}.jpg", **question} for n in range(300)]
    answers = [{"question_id": n, "answer": "no"} for n in range(300)]
    return write_lines(tmp_path / "q.jsonl", rows), write_lines(tmp_path / "a.jsonl", answers)


def test_a_full_disk_and_then_a_read_only_one(tmp_path, questions):
    (tmp_path / "disk").mkdir()
    if subprocess.run("unshare -rm mount -t tmpfs none disk", shell=True, cwd=tmp_path).returncode:
        pytest.skip("this machine lets no process mount a file system of its own")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = ["unshare", "-rm", sys.executable, "-c", ON_A_SMALL_DISK]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    label, job, export, rescue, again, state, opening, writing = map(json.loads, ran.stdout.splitlines())
    for failure in (label, job, export):
        assert "disk is full" in failure["error"]
    assert (job["status"], export["status"], rescue["written"], again["accuracy"]) == (3, 3, 200, 0)
    assert state == {"kept": label["kept"], "integrity": "ok", "old export": True}
    for failure in (opening, writing):
        assert "is read-only" in failure["error"] and failure["status"] == 3


def test_a_truncated_database_is_named_as_damaged_and_left_alone(db, cli):
    with Store(db) as store:
        fill(open_session(store), 500)
    db.write_bytes(cut := db.read_bytes()[: db.stat().st_size // 2])
    assert "is damaged" in cli("pairs", status=3)["error"]
    assert db.read_bytes() == cut


def test_a_locked_database_says_so(db, session):
    with closing(sqlite3.connect(db, timeout=0)) as other, session.change(), pytest.raises(sqlite3.Error) as caught:
        other.execute("BEGIN IMMEDIATE")
    assert isinstance(explain(caught.value), StorageError) and "locked" in str(explain(caught.value))


def test_running_out_of_memory_outside_a_batch_is_no_unexpected_error():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert isinstance(explain(caught.value), ModelError) and "Out of memory" in str(explain(caught.value))


def test_bytes_that_are_not_utf_8_in_an_argument(cli, session):
    (case,) = fill(session, 1)
    assert "not UTF-8" in cli("note", case, os.fsdecode(b"caf\xe9"), status=2)["error"]


def test_a_job_finishes_though_nobody_reads_its_output(db, session, tmp_path):
    rows = [{"id": name, "answer": "A", "response": "A"} for name in "xy"]
    outputs, key = write_lines(tmp_path / "outputs.jsonl", rows[:1]), write_lines(tmp_path / "key.jsonl", rows)
    reading, writing = os.pipe()
    os.close(reading)
    # The missing output earns a note while the job runs.
    command = [MULTIMON, "mmmu", "score", outputs, "--answers", key, "--db", db]
    status = subprocess.run(command, stdout=writing, stderr=writing).returncode
    os.close(writing)
    assert (status, [job.state for job in jobs.session_jobs(session)]) == (141, [jobs.State.DONE])


def test_a_terminal_that_cannot_show_a_text_gets_question_marks(db, session):
    fill(session, 1)
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    ran = subprocess.run([MULTIMON, "pairs", "--db", db], env=environment, capture_output=True, check=True)
    assert b"goes up ? Bus 0" in ran.stdout


def test_what_multimon_keeps_is_private_and_the_users_own_folders_are_left_alone(cli, corpus, db, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(db.parent / "cache"))
    (cache := db.parent / "cache/multimon").mkdir(parents=True)
    db.touch()
    for path, wide in ((db, 0o644), (cache, 0o755), (db.parent, 0o755)):
        path.chmod(wide)
    with Store(db) as store:
        fill(open_session(store), 1)
        cli("corpus", corpus)
        assert {mode(file) for file in db.parent.glob("test.db*") if file.is_file()} == {0o600}
        assert (mode(cache), mode(store.lock_path("worker").parent), mode(db.parent)) == (0o700, 0o700, 0o755)
    (export := db.with_name("set.csv")).touch(mode=0o600)
    cli("export", export, "--all")
    assert mode(export) == 0o600


def test_a_worker_leaves_a_database_that_a_newer_release_has_changed(session, db, questions):
    arguments = dict(zip(("questions", "answers"), questions, strict=True))
    job_id = enqueue(session, "pope-score", arguments, Settings())
    queue.Launcher(session.store).ensure()
    wait_for(lambda: jobs.get_job(session.store, job_id).state == jobs.State.DONE)
    assert workers(db)
    session.store.execute("CREATE TABLE of_the_future (id)")
    wait_for(lambda: not workers(db), 20)
