"""Long jobs that take turns. Each has a thread to keep its place in, and only one thread runs at a time."""

import threading
import time
from collections.abc import Callable

from multimon_core.compute import turn

# A job keeps the turn until it has had this much more time than another.
_TURN_SECONDS = 1.0
# A new job runs for this long before it shares, so that a short one is simply done.
_HEAD_START_SECONDS = 5.0
# Does a job, and calls its argument between the steps.
Body = Callable[[Callable[[], None]], None]


class _Taker:
    def __init__(self, body: Body, seconds: float) -> None:
        self.seconds, self.may_pass, self.has_ended = seconds, True, False
        self._body = body
        self._failure: BaseException | None = None
        self._go_on, self._stopped = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._run, daemon=True).start()

    def step(self) -> None:
        started = time.monotonic()
        self._go_on.release()
        self._stopped.acquire()
        self.seconds += time.monotonic() - started
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        self._go_on.acquire()
        try:
            self._body(self._give_way)
        except BaseException as failure:
            self._failure = failure
        self.has_ended = True
        self._stopped.release()

    def _give_way(self) -> None:
        self.may_pass = turn.may_pass()
        with turn.waiting():
            self._stopped.release()
            self._go_on.acquire()


class Turns:
    """Shares time equally, however long each job's steps are. Between calls of `step`, every job stands still."""

    def __init__(self) -> None:
        self._takers: dict[int, _Taker] = {}
        self._current: int | None = None

    @property
    def job_ids(self) -> list[int]:
        return list(self._takers)

    def add(self, job_id: int, body: Body) -> None:
        least = min((taker.seconds for taker in self._takers.values()), default=0.0)
        self._takers[job_id] = _Taker(body, least - _HEAD_START_SECONDS)

    def choose(self) -> int:
        """The job that has the next step."""
        behind = min(self._takers, key=lambda job_id: self._takers[job_id].seconds)
        if self._current is not None and (current := self._takers.get(self._current)):
            has_time_left = current.seconds < self._takers[behind].seconds + _TURN_SECONDS
            if has_time_left or not current.may_pass:
                return self._current
        self._current = behind
        return behind

    def step(self, job_id: int) -> None:
        """Run the job until it next gives way, or ends."""
        self._takers[job_id].step()
        if self._takers[job_id].has_ended:
            del self._takers[job_id]
