"""What the cases of every tool share: a row in `cases`, beside a row in the tool's own table."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypedDict, TypeVar

from multimon_core.errors import InputError
from multimon_core.store.agreement import STANDING
from multimon_core.store.sessions import Session

# For a query module: the cases that a list shows. A labelled one is never hidden.
VISIBLE = "(hidden = 0 OR label IS NOT NULL)"
_OTHER_LABELS = f"""CASE WHEN c.label IS NOT NULL THEN
    (SELECT json_group_object(o.labelled_by, o.label) FROM opinions o
     WHERE o.case_id = c.id AND o.labelled_by != c.labelled_by AND {STANDING}) END AS other_labels"""


class Label(StrEnum):
    """The labels that mean the same in every tool. A tool may have more."""

    KEEP = "keep"
    REJECT = "reject"
    FAIL = "fail"
    PASS = "pass"
    OFF_TOPIC = "off-topic"
    # Nobody can tell from what is shown. The case is in no figure, and is counted.
    UNCLEAR = "unclear"


KEEP_OR_REJECT = (Label.KEEP, Label.REJECT, Label.OFF_TOPIC)
FAIL_OR_PASS = (Label.FAIL, Label.PASS, Label.OFF_TOPIC)


@dataclass(kw_only=True)
class Case:
    id: int = 0
    finding_id: int | None = None
    label: str | None = None
    # The label is the latest that anybody gave. Those of other people stand beside it, by name.
    labelled_by: str | None = None
    other_labels: dict[str, str] = field(default_factory=dict)
    # A model's label, which never counts as a person's.
    guess: str | None = None
    note: str | None = None

    def as_json(self) -> Mapping[str, Any]:
        """Its fields in a command's JSON and in an export. They are released, so none is ever taken away."""
        raise NotImplementedError

    def json_fields(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


AnyCase = TypeVar("AnyCase", bound=Case)


class CaseFields(TypedDict):
    """The keywords of `Case`."""

    id: int
    finding_id: int | None
    label: str | None
    labelled_by: str | None
    other_labels: dict[str, str]
    guess: str | None
    note: str | None


def case_fields(row: sqlite3.Row) -> CaseFields:
    """From a row that a `CaseTable` has read."""
    return CaseFields(
        id=row["id"],
        finding_id=row["finding_id"],
        label=row["label"],
        labelled_by=row["labelled_by"],
        other_labels=json.loads(row["other_labels"]) if row["other_labels"] else {},
        guess=row["guess"],
        note=row["note"],
    )


@dataclass(frozen=True)
class CaseTable(Generic[AnyCase]):
    """How a tool's cases are stored. Its SQL calls the table of all cases `c`, and the tool's own `t`."""

    tool: str
    name: str
    parse: Callable[[Session, sqlite3.Cursor], Iterable[AnyCase]]
    more_columns: str = ""
    joins: str = ""
    # A query for the ids of the images that the tool refers to, in any session. Others are forgotten in time.
    images_in_use: str = ""

    def get(self, session: Session, ids: Sequence[int]) -> list[AnyCase]:
        """The session's cases of these ids, in the order asked for."""
        where = "c.id IN (SELECT value FROM json_each(?)) AND +c.session_id = ?"
        found = {case.id: case for case in self._read(session, where, [json.dumps(list(ids)), session.id])}
        return [found[case_id] for case_id in ids if case_id in found]

    def select(
        self, session: Session, where: str = "1", values: Sequence[Any] = (), order: str = "c.id", most: int = -1
    ) -> Iterator[AnyCase]:
        """Only for the tool's query module: `where` and `order` are SQL."""
        clauses = f"c.session_id = ? AND c.tool = ? AND ({where}) ORDER BY {order} LIMIT {most}"
        return iter(self._read(session, clauses, [session.id, self.tool, *values]))

    def find(self, session: Session, key: str) -> int | None:
        sql = "SELECT id FROM cases WHERE session_id = ? AND tool = ? AND key = ?"
        return session.store.value(sql, [session.id, self.tool, key])

    def insert(self, session: Session, own: dict[str, Any], *, key: str, source: str, **columns: Any) -> int:
        """A new case, with `own` as its row in the tool's table. Call it inside `session.change()`."""
        shared = {"family": key, "score": 0, "is_failure": False, "hidden": 0, "priority": 0} | columns
        case_id = session.store.insert("cases", session_id=session.id, tool=self.tool, key=key, source=source, **shared)
        session.store.insert(self.name, case_id=case_id, **own)
        return case_id

    def _read(self, session: Session, clauses: str, values: Sequence[Any]) -> Iterable[AnyCase]:
        columns = ", ".join(filter(None, ["c.*", "t.*", _OTHER_LABELS, self.more_columns]))
        sql = f"SELECT {columns} FROM cases c CROSS JOIN {self.name} t ON case_id = c.id {self.joins} WHERE {clauses}"
        return self.parse(session, session.store.execute(sql, values))


def check_cases(session: Session, ids: Sequence[int]) -> None:
    sql = """SELECT value FROM json_each(?)
             WHERE NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = value AND session_id = ?) LIMIT 5"""
    if unknown := session.store.rows(sql, [json.dumps(list(ids)), session.id]):
        listed = ", ".join(str(row[0]) for row in unknown)
        raise InputError(
            f"The session {session.name} has no case {listed}, so nothing was changed. Check the ids and --session."
        )


def tools_and_sources(session: Session, ids: Sequence[int]) -> list[tuple[str, str]]:
    sql = "SELECT DISTINCT tool, source FROM cases WHERE id IN (SELECT value FROM json_each(?))"
    return [tuple(row) for row in session.store.rows(sql, [json.dumps(list(ids))])]


def save_guesses(session: Session, guesses: Iterable[tuple[int, str | None]]) -> None:
    """Each is a case's id, and the label that a model expects."""
    with session.change():
        session.store.execute_many("UPDATE cases SET guess = ?2 WHERE id = ?1", guesses)
