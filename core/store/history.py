"""The analyst's actions, each of which can be undone and redone, also after a restart."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from multimon_core.store.findings import rehome_orphans
from multimon_core.store.sessions import Session

# What an action can change: columns that are always set together.
_ASPECTS = {
    "label": ("cases", ("label", "labelled_by")),
    "note": ("cases", ("note",)),
    "place": ("cases", ("finding_id", "pinned")),
    "wording": ("findings", ("name", "description", "named_by")),
    "expected": ("findings", ("expected",)),
    "verdict": ("findings", ("verdict",)),
    "pinned": ("findings", ("pinned",)),
    "muted": ("findings", ("muted",)),
    "retired": ("findings", ("retired",)),
}

_NEXT = {True: "undone = 0 ORDER BY id DESC", False: "undone = 1 ORDER BY id"}


class Reversal(NamedTuple):
    description: str
    first_case: int | None
    # Whose rows it changed. Empty if it changed none.
    tool: str


class Action:
    def __init__(self, session: Session, action_id: int) -> None:
        self._session, self._id = session, action_id

    def set(self, aspect: str, ids: Sequence[int], *values: Any) -> int:
        """Give these rows of the session new values, remembering the old. Returns how many rows there were."""
        table, columns = _ASPECTS[aspect]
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
        session.store.execute("DELETE FROM actions WHERE session_id = ? AND undone = 1", [session.id])
        yield Action(session, session.store.insert("actions", session_id=session.id, description=description))


def undo(session: Session) -> Reversal | None:
    return _reverse(session, _NEXT[True])


def redo(session: Session) -> Reversal | None:
    return _reverse(session, _NEXT[False])


def next_size(session: Session, undoing: bool, most: int) -> int:
    """How many rows the next undo or redo would change, counted up to `most`."""
    next_action = f"SELECT id FROM actions WHERE session_id = ? AND {_NEXT[undoing]} LIMIT 1"
    sql = f"SELECT count(*) FROM (SELECT 1 FROM changes WHERE action_id = ({next_action}) LIMIT ?)"
    return session.store.value(sql, [session.id, most])


def _reverse(session: Session, which: str) -> Reversal | None:
    """Swap the stored values with the current ones, which undoes an action and also redoes it."""
    store = session.store
    with session.change():
        rows = store.rows(f"SELECT id, description FROM actions WHERE session_id = ? AND {which} LIMIT 1", [session.id])
        if not rows:
            return None
        action_id, description = rows[0]
        first_case, tool = None, ""
        for aspect, (table, columns) in _ASPECTS.items():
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
        rehome_orphans(session)
    return Reversal(description, first_case, tool)
