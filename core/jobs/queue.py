"""Asking the worker for work, and changing one's mind. Light enough for the interface to import."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from multimon_core.errors import InputError
from multimon_core.jobs.environment import WORKER, is_for_a_worker, may_adopt, names_no_worker, worker_name
from multimon_core.jobs.kinds import Args, JobKind, Pace
from multimon_core.jobs.liveness import is_held
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session

_STARTS_TO_GIVE_UP = 3
_WORKER_MODULE = "multimon_core.jobs.worker"
# A job that was queued this lately may have a worker that is still starting.
_STARTING_SECONDS = 20


def create_job(session: Session, kind: JobKind[Args, Any], args: Args, settings: Settings, **columns: Any) -> int:
    """Every argument is stored, so that a later release's defaults change no job that is resumed."""
    args.check_targets(session.store.path)
    if "runner" not in columns:
        kind.look_at_files(args)
        _end_worker_of_first_release(session.store)
    columns = {"runner": worker_name(), "quick": kind.pace is not Pace.LONG} | columns
    with session.store.write():
        if kind.pace is Pace.UPKEEP:
            jobs.drop_queued(session, kind.name)
        return jobs.add_job(session, kind.name, asdict(args.portable()), asdict(settings), **columns)


def under_way(session: Session) -> list[Job]:
    """Oldest first, with the quick ones."""
    mark_interrupted(session.store)
    return [job for job in jobs.active_jobs(session.store) if job.session_id == session.id]


def create_or_rejoin(session: Session, kind: JobKind[Args, Any], args: Args, settings: Settings) -> int:
    """After a dropped link, the same request should rejoin its job rather than queue it again."""
    for job in under_way(session):
        if job.kind == kind.name and kind.arguments.from_keywords(job.arguments) == args.portable():
            return job.id
    return create_job(session, kind, args, settings)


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
        if not job.active:
            raise InputError(f"Job {job_id} is {job.state}, so there is nothing to cancel.")
        if job.state == State.RUNNING and is_held(store, job.runner or WORKER):
            jobs.update_job(store, job_id, cancel=True)
        else:
            jobs.update_job(store, job_id, state=State.CANCELLED)


def requeue(store: Store, job_id: int, **columns: Any) -> None:
    """The job carries on from its last step, with this shell's keys, servers and GPUs."""
    with store.write():
        job = find_job(store, job_id)
        if job.state == State.DONE or (job.active and not is_stranded(store, job)):
            raise InputError(
                f"Job {job_id} is {job.state}. Only a cancelled, failed or interrupted job can be resumed."
            )
        fresh = {
            "state": State.QUEUED,
            "runner": worker_name(),
            "cancel": False,
            "attempts": 0,
            "error": None,
            "finished_at": None,
        }
        jobs.update_job(store, job_id, **fresh | columns)


def carry_on(store: Store, job_id: int) -> None:
    """Take back a cancel that has not been seen yet, or resume."""
    with store.write():
        if find_job(store, job_id).active:
            jobs.update_job(store, job_id, cancel=False)
        else:
            requeue(store, job_id)


def mark_interrupted(store: Store) -> None:
    """A foreground command that was killed leaves its job running. Only a worker's jobs resume by themselves."""
    for job in jobs.active_jobs(store):
        if job.runner and not is_for_a_worker(job) and not is_held(store, job.runner):
            jobs.interrupt(store, job.id)
            store.lock_path(job.runner).unlink(missing_ok=True)
        elif job.quick and is_stranded(store, job):
            # No list shows a quick job, so nobody could cancel or resume it.
            jobs.update_job(store, job.id, state=State.CANCELLED, finished_at=time.time())


def waiting_for_worker(store: Store, name: str | None = None) -> list[Job]:
    """The jobs of the named worker, or of all. Oldest first."""
    return [job for job in jobs.active_jobs(store) if is_for_a_worker(job) and name in (None, job.runner)]


def is_stranded(store: Store, job: Job) -> bool:
    """Whether an active job's worker is gone, and this process lacks the keys, servers or GPUs to start it again."""
    if not is_for_a_worker(job) or job.runner == worker_name() or is_held(store, job.runner or WORKER):
        return False
    if names_no_worker(job):
        return not may_adopt(job)
    return job.state == State.RUNNING or time.time() - job.created_at > _STARTING_SECONDS


def worker_command(database: Path) -> list[str]:
    # -P keeps the user's own files from shadowing our imports.
    return [sys.executable, "-P", "-m", _WORKER_MODULE, str(database)]


def _end_worker_of_first_release(store: Store) -> None:
    """Release 0.1's worker would take any shell's job, and cannot tell in the middle of one that it is out of date."""
    if store.lock_path(WORKER).exists() and is_held(store, WORKER):
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(store.lock_path(WORKER).with_suffix(".pid").read_text()))
            if process.cmdline()[-2:] == [_WORKER_MODULE, str(store.path)]:
                process.terminate()
                process.wait(timeout=2)


def _adopt_jobs_of_first_release(store: Store) -> None:
    for job in waiting_for_worker(store):
        if names_no_worker(job) and may_adopt(job) and not is_held(store, WORKER):
            jobs.update_job(store, job.id, runner=worker_name())


def _last_line(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "it could not even write its log, so the disk may be full."


class Launcher:
    """Starts this shell's worker whenever it has work and is not alive."""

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
        _end_worker_of_first_release(store)
        _adopt_jobs_of_first_release(store)
        name = worker_name()
        if not (waiting := waiting_for_worker(store, name)) or is_held(store, name):
            return
        log = store.lock_path(name).with_suffix(".log")
        if self._failed_starts >= _STARTS_TO_GIVE_UP:
            self._failed_starts = 0
            for job in waiting:
                error = f"The worker cannot run: {_last_line(log)}\nIts log is {log}."
                jobs.update_job(store, job.id, state=State.FAILED, error=error, finished_at=time.time())
            return
        with log.open("ab") as stream:
            # A new session survives a dropped link.
            self._process = subprocess.Popen(
                worker_command(store.path),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
