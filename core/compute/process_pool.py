"""Spreading plain Python work over the cores that this process may use.

The helpers are new interpreters, since a fork is unsafe beside CUDA and threads. They talk over pipes, and end as soon
as those close, so none outlives a process that is killed. The pools of multiprocessing and joblib leave theirs behind,
and the former also runs the user's script again.

The caller works too, and does any part that no helper has done. So a helper that fails costs only time.
"""

import fcntl
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import IO, Any, Generic, TypeVar, cast

from multimon_core.compute.garbage import collecting_rarely
from multimon_core.progress import SILENT, Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each helper holds up to 150 MB, and the parts are too few for more.
_MOST_CORES = 16
# A part should take about a tenth of a second. A new helper needs as long as several before it is of any use.
_FEWEST_PARTS = 6
_IDLE_SECONDS = 20.0
# When no part is left to take, the caller waits so long. A helper that is still starting would take longer.
_PATIENCE_SECONDS = 0.3
_PIPE_BYTES = 1 << 20


@cache
def usable_cores() -> int:
    """Those of the process's affinity, within its container's quota."""
    import joblib

    return joblib.cpu_count()


class _Part(Future[Result]):
    def __init__(self, task: Callable[[], Result]) -> None:
        super().__init__()
        self.task = task

    def awaited(self, deadline: float, progress: Progress) -> Result:
        """From the helper that took it, unless that fails or is late."""
        while not self.done() and (left := deadline - time.monotonic()) > 0:
            wait([self], timeout=min(left, 0.05))
            progress.tick()
        return self.result() if self.done() and not self.exception() else self.task()


class InParts(Generic[Result]):
    """`function` of each `size` items in turn. Helpers start on it at once, and the caller joins in with `results`.

    A helper imports the function by its name, so its module should import nothing heavy. Its result may depend on
    nothing but its arguments.
    """

    def __init__(self, function: Callable[[Sequence[Item]], Result], items: Sequence[Item], size: int) -> None:
        self._parts = [_Part(partial(function, items[start : start + size])) for start in range(0, len(items), size)]
        if len(self._parts) >= _FEWEST_PARTS:
            _POOL.offer(self._parts)

    def results(self, progress: Progress = SILENT) -> list[Result]:
        """One for each part, in order."""
        own = {}
        try:
            with collecting_rarely():
                for part in self._parts:
                    # A part that can still be cancelled has not been taken by a helper.
                    if part.cancel():
                        own[part] = part.task()
                        progress.tick()
                deadline = time.monotonic() + _PATIENCE_SECONDS
                return [own[part] if part in own else part.awaited(deadline, progress) for part in self._parts]
        finally:
            for part in self._parts:
                part.cancel()


def in_parts(
    function: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], size: int, progress: Progress = SILENT
) -> list[Result]:
    """The parts' lists, joined."""
    return list(chain.from_iterable(InParts(function, items, size).results(progress)))


class _Pool:
    """Each helper has a thread that feeds it, and both end when they have long had nothing to do."""

    def __init__(self) -> None:
        # Weakly, so that work which nobody can ask for any more is dropped.
        self._waiting: queue.SimpleQueue[weakref.ref[_Part[Any]]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def offer(self, parts: Sequence[_Part[Any]]) -> None:
        wanted = min(usable_cores(), _MOST_CORES, len(parts)) - 1
        # A limit on a user's processes may refuse a thread.
        with self._lock, suppress(RuntimeError):
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            while len(self._threads) < wanted:
                thread = threading.Thread(target=self._feed, daemon=True)
                thread.start()
                self._threads.append(thread)
        for part in parts if self._threads else ():
            self._waiting.put(weakref.ref(part))

    def _feed(self) -> None:
        with suppress(OSError, queue.Empty), _start_helper() as helper:
            while helper.poll() is None:
                _hand_over(self._waiting.get(timeout=_IDLE_SECONDS)(), helper)


def _hand_over(part: _Part[Any] | None, helper: subprocess.Popen[bytes]) -> None:
    assert helper.stdin and helper.stdout
    if part is None or not part.set_running_or_notify_cancel():
        return
    try:
        helper.stdin.write(pickle.dumps(part.task))
        helper.stdin.flush()
        part.set_result(pickle.load(helper.stdout))
    except Exception as error:
        # If the fault is the task's, the caller meets it again, with its traceback.
        helper.kill()
        helper.wait()
        part.set_exception(error)


def _start_helper() -> subprocess.Popen[bytes]:
    own = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # In a session of its own, it is not hit by a Ctrl+C that is meant for the job.
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        bufsize=_PIPE_BYTES,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | own,
        start_new_session=True,
    )
    # After each read, a thread waits for Python's lock. Only Linux can widen a pipe, and it may refuse.
    with suppress(AttributeError, OSError):
        fcntl.fcntl(cast(IO[bytes], helper.stdout), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return helper


def _serve() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with collecting_rarely(), suppress(EOFError):
        while True:
            answers.write(pickle.dumps(pickle.load(sys.stdin.buffer)()))
            answers.flush()


_POOL = _Pool()

if __name__ == "__main__":
    _serve()
