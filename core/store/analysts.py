"""Who is at the keyboard. People often share a login, so the system cannot say."""

import itertools
import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from multimon_core.errors import InputError
from multimon_core.text.strings import inert

ANALYST = "analyst"
VARIABLE = "MULTIMON_ANALYST"
_LONGEST_NAME = 100


class Analyst(NamedTuple):
    name: str
    # A script that gives no name may label on anybody's behalf, and undo that from the same terminal.
    is_anonymous: bool = False


ANONYMOUS = Analyst(ANALYST, is_anonymous=True)


def person(name: str | None) -> str | None:
    """Equal for the spellings of one name, such as Ann and ann."""
    return name and unicodedata.normalize("NFC", name).casefold().strip()


def identify(name: str | None = None) -> Analyst:
    """By this name, or else by the environment's."""
    name = (name or os.environ.get(VARIABLE, "")).strip()
    if len(name) > _LONGEST_NAME or inert(name) != name:
        raise InputError(f"An analyst's name is one line of at most {_LONGEST_NAME} characters.")
    return Analyst(name) if name else ANONYMOUS


def take_seat(lock_path: Callable[[str], Path], session_id: int) -> tuple[Analyst, BaseFileLock]:
    """For an app that was given no name: one that no other app in the session has, for as long as the lock is held."""
    numbered = (f"{ANALYST}-{number}" for number in itertools.count(2))
    for name in itertools.chain([ANALYST], numbered):
        lock = FileLock(lock_path(f"seat-{session_id}-{name}"), thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    return Analyst(name), lock
