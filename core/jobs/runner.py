"""Running one job to its end, in the worker or in the foreground."""

import math
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, cast

from multimon_core.errors import Cancelled, explain
from multimon_core.jobs import queue
from multimon_core.jobs.arguments import WithTables
from multimon_core.jobs.inputs import CONTENTS, contents_of_files, paths_read, record_reading
from multimon_core.jobs.kinds import Args, JobKind, JobKinds, Result, find_kind
from multimon_core.jobs.outputs import writing
from multimon_core.jobs.time_left import TimeLeft
from multimon_core.jobs.work import Work
from multimon_core.models.model_cache import ModelCache
from multimon_core.progress import SILENT, Progress
from multimon_core.readers.reading import TableRead, reports, told
from multimon_core.settings import ENGLISH_MODELS, Settings
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session
from multimon_core.text.strings import storable

_TICK_SECONDS = 0.05
_SAVE_SECONDS = 0.5


class _OtherSettings(Cancelled):
    """The job has been rejoined with other settings. It unwinds as for a cancel, and then goes on with them."""


class _JobProgress(Progress):
    """Stores progress in the job's row, watches for a cancel, and lets other work in."""

    def __init__(self, store: Store, job: Job, display: Progress, give_way: Callable[[], None] | None) -> None:
        self._store, self._job_id, self._display, self._give_way = store, job.id, display, give_way
        self._settings = job.settings
        self._stage, self._done, self._total = "", 0, 0
        self._logged: set[str] = set()
        self._time_left = TimeLeft()
        self._stored: dict[str, Any] = {}
        self._saved = self._ticked = 0.0

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._display.update(stage, done, total)
        if stage not in self._logged:
            self._logged.add(stage)
            jobs.log(self._store, self._job_id, stage)
        self._time_left.record(time.monotonic(), stage, done, total)
        is_urgent = stage != self._stage or done == total
        self._stage, self._done, self._total = stage, done, total
        if is_urgent:
            self._save()
        self.tick()

    def tick(self) -> None:
        if time.monotonic() - self._ticked < _TICK_SECONDS:
            return
        if jobs.is_cancelled(self._store, self._job_id):
            raise Cancelled
        if jobs.stored_settings(self._store, self._job_id) != self._settings:
            raise _OtherSettings
        # Saving here keeps the row right through a long step, after a batch has reported all its items at once.
        if time.monotonic() - self._saved > _SAVE_SECONDS:
            self._save()
        self._display.tick()
        if self._give_way:
            self._give_way()
        self._ticked = time.monotonic()

    def note(self, message: str) -> None:
        jobs.log(self._store, self._job_id, storable(message), notable=True)
        self._display.note(message)

    def _save(self) -> None:
        self._saved = time.monotonic()
        left = self._time_left.estimate(self._saved)
        seconds_left = None if left is None else math.ceil(left)
        columns = {"stage": self._stage, "done": self._done, "total": self._total, "seconds_left": seconds_left}
        if columns != self._stored:
            jobs.update_job(self._store, self._job_id, **columns)
            self._stored = columns


def _record_table(session: Session, job: Job, read: TableRead) -> None:
    session.record("table", job=job.id, **read)


class Runner:
    """Does jobs in this process, one at a time, and keeps their models loaded."""

    def __init__(
        self, store: Store, kinds: JobKinds, display: Progress = SILENT, model_cache: ModelCache | None = None
    ) -> None:
        self._store, self._kinds, self._display = store, kinds, display
        self.model_cache = model_cache or ModelCache()

    def run(self, session: Session, kind: JobKind[Args, Result], args: Args, settings: Settings) -> Result:
        """A new job. It still has a row, so it can be watched, steered, cancelled and resumed."""
        with self._in_foreground() as name:
            return self.execute(queue.create_job(session, kind, args, settings, state=State.RUNNING, runner=name))

    def resume(self, job_id: int, flags: Mapping[str, Any] | None = None) -> Any:
        with self._in_foreground() as name:
            queue.resume(self._store, job_id, self._kinds, flags or {}, state=State.RUNNING, runner=name)
            return self.execute(job_id)

    def execute(self, job_id: int, give_way: Callable[[], None] | None = None) -> Any:
        """Do a job that is marked as running, and record how it ended. Raises `Cancelled` or a `MultimonError`."""
        job = jobs.get_job(self._store, job_id)
        if job is None:
            raise Cancelled
        try:
            kind = find_kind(self._kinds, job.kind)
            result = self._do(job, kind, _JobProgress(self._store, job, self._display, give_way))
        except _OtherSettings:
            return self.execute(job_id, give_way)
        except (Cancelled, KeyboardInterrupt):
            self._finish(job, State.CANCELLED)
            raise
        except Exception as error:
            explained = explain(error)
            self._finish(job, State.FAILED, error=storable(str(explained)))
            if explained is error or os.environ.get("MULTIMON_DEBUG"):
                raise
            raise explained from error
        self._finish(job, State.DONE, result={name: result[name] for name in result if name not in kind.unstored})
        return result

    def _do(self, job: Job, kind: JobKind[Any, Result], progress: Progress) -> Result:
        session, args = Session(self._store, job.session_id), kind.arguments.from_keywords(job.arguments)
        progress.update("starting")
        revision = session.revision
        work = Work(session, Settings(**job.settings), self.model_cache, progress, job.id)
        try:
            # A place may have been taken while the job waited.
            with writing(session, args.targets(), paths_read(args, work.settings), job.id):
                if not job.quick:
                    record_reading(session, args, work.settings)
                    work.hold_to(contents_of_files(args, work.settings, progress.tick))
                with reports() if job.quick else told(progress.note, partial(_record_table, session, job)) as reads:
                    result = kind.function()(work, args)
            work.replies.report_unanswered()
            return cast(Result, {**result, "read": reads}) if isinstance(args, WithTables) else result
        except Exception:
            # It has stored nothing to mix, so whatever made it fail can be mended before it is resumed.
            if session.revision == revision and not job.checkpoint.get(CONTENTS) and work.checkpoint(CONTENTS):
                work.save_checkpoint(CONTENTS, {})
            raise
        finally:
            if kind.in_manifest and session.revision not in (revision, None):
                # The id tells a step that was run twice from one that was resumed.
                used = job.settings | {role: getattr(work.models.suited, role) for role in ENGLISH_MODELS}
                session.record("step", command=job.kind, job=job.id, arguments=asdict(args), settings=used)

    def _finish(self, job: Job, state: State, **columns: Any) -> None:
        with self._store.write():
            jobs.update_job(self._store, job.id, state=state, finished_at=time.time(), seconds_left=None, **columns)
            jobs.log(self._store, job.id, columns.get("error") or state)

    @contextmanager
    def _in_foreground(self) -> Iterator[str]:
        """Hold a lock that tells others that this process is alive, and give its name."""
        name = f"command-{uuid.uuid4().hex}"
        try:
            with queue.lock(self._store, name):
                yield name
        finally:
            self._store.lock_path(name).unlink(missing_ok=True)
