"""How much a generation may spend."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from multimon_core.errors import InputError
from multimon_core.progress import Progress


class TimeUp(BaseException):
    """Like a cancel, it must pass through the libraries' handlers."""


@dataclass(frozen=True)
class Budget:
    """A limit of 0 is no limit."""

    pairs: int
    tokens: int
    seconds: float

    def __post_init__(self) -> None:
        if min(self.pairs, self.tokens, self.seconds) < 0:
            raise InputError("A budget of pairs, tokens or seconds cannot be negative.")


class Deadline(Progress):
    """Ends the batch in hand when the time is up."""

    def __init__(self, outer: Progress) -> None:
        self._outer, self._end = outer, math.inf

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        self._end = time.monotonic() + seconds
        try:
            yield
        finally:
            self._end = math.inf

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._outer.update(stage, done, total)
        self.tick()

    def tick(self) -> None:
        self._outer.tick()
        if time.monotonic() > self._end:
            raise TimeUp

    def note(self, message: str) -> None:
        self._outer.note(message)
