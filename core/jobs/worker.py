"""The detached worker. It does the jobs of the shells that are like the one that started it, and leaves when idle."""

import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from multimon_core.config.environment import worker_name
from multimon_core.config.paths import file_stamp
from multimon_core.errors import EXPECTED, Cancelled, MultimonError, explain
from multimon_core.jobs.kinds import Pace
from multimon_core.jobs.order import obstacle
from multimon_core.jobs.queue import lock, waiting_for_worker, worker_command
from multimon_core.jobs.runner import Runner
from multimon_core.jobs.turns import Turns
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.tools import JOB_KINDS

_PACKAGE = Path(__file__).parents[1]
_QUIET_SECONDS, _MOST_WAITS = 2, 60
_POLL_SECONDS = 0.05
# How often a job that could not start is looked at again, and how often the installed files are.
_RETRY_SECONDS, _UPGRADE_SECONDS = 0.25, 2.0
_CRASHES_TO_GIVE_UP = 3
_QUICK_JOBS_KEPT = 200
_NICENESS = 5


def _installed_code() -> dict[Path, str]:
    """Changes with any upgrade, also one that keeps the version's number."""
    try:
        return {file: file_stamp(str(file)) for file in _PACKAGE.rglob("*.py")}
    except OSError:
        return {}


def _wait_for_installer() -> None:
    """pip removes the old files before it writes the new ones."""
    for _ in range(_MOST_WAITS):
        before = _installed_code()
        time.sleep(_QUIET_SECONDS)
        if before and before == _installed_code():
            return


def _gpu_has_faulted() -> bool:
    if "torch" not in sys.modules:
        return False
    from multimon_core.compute.devices import has_faulted

    return has_faulted()


class _Restart(BaseException):
    """The process must start afresh. Like a cancel, it passes through the handlers of a job that is giving way."""


class Worker:
    """Long jobs take turns. Between their steps, this thread does the quick ones."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name, self._runner, self._turns = store, name, Runner(store, JOB_KINDS), Turns()
        self._code, self._schema = _installed_code(), store.schema_version
        # A preference of this name says which job has the turn, and so is to blame if the worker dies.
        self._turn = f"turn in {name}"
        # Until it has done a job it holds no model, and has no reason to stay.
        self._idle_seconds = 1.0
        self._busy_at = self._checked_at = time.monotonic()
        self._retry_at = 0.0
        self._a_job_failed = False

    def serve(self) -> None:
        self._recover()
        while self._store.path.exists() and self._is_needed():
            if time.monotonic() - self._checked_at > _UPGRADE_SECONDS:
                self._check_for_upgrade()
            self._do_quick_jobs()
            self._start_long_jobs()
            if self._turns.job_ids:
                job_id = self._turns.choose()
                self._store.set_preference(self._turn, str(job_id))
                self._turns.step(job_id)
                self._check_the_gpu()
            else:
                time.sleep(_POLL_SECONDS)

    def _is_needed(self) -> bool:
        if self._turns.job_ids or time.monotonic() - self._busy_at < self._idle_seconds:
            return True
        return bool(jobs.queued_for(self._store, self._name))

    def _recover(self) -> None:
        """This process holds the lock, so a job that is marked as running in it belonged to a dead one."""
        with self._store.write():
            had_the_turn = self._store.preference(self._turn)
            for job in waiting_for_worker(self._store, self._name):
                if job.state != State.RUNNING:
                    continue
                is_to_blame = job.quick or had_the_turn in (None, str(job.id))
                crashes = job.attempts if is_to_blame else job.attempts - 1
                if crashes < _CRASHES_TO_GIVE_UP:
                    jobs.update_job(self._store, job.id, state=State.QUEUED, attempts=crashes)
                    jobs.log(self._store, job.id, "The worker died; resuming from the last step.", notable=True)
                else:
                    error = (
                        f"The worker died {crashes} times at one step, perhaps out of memory. Free some, "
                        "then resume the job."
                    )
                    jobs.update_job(self._store, job.id, state=State.FAILED, error=error, finished_at=time.time())

    def _check_for_upgrade(self) -> None:
        self._checked_at = time.monotonic()
        if (_installed_code(), self._store.schema_version) == (self._code, self._schema):
            return
        self._requeue("Multimon was upgraded")
        _wait_for_installer()
        raise _Restart

    def _check_the_gpu(self) -> None:
        """Only a new process can use CUDA after a fault. The job that met it has failed, and the others go on."""
        has_failed, self._a_job_failed = self._a_job_failed, False
        if has_failed and _gpu_has_faulted():
            self._requeue("The GPU failed in another job")
            raise _Restart

    def _requeue(self, cause: str) -> None:
        with self._store.write():
            for job in waiting_for_worker(self._store, self._name):
                if job.state == State.RUNNING:
                    jobs.update_job(self._store, job.id, state=State.QUEUED, attempts=job.attempts - 1)
                    jobs.log(self._store, job.id, f"{cause}; resuming from the last step.", notable=True)

    def _claim(self, job: Job) -> bool:
        """Unless it has just been cancelled, or a job that it must follow has just started in another worker."""
        # The job may be one that only the new release understands.
        self._check_for_upgrade()
        with self._store.write():
            active = waiting_for_worker(self._store)
            if job not in active or (not job.quick and obstacle(job, active, JOB_KINDS)):
                return False
            jobs.update_job(self._store, job.id, state=State.RUNNING, attempts=job.attempts + 1)
        return True

    def _do_quick_jobs(self, besides: str = "") -> None:
        while queued := [job for job in jobs.queued_for(self._store, self._name) if job.quick and job.kind != besides]:
            job = queued[0]
            if self._claim(job):
                is_patient = job.kind in JOB_KINDS and JOB_KINDS[job.kind].pace is Pace.UPKEEP
                self._do(self._runner, job, partial(self._do_quick_jobs, job.kind) if is_patient else None)
                jobs.drop_quick_jobs_before(self._store, job.id - _QUICK_JOBS_KEPT)
                self._check_the_gpu()

    def _start_long_jobs(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        queued = [job for job in jobs.queued_for(self._store, self._name) if not job.quick]
        # Looking first keeps a worker whose jobs must wait from taking the write lock.
        active = waiting_for_worker(self._store) if queued else []
        for job in queued:
            if not obstacle(job, active, JOB_KINDS) and self._claim(job):
                self._turns.add(job.id, partial(self._do_in_its_thread, job))
            else:
                self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _do_in_its_thread(self, job: Job, give_way: Callable[[], None]) -> None:
        with Store(self._store.path) as store:
            self._do(Runner(store, JOB_KINDS, model_cache=self._runner.model_cache), job, give_way)

    def _do(self, runner: Runner, job: Job, give_way: Callable[[], None] | None) -> None:
        try:
            runner.execute(job.id, give_way)
        except (Cancelled, MultimonError) as error:
            self._a_job_failed = isinstance(error, MultimonError)
            if type(error) is MultimonError:
                traceback.print_exc()
        self._idle_seconds, self._busy_at = job.settings["idle_minutes"] * 60, time.monotonic()


def _serve(store: Store, name: str) -> None:
    pid_file = store.lock_path(name).with_suffix(".pid")
    while True:
        # The wait covers an interface that has taken the lock for a moment, to see whether anyone holds it.
        with lock(store, name).acquire(timeout=2):
            pid_file.write_text(str(os.getpid()))
            try:
                Worker(store, name).serve()
            finally:
                pid_file.unlink(missing_ok=True)
        # A job queued just as the lock was being given up would find no worker.
        if not store.path.exists() or not waiting_for_worker(store, name):
            return


def main(path: Path) -> None:
    os.environ.pop("MULTIMON_DEBUG", None)
    # Taken before a job's libraries can change any variable.
    name, environment = worker_name(), dict(os.environ)
    # Heavy work should never make the keys lag.
    os.nice(max(0, _NICENESS - os.nice(0)))
    try:
        with Store(path) as store, suppress(Timeout):
            _serve(store, name)
    except _Restart:
        # Only this process has its jobs' keys, so it becomes the new worker itself. With no job, that one leaves.
        command = worker_command(path)
        os.execve(command[0], command, environment)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except EXPECTED as failure:
        # The launcher quotes the log's last line.
        sys.exit(" ".join(str(explain(failure)).split("\n")))
