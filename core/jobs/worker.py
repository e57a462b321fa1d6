"""The detached worker: one for each database. It keeps its models loaded, and leaves when it has been idle."""

import os
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from multimon_core.errors import EXPECTED, Cancelled, MultimonError, explain
from multimon_core.jobs.keys import only_keys_of
from multimon_core.jobs.kinds import Pace
from multimon_core.jobs.liveness import WORKER, lock
from multimon_core.jobs.queue import waiting_for_worker
from multimon_core.jobs.runner import Runner
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.tools import JOB_KINDS

_POLL_SECONDS = 0.05
_CRASHES_TO_GIVE_UP = 3
_QUICK_JOBS_KEPT = 200


class Worker:
    def __init__(self, store: Store) -> None:
        self._store, self._runner = store, Runner(store, JOB_KINDS)
        # Until it has done a job it holds no model, and has no reason to stay.
        self._idle_seconds = 1.0
        self._busy_at = time.monotonic()

    def serve(self) -> None:
        self._recover()
        schema = self._store.schema_version
        while self._store.path.exists() and time.monotonic() - self._busy_at < self._idle_seconds:
            if self._store.schema_version != schema:
                sys.exit("A newer Multimon has changed the database, and will start a worker of its own.")
            self._do_quick_jobs()
            if job := self._claim(quick=False):
                self._do(job)
            else:
                time.sleep(_POLL_SECONDS)

    def _recover(self) -> None:
        """This process holds the lock, so a job that is marked as the worker's belonged to a dead one."""
        with self._store.write():
            for job in waiting_for_worker(self._store):
                if job.state != State.RUNNING:
                    continue
                if job.attempts < _CRASHES_TO_GIVE_UP:
                    jobs.update_job(self._store, job.id, state=State.QUEUED)
                    jobs.log(self._store, job.id, "The worker died; resuming from the last step.", notable=True)
                else:
                    error = (
                        f"The worker died {job.attempts} times at one step, perhaps out of memory. Free some, "
                        "then resume the job."
                    )
                    jobs.update_job(self._store, job.id, state=State.FAILED, error=error, finished_at=time.time())

    def _claim(self, quick: bool, besides: str = "") -> Job | None:
        # Looking first keeps an idle worker from taking the write lock.
        if not jobs.next_queued(self._store, quick, besides):
            return None
        with self._store.write():
            if job := jobs.next_queued(self._store, quick, besides):
                jobs.update_job(self._store, job.id, state=State.RUNNING, runner=WORKER, attempts=job.attempts + 1)
        return job

    def _do_quick_jobs(self, besides: str = "") -> None:
        while job := self._claim(True, besides):
            self._do(job)
            jobs.drop_quick_jobs_before(self._store, job.id - _QUICK_JOBS_KEPT)

    def _do(self, job: Job) -> None:
        patient = job.kind not in JOB_KINDS or JOB_KINDS[job.kind].pace is not Pace.QUICK
        try:
            with only_keys_of(job) as withheld:
                if withheld and not job.quick:
                    jobs.log(self._store, job.id, self._other_key(withheld[0]), notable=True)
                give_way = partial(self._do_quick_jobs, job.kind) if patient else None
                self._runner.execute(job.id, give_way)
        except (Cancelled, MultimonError) as error:
            if type(error) is MultimonError:
                traceback.print_exc()
        self._idle_seconds, self._busy_at = job.settings["idle_minutes"] * 60, time.monotonic()

    def _other_key(self, variable: str) -> str:
        return f"The worker was started with another {variable}, so it sends none. To use yours: kill {os.getpid()}"


def main(path: Path) -> None:
    os.environ.pop("MULTIMON_DEBUG", None)
    # Heavy work should never make the keys lag.
    os.nice(5)
    with Store(path) as store, suppress(Timeout):
        while True:
            # The wait covers an interface that has taken the lock for a moment, to see whether anyone holds it.
            with lock(store, WORKER).acquire(timeout=2):
                store.lock_path(WORKER).with_suffix(".pid").write_text(str(os.getpid()))
                Worker(store).serve()
            # A job queued just as the lock was being given up would find no worker.
            if not path.exists() or not waiting_for_worker(store):
                return


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except EXPECTED as failure:
        # The launcher quotes the log's last line.
        sys.exit(" ".join(str(explain(failure)).split("\n")))
