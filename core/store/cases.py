"""What the cases of every tool share."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from multimon_core.store.sessions import Session


class Numbered(Protocol):
    @property
    def id(self) -> int: ...


Case = TypeVar("Case", bound=Numbered)


def in_order(
    read: Callable[[Session, str, Sequence[Any]], Iterable[Case]], session: Session, ids: Sequence[int]
) -> list[Case]:
    """The session's cases of these ids, in the order asked for. `read` takes SQL over cases `c`, and its values."""
    where = "c.id IN (SELECT value FROM json_each(?)) AND +c.session_id = ?"
    found = {case.id: case for case in read(session, where, [json.dumps(list(ids)), session.id])}
    return [found[case_id] for case_id in ids if case_id in found]


def save_guesses(session: Session, guesses: Iterable[tuple[int, str | None]]) -> None:
    """Each is a case's id, and the label that a model expects."""
    with session.change():
        session.store.execute_many("UPDATE cases SET guess = ?2 WHERE id = ?1", guesses)
