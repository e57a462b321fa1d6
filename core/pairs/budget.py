"""How much a generation may spend, and what it has spent."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from multimon_core.chat import Request
from multimon_core.errors import InputError
from multimon_core.progress import Background, Progress
from multimon_core.store.calls import tokens_spent
from multimon_core.work import Work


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

    def affordable(self, work: Work, requests: Sequence[Request]) -> int:
        """How many of the requests fit even if each costs its most."""
        if not self.tokens:
            return len(requests)
        left = self.tokens - tokens_spent(work.session, work.job_id)
        for count, request in enumerate(requests):
            left -= request.most_tokens
            if left < 0:
                return count
        return len(requests)


class Deadline(Background):
    """Ends the batch in hand when the time is up."""

    def __init__(self, outer: Progress, seconds: float) -> None:
        super().__init__(outer)
        self._end = time.monotonic() + seconds

    def tick(self) -> None:
        super().tick()
        if time.monotonic() > self._end:
            raise TimeUp
