"""Asking the worker for work, and changing one's mind. Light enough for the interface to import."""

import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from multimon_core.config.environment import WORKER, worker_name
from multimon_core.errors import InputError
from multimon_core.jobs import rejoining
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.inputs import has_other_contents, paths_read
from multimon_core.jobs.kinds import Args, JobKind, JobKinds, Pace, find_kind
from multimon_core.jobs.outputs import check_outputs
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session

_STARTS_TO_GIVE_UP = 3
# A job that was queued this lately may have a worker that is still starting.
_STARTING_SECONDS = 20


def create_job(session: Session, kind: JobKind[Args, Any], args: Args, settings: Settings, **columns: Any) -> int:
    """Every argument is stored, so that a later release's defaults change no job that is resumed."""
    check_outputs_of(session, args, settings)
    if "runner" not in columns:
        kind.precheck_files(args)
    usual = {"quick": kind.pace is not Pace.LONG, "checkpoint": {rejoining.ENVIRONMENT: rejoining.shell_settings()}}
    with session.store.write():
        if kind.pace is Pace.UPKEEP:
            jobs.drop_queued(session, kind.name)
        return jobs.add_job(session, kind.name, asdict(args.portable()), asdict(settings), **usual | columns)


def check_outputs_of(session: Session, args: Arguments, settings: Settings) -> None:
    if outputs := args.targets():
        # A command that was killed has no claim on its output.
        mark_interrupted(session.store)
        check_outputs(session, outputs, paths_read(args, settings))


def under_way(session: Session) -> list[Job]:
    """Oldest first, with the quick ones."""
    mark_interrupted(session.store)
    return [job for job in jobs.active_jobs(session.store) if job.session_id == session.id]


def create_or_rejoin(session: Session, kind: JobKind[Args, Any], args: Args, settings: Settings) -> int:
    """After a dropped link, the same request should rejoin its job rather than queue it again.

    A job that cannot take on these settings, or whose files have changed, makes way for a new one.
    """
    args = args.portable()
    for job in under_way(session):
        is_same = job.kind == kind.name and not job.cancel and kind.arguments.from_keywords(job.arguments) == args
        if is_same and rejoin(session.store, job, kind, settings):
            return job.id
    return create_job(session, kind, args, settings)


def rejoin(store: Store, job: Job, kind: JobKind[Any, Any], settings: Settings) -> bool:
    """Have a job go on with these settings. If it cannot, it is left stopped and the answer is False."""
    changes = rejoining.differences(job, kind, settings)
    # Another shell's process lacks this one's keys for the new settings.
    is_out_of_reach = bool(changes) and job.active and job.runner != worker_name()
    has_changed = has_other_contents(job, kind.arguments.from_keywords(job.arguments), settings)
    can_go_on = not (changes.keys() - rejoining.CHANGEABLE or is_out_of_reach or has_changed)
    with store.write():
        job = find_job(store, job.id)
        if job.state == State.DONE:
            return False
        if can_go_on:
            rejoining.take_on(store, job, kind, settings)
            if job.active:
                jobs.update_job(store, job.id, cancel=False)
            else:
                requeue(store, job.id)
        elif job.active:
            jobs.log(store, job.id, "Stopped, since it was asked for with other settings or files.", notable=True)
            cancel(store, job.id)
    return can_go_on


def hand_language_model(session: Session, kinds: JobKinds, flags: Mapping[str, Any]) -> None:
    """Opening the app with another language model takes the worker's jobs off the old one."""
    for job in under_way(session):
        if is_for_a_worker(job) and not job.cancel and (kind := kinds.get(job.kind)) and "llm" in kind.settings:
            asked, stored = rejoining.asked_for(job, kind, flags), Settings(**job.settings)
            if (settings := replace(stored, llm=asked.llm, llm_url=asked.llm_url)) != stored:
                rejoin(session.store, job, kind, settings)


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
        if job.state == State.RUNNING and is_held(store, job.runner):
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


def resume(store: Store, job_id: int, kinds: JobKinds, flags: Mapping[str, Any], **columns: Any) -> None:
    """Requeue a job with the settings that these flags and this shell ask for, or refuse to."""
    job = find_job(store, job_id)
    kind = find_kind(kinds, job.kind)
    with store.write():
        requeue(store, job_id, **columns)
        rejoining.take_on(store, job, kind, rejoining.asked_for(job, kind, flags))


def mark_interrupted(store: Store) -> None:
    """A foreground command that was killed leaves its job running. Only a worker's jobs resume by themselves."""
    for job in jobs.active_jobs(store):
        if not is_for_a_worker(job) and not is_held(store, job.runner):
            jobs.interrupt(store, job.id)
            store.lock_path(job.runner).unlink(missing_ok=True)
        elif job.quick and is_stranded(store, job):
            # No list shows a quick job, so nobody could cancel or resume it.
            jobs.update_job(store, job.id, state=State.CANCELLED, finished_at=time.time())


def is_for_a_worker(job: Job) -> bool:
    """As opposed to a command's own job."""
    return job.runner.startswith(WORKER)


def lock(store: Store, name: str) -> FileLock:
    """A runner holds it for as long as it is alive. The system frees it however the process ends."""
    return FileLock(store.lock_path(name), mode=0o600)


def is_held(store: Store, name: str) -> bool:
    try:
        with lock(store, name).acquire(blocking=False):
            return False
    except Timeout:
        return True


def waiting_for_worker(store: Store, name: str | None = None) -> list[Job]:
    """The jobs of the named worker, or of all. Oldest first."""
    return [job for job in jobs.active_jobs(store) if is_for_a_worker(job) and name in (None, job.runner)]


def is_stranded(store: Store, job: Job) -> bool:
    """Whether an active job's worker is gone, and this process lacks the keys, servers or GPUs to start it again."""
    if not is_for_a_worker(job) or job.runner == worker_name() or is_held(store, job.runner):
        return False
    return job.state == State.RUNNING or time.time() - job.created_at > _STARTING_SECONDS


def worker_command(database: Path) -> list[str]:
    # -P keeps the user's own files from shadowing our imports.
    return [sys.executable, "-P", "-m", "multimon_core.jobs.worker", str(database)]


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
