"""Noticing when a session's jobs end or have something to say."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any

from multimon_core.jobs import queue
from multimon_core.store import jobs
from multimon_core.store.sessions import Session
from multimon_tui.widgets.status_line import StatusLine

Then = Callable[[Any], object]
_NOTE_SECONDS = 10


class JobWatch:
    def __init__(self, session: Session, status: StatusLine) -> None:
        self._session, self._status = session, status
        self._watched: dict[int, Then | None] = {job.id: None for job in jobs.session_jobs(session, 20) if job.active}
        self._notes: dict[int, str] = {}

    @property
    def waiting(self) -> bool:
        return bool(self._watched)

    def watch(self, job_id: int, then: Then | None) -> None:
        self._watched[job_id] = then

    async def poll(self) -> None:
        store = self._session.store
        for active in queue.under_way(self._session):
            self._watched.setdefault(active.id, None)
        for job_id in list(self._watched):
            job = jobs.get_job(store, job_id)
            if (note := jobs.last_note(store, job_id)) and note != self._notes.get(job_id):
                self._notes[job_id] = note
                self._status.add_note(note, _NOTE_SECONDS)
            if job and job.active:
                continue
            then = self._watched.pop(job_id)
            if job and job.error:
                self._status.fail(job.error)
            elif job and job.state == jobs.State.DONE:
                await self._report_done(job, then)

    async def _report_done(self, job: jobs.Job, then: Then | None) -> None:
        """Its result ends an error from before it was asked for. A later one may not have been read yet."""
        status = self._status
        later_error = status.error if status.failed_at > job.created_at else ""
        if not later_error and not job.quick:
            status.fail("")
        if then and isawaitable(outcome := then(job.result or {})):
            await outcome
        status.error = status.error or later_error
