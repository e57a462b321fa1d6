"""The analyst's actions, each of which can be undone and redone, also after a restart."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import Any, NamedTuple

from multimon_core.store.sessions import Session


class Aspect(StrEnum):
    """What an action can change. The names are stored."""

    LABEL = auto()
    NOTE = auto()
    PLACE = auto()
    WORDING = auto()
    EXPECTED = auto()
    VERDICT = auto()
    PINNED = auto()
    MUTED = auto()
    RETIRED = auto()


# Each aspect's table, and its columns, which are always set together.
_COLUMNS = {
    Aspect.LABEL: ("cases", ("label", "labelled_by")),
    Aspect.NOTE: ("cases", ("note",)),
    Aspect.PLACE: ("cases", ("finding_id", "pinned")),
    Aspect.WORDING: ("findings", ("name", "description", "named_by")),
    Aspect.EXPECTED: ("findings", ("expected",)),
    Aspect.VERDICT: ("findings", ("verdict",)),
    Aspect.PINNED: ("findings", ("pinned",)),
    Aspect.MUTED: ("findings", ("muted",)),
    Aspect.RETIRED: ("findings", ("retired",)),
}


class Reversal(NamedTuple):
    description: str
    first_case: int | None
    # Whose rows it changed. Empty if it changed none.
    tool: str


class Action:
    """It becomes a step to undo, and ends the chance to redo, only once it has a row to change."""

    def __init__(self, session: Session, description: str) -> None:
        self._session, self._description = session, description
        self._id: int | None = None

    def set(self, aspect: Aspect, ids: Sequence[int], *values: Any) -> int:
        """Give these rows of the session new values, remembering the old. Returns how many rows there were."""
        if not ids:
            return 0
        if self._id is None:
            store = self._session.store
            store.execute("DELETE FROM actions WHERE session_id = ? AND undone = 1", [self._session.id])
            self._id = store.insert("actions", session_id=self._session.id, description=self._description)
        table, columns = _COLUMNS[aspect]
        chosen = "id IN (SELECT value FROM json_each(?)) AND +session_id = ?"
        selection = [json.dumps(list(ids)), self._session.id]
        self._session.store.execute(
            "INSERT OR IGNORE INTO changes SELECT ?, ?, id, "
            f"json_array({', '.join(columns)}) FROM {table} WHERE {chosen}",
            [self._id, aspect, *selection],
        )
        assignments = ", ".join(f"{column} = ?" for column in columns)
        return self._session.store.execute(
            f"UPDATE {table} SET {assignments} WHERE {chosen}", [*values, *selection]
        ).rowcount


@contextmanager
def action(session: Session, description: str) -> Iterator[Action]:
    with session.change():
        yield Action(session, description)


def _next_action(undoing: bool) -> str:
    order = "undone = 0 ORDER BY id DESC" if undoing else "undone = 1 ORDER BY id"
    return f"FROM actions WHERE session_id = ? AND {order} LIMIT 1"


def next_size(session: Session, undoing: bool, most: int) -> int:
    """How many rows the next undo or redo would change, counted up to `most`."""
    sql = f"SELECT count(*) FROM (SELECT 1 FROM changes WHERE action_id = (SELECT id {_next_action(undoing)}) LIMIT ?)"
    return session.store.value(sql, [session.id, most])


def reverse(session: Session, undoing: bool) -> Reversal | None:
    """Swap the stored values with the current ones, which undoes an action and also redoes it."""
    store = session.store
    with session.change():
        rows = store.rows(f"SELECT id, description {_next_action(undoing)}", [session.id])
        if not rows:
            return None
        action_id, description = rows[0]
        first_case, tool = None, ""
        for aspect, (table, columns) in _COLUMNS.items():
            swaps = store.rows(
                f"""SELECT row_id, other, json_array({", ".join(columns)}) AS current
                    FROM changes JOIN {table} ON id = row_id WHERE action_id = ? AND aspect = ?""",
                [action_id, aspect],
            )
            assignments = ", ".join(f"{column} = ?" for column in columns)
            store.execute_many(
                f"UPDATE {table} SET {assignments} WHERE id = ?",
                ((*json.loads(s["other"]), s["row_id"]) for s in swaps),
            )
            store.execute_many(
                "UPDATE changes SET other = ? WHERE action_id = ? AND aspect = ? AND row_id = ?",
                ((swap["current"], action_id, aspect, swap["row_id"]) for swap in swaps),
            )
            if swaps:
                tool = store.value(f"SELECT tool FROM {table} WHERE id = ?", [swaps[0]["row_id"]])
            if swaps and table == "cases":
                first_case = swaps[0]["row_id"]
        store.execute("UPDATE actions SET undone = NOT undone WHERE id = ?", [action_id])
    return Reversal(description, first_case, tool)
