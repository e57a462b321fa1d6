"""One place for progress, messages and errors. An error stays until it is dismissed."""

import time

from rich.text import Text

from multimon_core.jobs.kinds import title_of
from multimon_core.jobs.order import waiting_for
from multimon_core.jobs.queue import is_stranded
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.text.strings import inert
from multimon_core.tools import JOB_KINDS
from multimon_tui.figures import duration, joined
from multimon_tui.widgets.pane import QuietText

_MESSAGE_SECONDS = 4
_BAR = 10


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


class StatusLine(QuietText):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.error = ""
        self._message, self._message_until = "", 0.0
        self._job_line, self._working = "", False

    def fail(self, error: str) -> None:
        self.error = error
        self.draw()

    def say(self, message: str, seconds: float = _MESSAGE_SECONDS) -> None:
        self._message, self._message_until = message, time.monotonic() + seconds
        self.draw()

    def follow(self, store: Store, job: Job | None, note: str) -> None:
        self._working = job is not None and job.active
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
        if self.error:
            text = Text.assemble((f"Error: {inert(self.error)}", "bold red"), (" Esc dismisses.", "dim"))
        else:
            job_line = self._job_line if self._working or not message else ""
            text = Text.assemble((inert(message), "bold"), " · " if message and job_line else "", inert(job_line))
        resized = self.has_class("tall") != (tall := bool(self.error) or len(message) > self.size.width > 0)
        self.set_class(tall, "tall")
        self.show(text, layout=resized or tall)
