"""Holding a generation to its budget of time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from multimon_core.compute.turn import own_time
from multimon_core.progress import Progress


class TimeUp(BaseException):
    """Like a cancel, it must pass through the libraries' handlers."""


class Deadline(Progress):
    """Ends the batch in hand when the time is up."""

    def __init__(self, outer: Progress) -> None:
        self._outer, self._end = outer, math.inf

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._end = own_time() + seconds
        try:
            yield
        finally:
            self._end = math.inf

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._outer.update(stage, done, total)
        self.tick()

    def tick(self) -> None:
        self._outer.tick()
        if own_time() > self._end:
            raise TimeUp

    def note(self, message: str) -> None:
        self._outer.note(message)
