"""One place for progress, messages and errors, and the watch on jobs that feeds it.

An error hides nothing, and stays until something replaces it.
"""

import time
from collections.abc import Callable, Sequence
from inspect import isawaitable
from typing import Any

from rich.text import Text

from multimon_core.jobs import queue
from multimon_core.jobs.kinds import title_of
from multimon_core.jobs.order import waiting_for
from multimon_core.jobs.queue import is_stranded
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.tools import JOB_KINDS
from multimon_tui.figures import duration, joined
from multimon_tui.widgets.pane import QuietText

_MESSAGE_SECONDS = 4
_BAR = 10
Then = Callable[[Any], object]
_NOTE_SECONDS = 10


def job_title(job: Job) -> str:
    return title_of(JOB_KINDS, job.kind)


def job_progress(store: Store, job: Job) -> str:
    waiting = waiting_for(store, job, JOB_KINDS)
    if waiting and (job.state == State.QUEUED or not job.stage or is_stranded(store, job)):
        return f"{job_title(job)}: {waiting}"
    if job.cancel:
        return f"{job_title(job)}: stopping"
    return joined(_step(job), waiting)


def _step(job: Job) -> str:
    if not job.total:
        return f"{job.stage} {job.done:,}" if job.done else f"{job.stage}…"
    filled = _BAR * min(job.done, job.total) // job.total
    left = f" · {duration(job.seconds_left)} left" if job.seconds_left else ""
    return f"{job.stage} {'▓' * filled}{'░' * (_BAR - filled)} {job.done:,}/{job.total:,}{left}"


def _other_jobs(store: Store, others: Sequence[Job]) -> str:
    if not others:
        return ""
    first, *rest = others
    title = job_title(first)
    line = f"{title}: {job_progress(store, first).removeprefix(f'{title}: ')}"
    return joined(line, f"also {', '.join(map(job_title, rest))} (J)" if rest else "")


class StatusLine(QuietText):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.error, self.failed_at = "", 0.0
        self._message, self._message_until = "", 0.0
        self._job_line, self._working, self._ended_at = "", False, 0.0
        self._queue_line = ""

    def fail(self, error: str) -> None:
        if error:
            self._message, self.failed_at = "", time.time()
        self.error = error
        self.draw()

    def say(self, message: str, seconds: float = _MESSAGE_SECONDS) -> None:
        """The outcome of something that the analyst did, which ends the error before it."""
        self.error = ""
        self.add_note(message, seconds)

    def add_note(self, message: str, seconds: float) -> None:
        """From work in the background. It stands beside an error, which may not have been read yet."""
        self._message, self._message_until = message, time.monotonic() + seconds
        self.draw()

    def follow(self, store: Store, job: Job | None, note: str, others: Sequence[Job] = ()) -> None:
        """`others` are the session's other jobs that have not ended, in the order in which they are to be named."""
        self._working = job is not None and job.active
        self._ended_at = (job.finished_at or 0) if job and job.state == State.DONE else 0
        self._queue_line = _other_jobs(store, others)
        if job is None:
            self._job_line = ""
        elif self._working:
            self._job_line = job_progress(store, job)
        elif job.state == State.DONE:
            describe = JOB_KINDS[job.kind].ending
            ending = describe(job.result) if describe else ""
            self._job_line = f"{job_title(job)} done: {ending}" if ending else f"{job_title(job)} done. {note}"
        else:
            offer = "shows why" if job.state == State.FAILED else "lists the jobs"
            self._job_line = f"{job_title(job)} {job.state}. J {offer}, and resumes."
        self.draw()

    def draw(self) -> None:
        message = self._message if time.monotonic() < self._message_until else ""
        job_line = self._job_line if self._working or not message else ""
        if self.error and not self._working and self._ended_at < self.failed_at:
            job_line = ""
        news = Text.assemble((inert(message), "bold"), " · " if message and job_line else "", inert(job_line))
        lines = [line for line in (news, Text(inert(self._queue_line))) if line]
        if self.error:
            lines.append(Text.assemble((f"Error: {inert(self.error)}", "bold red"), (" Esc dismisses.", "dim")))
        # What a job waits for stands at the end of its line, which must not be cut off.
        longest = max(len(message), len(job_line) if "waiting" in job_line else 0)
        tall = bool(self.error or self._queue_line) or longest > self.size.width > 0
        resized = self.has_class("tall") != tall
        self.set_class(tall, "tall")
        self.show(Text("\n").join(lines), layout=resized or tall)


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
