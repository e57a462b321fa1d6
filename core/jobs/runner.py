"""Running one job to its end, in the worker or in the foreground."""

import os
import time
import uuid
from collections.abc import Callable
from typing import Any

from multimon_core.errors import Cancelled, explain
from multimon_core.jobs import queue
from multimon_core.jobs.kinds import SHAPING, defaults_of, function_for
from multimon_core.jobs.liveness import lock
from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.progress import SILENT, Progress
from multimon_core.settings import Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Session
from multimon_core.text.strings import storable

_TICK_SECONDS = 0.05
_SAVE_SECONDS = 0.5


class _JobProgress(Progress):
    """Stores progress in the job's row, watches for a cancel, and lets other work in."""

    def __init__(self, store: Store, job_id: int, display: Progress, give_way: Callable[[], None] | None) -> None:
        self._store, self._job_id, self._display, self._give_way = store, job_id, display, give_way
        self._stage = ""
        # For each stage, when it was first seen and how far it was then.
        self._starts: dict[str, tuple[float, int]] = {}
        self._saved = self._ticked = 0.0

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        now = time.monotonic()
        self._display.update(stage, done, total)
        if stage not in self._starts:
            jobs.log(self._store, self._job_id, stage)
        if stage not in self._starts or done <= self._starts[stage][1]:
            self._starts[stage] = now, done
        if stage != self._stage or now - self._saved > _SAVE_SECONDS or done == total:
            started, first = self._starts[stage]
            left = (now - started) / (done - first) * (total - done) if first < done <= total else None
            jobs.update_job(self._store, self._job_id, stage=stage, done=done, total=total, seconds_left=left)
            self._stage, self._saved = stage, now
        self.tick()

    def tick(self) -> None:
        if time.monotonic() - self._ticked < _TICK_SECONDS:
            return
        # A job whose row is gone has had its session deleted.
        if self._store.value("SELECT cancel FROM jobs WHERE id = ?", [self._job_id]) != 0:
            raise Cancelled
        self._display.tick()
        if self._give_way:
            self._give_way()
        self._ticked = time.monotonic()

    def note(self, message: str) -> None:
        jobs.log(self._store, self._job_id, storable(message), notable=True)
        self._display.note(message)


def execute(
    store: Store,
    job: Job,
    model_cache: ModelCache,
    display: Progress = SILENT,
    give_way: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Do a job that is marked as running, and record how it ended. Raises `Cancelled` or a `MultimonError`."""
    session = Session(store, job.session_id)

    def finish(state: str, **columns: Any) -> None:
        with store.write():
            jobs.update_job(store, job.id, state=state, finished_at=time.time(), seconds_left=None, **columns)
            jobs.log(store, job.id, columns.get("error") or state)

    try:
        progress = _JobProgress(store, job.id, display, give_way)
        progress.update("starting")
        revision = session.revision
        try:
            result = function_for(job.kind)(
                Work(session, Settings(**job.settings), model_cache, progress, job.id), **job.arguments
            )
        finally:
            if job.kind in SHAPING and session.revision not in (revision, None):
                session.record(
                    "step", command=job.kind, arguments=defaults_of(job.kind) | job.arguments, settings=job.settings
                )
    except (Cancelled, KeyboardInterrupt):
        finish(jobs.CANCELLED)
        raise
    except Exception as error:
        explained = explain(error)
        finish(jobs.FAILED, error=storable(str(explained)))
        if explained is error or os.environ.get("MULTIMON_DEBUG"):
            raise
        raise explained from error
    # A long job's pairs are in the store already.
    finish(
        jobs.DONE, result=result if job.quick else {name: value for name, value in result.items() if name != "pairs"}
    )
    return result


def run_here(
    session: Session,
    kind: str,
    arguments: dict[str, Any],
    settings: Settings,
    model_cache: ModelCache,
    display: Progress,
) -> dict[str, Any]:
    """Do a new job in this process. It still has a row, so it can be watched, steered, cancelled and resumed."""
    return _in_foreground(
        session.store,
        lambda **claim: queue.create_job(session, kind, arguments, settings, **claim),
        model_cache,
        display,
    )


def resume_here(store: Store, job_id: int, model_cache: ModelCache, display: Progress) -> dict[str, Any]:
    def claim_job(**claim: Any) -> int:
        queue.requeue(store, job_id, **claim)
        return job_id

    return _in_foreground(store, claim_job, model_cache, display)


def _in_foreground(
    store: Store, claim_job: Callable[..., int], model_cache: ModelCache, display: Progress
) -> dict[str, Any]:
    name = f"command-{uuid.uuid4().hex}"
    try:
        with lock(store, name):
            job = jobs.get_job(store, claim_job(state=jobs.RUNNING, runner=name))
            assert job is not None
            return execute(store, job, model_cache, display)
    finally:
        store.lock_path(name).unlink(missing_ok=True)
