"""Each analyst's actions, which that analyst can undo and redo, also after a restart."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import Any, NamedTuple, TypedDict

from multimon_core.store.analysts import person
from multimon_core.store.sessions import Session


class Aspect(StrEnum):
    """What an action can change. The names are stored."""

    LABEL = auto()
    NOTE = auto()
    CORRECTION = auto()
    PLACE = auto()
    WORDING = auto()
    EXPECTED = auto()
    VERDICT = auto()
    PINNED = auto()
    MUTED = auto()
    RETIRED = auto()
    MARK = auto()
    KEPT = auto()


# Each aspect's table, and its columns, which are always set together.
_COLUMNS = {
    Aspect.LABEL: ("opinions", ("label", "labelled_by", "given")),
    Aspect.NOTE: ("cases", ("note",)),
    Aspect.CORRECTION: ("cases", ("correction",)),
    Aspect.PLACE: ("cases", ("finding_id", "pinned")),
    Aspect.WORDING: ("findings", ("name", "description", "named_by")),
    Aspect.EXPECTED: ("findings", ("expected",)),
    Aspect.VERDICT: ("findings", ("verdict",)),
    Aspect.PINNED: ("findings", ("pinned",)),
    Aspect.MUTED: ("findings", ("muted",)),
    Aspect.RETIRED: ("findings", ("retired",)),
    Aspect.MARK: ("search_marks", ("stands",)),
    Aspect.KEPT: ("kept_queries", ("kept",)),
}
_OF_CASES = "case_id IN (SELECT value FROM json_each(?))"
_BY_PERSON = f"{_OF_CASES} AND person(labelled_by) = person(?)"
# The actions that an analyst may undo. `anonymous` is 0, or else the terminal in which somebody acted with no name.
_OWN = """session_id = :session
    AND (analyst IS NULL OR person(analyst) = person(:name) OR (anonymous AND anonymous = :anonymous))"""


class _Asker(TypedDict):
    """The parameters of `_OWN`."""

    session: int
    name: str
    anonymous: int


class Reversal(NamedTuple):
    description: str
    first_case: int | None
    # Whose rows it changed. Empty if it changed no case or finding.
    tool: str


class Action:
    """It becomes a step to undo, and ends its owner's chance to redo, only once it has a row to change."""

    def __init__(self, session: Session, description: str, owner: str | None) -> None:
        self._session, self._description, self._owner = session, description, owner
        self._id: int | None = None

    def set(self, aspect: Aspect, ids: Sequence[int], *values: Any) -> int:
        """Give these rows new values, remembering the old. Returns how many the session has."""
        if not ids:
            return 0
        chosen = "id IN (SELECT value FROM json_each(?)) AND +session_id = ?"
        return self._update(aspect, chosen, [json.dumps(list(ids)), self._session.id], values)

    def label(self, ids: Sequence[int], label: str, by: str) -> None:
        """One person's opinion of these cases, which must be the session's. Those of other people stay."""
        if not ids:
            return
        listed, by = json.dumps(list(ids)), self._spelling(by)
        self._session.store.execute(
            """INSERT INTO opinions (case_id, labelled_by) SELECT DISTINCT value, ?2 FROM json_each(?1)
               WHERE NOT EXISTS (SELECT 1 FROM opinions WHERE case_id = value AND person(labelled_by) = person(?2))""",
            [listed, by],
        )
        self._update(Aspect.LABEL, _BY_PERSON, [listed, by], (label, by, self._started()))

    def clear_labels(self, ids: Sequence[int], by: str) -> int:
        """One person's opinions of these cases. Returns how many of the cases had one."""
        chosen, selection = f"{_BY_PERSON} AND label IS NOT NULL", [json.dumps(list(ids)), by]
        count = self._session.store.value(f"SELECT count(DISTINCT case_id) FROM opinions WHERE {chosen}", selection)
        if count:
            self._update(Aspect.LABEL, chosen, selection, (None,))
        return count

    def _spelling(self, name: str) -> str:
        """The one that this person's labels were first given under."""
        store, preference = self._session.store, f"spelling of {person(name)}"
        spelling = store.preference(preference) or name
        store.set_preference(preference, spelling)
        return spelling

    def _update(self, aspect: Aspect, chosen: str, selection: Sequence[Any], values: Sequence[Any]) -> int:
        """The values are for the aspect's first columns."""
        store, (table, columns) = self._session.store, _COLUMNS[aspect]
        store.execute(
            "INSERT OR IGNORE INTO changes SELECT ?, ?, id, "
            f"json_array({', '.join(columns)}) FROM {table} WHERE {chosen}",
            [self._started(), aspect, *selection],
        )
        assignments = ", ".join(f"{column} = ?" for column in columns[: len(values)])
        return store.execute(f"UPDATE {table} SET {assignments} WHERE {chosen}", [*values, *selection]).rowcount

    def _started(self) -> int:
        if self._id is None:
            store = self._session.store
            owner = _asker(self._session) | {"name": self._owner or store.analyst.name}
            store.execute(f"DELETE FROM actions WHERE {_OWN} AND undone = 1", owner)
            self._id = store.insert(
                "actions",
                session_id=self._session.id,
                description=self._description,
                analyst=self._owner,
                anonymous=owner["anonymous"],
            )
        return self._id


@contextmanager
def action(session: Session, description: str, by: str | None = None, shared: bool = False) -> Iterator[Action]:
    """It is the connection's analyst's, unless it is done `by` another. Anybody can undo one that is `shared`."""
    with session.change():
        yield Action(session, description, None if shared else by or session.store.analyst.name)


def _asker(session: Session) -> _Asker:
    analyst = session.store.analyst
    # In a container that was entered from outside, the terminal's number reads 0, which here means a named analyst.
    terminal = os.getsid(0) or -1
    return {"session": session.id, "name": analyst.name, "anonymous": terminal if analyst.is_anonymous else 0}


def _next_action(undoing: bool) -> str:
    order = "undone = 0 ORDER BY id DESC" if undoing else "undone = 1 ORDER BY id"
    return f"FROM actions WHERE {_OWN} AND {order} LIMIT 1"


def next_size(session: Session, undoing: bool, most: int) -> int:
    """How many rows the next undo or redo would change, counted up to `most`."""
    changes = f"SELECT 1 FROM changes WHERE action_id = (SELECT id {_next_action(undoing)}) LIMIT :most"
    return session.store.value(f"SELECT count(*) FROM ({changes})", {**_asker(session), "most": most})


def reverse(session: Session, undoing: bool) -> Reversal | None:
    """Swap the stored values with the current ones, which undoes an action and also redoes it."""
    store = session.store
    with session.change():
        rows = store.rows(f"SELECT id, description {_next_action(undoing)}", _asker(session))
        if not rows:
            return None
        action_id, description = rows[0]
        _yield_to_later_actions(session, action_id)
        first_case, tool = None, ""
        for aspect, (table, _) in _COLUMNS.items():
            row_id = _swap(session, action_id, aspect)
            if row_id is not None and table == "findings":
                tool = store.value("SELECT tool FROM findings WHERE id = ?", [row_id])
            elif row_id is not None and table in ("cases", "opinions"):
                is_opinion = table == "opinions"
                first_case = (
                    store.value("SELECT case_id FROM opinions WHERE id = ?", [row_id]) if is_opinion else row_id
                )
                tool = store.value("SELECT tool FROM cases WHERE id = ?", [first_case])
        store.execute("UPDATE actions SET undone = NOT undone WHERE id = ?", [action_id])
    return Reversal(description, first_case, tool)


def _yield_to_later_actions(session: Session, action_id: int) -> None:
    """What somebody else has changed since, such as a note that they wrote over, stays as they left it."""
    session.store.execute(
        """DELETE FROM changes WHERE action_id = ?1 AND (aspect, row_id) IN (
               SELECT aspect, row_id FROM actions JOIN changes ON action_id = id
               WHERE session_id = ?2 AND undone = 0 AND id > ?1)""",
        [action_id, session.id],
    )


def _swap(session: Session, action_id: int, aspect: Aspect) -> int | None:
    """Returns the first row that it changed."""
    store, (table, columns) = session.store, _COLUMNS[aspect]
    swaps = store.rows(
        f"""SELECT row_id, other, json_array({", ".join(columns)}) AS current
            FROM changes JOIN {table} ON id = row_id WHERE action_id = ? AND aspect = ?""",
        [action_id, aspect],
    )
    # A value that a stored step lacks becomes NULL. For a label's `given`, that sorts as the oldest.
    values = ", ".join(f"json_extract(?1, '$[{place}]')" for place in range(len(columns)))
    store.execute_many(
        f"UPDATE {table} SET ({', '.join(columns)}) = ({values}) WHERE id = ?2",
        ((swap["other"], swap["row_id"]) for swap in swaps),
    )
    store.execute_many(
        "UPDATE changes SET other = ? WHERE action_id = ? AND aspect = ? AND row_id = ?",
        ((swap["current"], action_id, aspect, swap["row_id"]) for swap in swaps),
    )
    return swaps[0]["row_id"] if swaps else None
