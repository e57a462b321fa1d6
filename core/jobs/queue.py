"""Asking the worker for work, and changing one's mind. Light enough for the interface to import."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.jobs.keys import key_tags
from multimon_core.jobs.kinds import GENERATING, QUICK
from multimon_core.jobs.liveness import WORKER, is_held
from multimon_core.pairs.steering import Steering, remember_text
from multimon_core.readers.downloads import is_named
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Session

# Each holds a path, or a list of them.
_PATH_ARGUMENTS = (
    "answers", "embeddings", "generated", "images", "objects", "out", "outputs", "paraphrases", "pool", "questions",
    "reference", "reference_embeddings", "references", "set_embeddings", "synonyms", "table", "train_embeddings",
    "vectors",
)  # fmt: skip
# These may also name a corpus to download.
_CORPUS_ARGUMENTS = ("corpus", "benchmark", "train")
_STARTS_TO_GIVE_UP = 3


def create_job(session: Session, kind: str, arguments: dict[str, Any], settings: Settings, **columns: Any) -> int:
    with session.store.write():
        if kind == "learn":
            # One lesson covers every label before it.
            session.store.execute(
                "DELETE FROM jobs WHERE state = ? AND kind = ? AND +session_id = ?", [jobs.QUEUED, kind, session.id]
            )
        columns = {"checkpoint": {"keys": key_tags()}} | columns
        return jobs.add_job(session, kind, _portable(arguments), asdict(settings), quick=kind in QUICK, **columns)


def is_under_way(session: Session, kind: str, arguments: dict[str, Any]) -> bool:
    """After a dropped link, the same command line should rejoin its job rather than queue it again."""
    mark_interrupted(session.store)
    active = (job for job in jobs.session_jobs(session, 50) if job.state in jobs.ACTIVE)
    return any((job.kind, job.arguments) == (kind, _portable(arguments)) for job in active)


def _portable(arguments: dict[str, Any]) -> dict[str, Any]:
    """As JSON holds them, and with absolute paths, since the job may be run or resumed from another folder."""
    paths = arguments.keys() & {*_PATH_ARGUMENTS, *_CORPUS_ARGUMENTS}
    return json.loads(json.dumps(arguments | {n: _absolute(arguments[n], n in _CORPUS_ARGUMENTS) for n in paths}))


def _absolute(given: Any, may_be_named: bool) -> Any:
    if isinstance(given, list | tuple):
        return [_absolute(path, may_be_named) for path in given]
    if not given or (may_be_named and is_named(str(given))):
        return given
    return os.path.abspath(os.path.expanduser(given))


def find_job(store: Store, job_id: int) -> Job:
    mark_interrupted(store)
    job = jobs.get_job(store, job_id)
    if job is None:
        raise InputError(f"There is no job {job_id}. `multimon jobs` lists them.")
    return job


def cancel(store: Store, job_id: int) -> None:
    """A running job stops at its next step, and keeps what it has stored."""
    with store.write():
        job = find_job(store, job_id)
        if job.state not in jobs.ACTIVE:
            raise InputError(f"Job {job_id} is {job.state}, so there is nothing to cancel.")
        running = job.state == jobs.RUNNING and is_held(store, job.runner or WORKER)
        jobs.update_job(store, job_id, **({"cancel": True} if running else {"state": jobs.CANCELLED}))


def requeue(store: Store, job_id: int, **columns: Any) -> None:
    """The job carries on from its last step."""
    with store.write():
        job = find_job(store, job_id)
        if job.state in (*jobs.ACTIVE, jobs.DONE):
            raise InputError(
                f"Job {job_id} is {job.state}. Only a cancelled, failed or interrupted job can be resumed."
            )
        fresh = {
            "state": jobs.QUEUED,
            "runner": None,
            "cancel": False,
            "attempts": 0,
            "error": None,
            "finished_at": None,
            "checkpoint": job.checkpoint | {"keys": key_tags()},
        }
        jobs.update_job(store, job_id, **fresh | columns)


def carry_on(store: Store, job_id: int) -> None:
    """Take back a cancel that has not been seen yet, or resume."""
    with store.write():
        if find_job(store, job_id).state in jobs.ACTIVE:
            jobs.update_job(store, job_id, cancel=False)
        else:
            requeue(store, job_id)


def generation(session: Session) -> Job | None:
    """The session's generating job that is under way or, failing that, its latest."""
    found = [job for job in jobs.session_jobs(session, 50) if job.kind in GENERATING]
    return next((job for job in reversed(found) if job.state in jobs.ACTIVE), found[0] if found else None)


def steering_of(job: Job) -> Steering:
    first = {
        "text": job.arguments.get("steer", ""),
        "avoid": job.arguments.get("avoid", ""),
        "stray": job.arguments.get("stray", 0.5),
    }
    return Steering(**first | job.controls)


def steer(session: Session, job: Job, steering: Steering) -> None:
    """The job reads this before its next batch."""
    with session.change():
        jobs.update_job(session.store, job.id, controls=asdict(steering))
        remember_text(session, steering.text)


def mark_interrupted(store: Store) -> None:
    """A foreground command that was killed leaves its job running. Only the worker's jobs resume by themselves."""
    for job in jobs.select_jobs(store, "state = ? AND runner != ?", jobs.RUNNING, WORKER):
        if not is_held(store, job.runner or WORKER):
            store.execute(
                "UPDATE jobs SET state = ? WHERE id = ? AND state = ?", [jobs.INTERRUPTED, job.id, jobs.RUNNING]
            )
            store.lock_path(job.runner or WORKER).unlink(missing_ok=True)


def waiting_for_worker(store: Store) -> list[Job]:
    """Oldest first."""
    return jobs.select_jobs(
        store, "state IN (?, ?) AND coalesce(runner, ?) = ? ORDER BY id", *jobs.ACTIVE, WORKER, WORKER
    )


def _last_line(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "it could not even write its log, so the disk may be full."


class Launcher:
    """Starts a worker whenever there is work and no live one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._process: subprocess.Popen[bytes] | None = None
        self._failed_starts = 0

    def ensure(self) -> None:
        store = self._store
        if self._process and self._process.poll() is None:
            return
        if self._process:
            # A signal is a crash in a job, which the next worker counts. An error status is the worker's own fault.
            self._failed_starts = self._failed_starts + 1 if self._process.returncode > 0 else 0
            self._process = None
        if not (waiting := waiting_for_worker(store)) or is_held(store, WORKER):
            return
        log = store.lock_path(WORKER).with_suffix(".log")
        if self._failed_starts >= _STARTS_TO_GIVE_UP:
            self._failed_starts = 0
            for job in waiting:
                error = f"The worker cannot run: {_last_line(log)}\nIts log is {log}."
                jobs.update_job(store, job.id, state=jobs.FAILED, error=error, finished_at=time.time())
            return
        with log.open("ab") as stream:
            # -P keeps the user's own files from shadowing our imports; a new session survives a dropped link.
            command = [sys.executable, "-P", "-m", "multimon_core.jobs.worker", str(store.path)]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, start_new_session=True
            )
