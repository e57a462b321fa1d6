"""What a job may say about its turn. In the worker each long job has a thread, and only one of them runs at a time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class _Turn(threading.local):
    is_unbroken = False
    kept_until = 0.0
    seconds_waited = 0.0


_turn = _Turn()


@contextmanager
def unbroken() -> Iterator[None]:
    """Let no other long job in. A model in the middle of a batch has state that another job would spoil."""
    before, _turn.is_unbroken = _turn.is_unbroken, True
    try:
        yield
    finally:
        _turn.is_unbroken = before


def keep_for(seconds: float) -> None:
    _turn.kept_until = max(_turn.kept_until, time.monotonic() + seconds)


def may_pass() -> bool:
    return not _turn.is_unbroken and time.monotonic() >= _turn.kept_until


@contextmanager
def waiting() -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        _turn.seconds_waited += time.monotonic() - started


def own_time() -> float:
    """A clock for budgets of time. It stands still while other jobs have their turns."""
    return time.monotonic() - _turn.seconds_waited
