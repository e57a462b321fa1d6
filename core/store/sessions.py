"""A session: one analyst's work on one encoder."""

import difflib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, cast

from multimon_core.errors import InputError
from multimon_core.store import shells
from multimon_core.store.connection import Store
from multimon_core.text.strings import inert

DEFAULT_NAME = "default"
DEMO_SESSION = "demo"
Value = TypeVar("Value")
# The facts that a call of `record` was given. Each kind has its own.
Recorded = dict[str, Any]


class Key(str, Generic[Value]):
    """The name of a value that a session keeps as JSON, with its type. The name is stored, so it never changes."""


_SETTINGS = Key[dict[str, Any]]("settings")
# Where the session's models last ran.
DEVICE = Key[str]("device")


class SessionSummary(TypedDict):
    id: int
    name: str
    created_at: float
    used_at: float
    cases: int
    failures: int
    kept: int
    encoder: str | None


@dataclass(frozen=True)
class Session:
    store: Store
    id: int

    @property
    def name(self) -> str:
        return self.store.value("SELECT name FROM sessions WHERE id = ?", [self.id])

    @property
    def revision(self) -> int | None:
        """None once the session has been deleted."""
        return self.store.value("SELECT revision FROM sessions WHERE id = ?", [self.id])

    @contextmanager
    def change(self) -> Iterator[None]:
        """A transaction that open screens will notice."""
        with self.store.write():
            if not self.store.execute("UPDATE sessions SET revision = revision + 1 WHERE id = ?", [self.id]).rowcount:
                raise InputError("The session has been deleted. Open another.")
            yield

    def get(self, key: Key[Value]) -> Value | None:
        value = self.store.value("SELECT value FROM session_values WHERE session_id = ? AND name = ?", [self.id, key])
        return None if value is None else json.loads(value)

    def set(self, key: Key[Value], value: Value | None) -> None:
        with self.change():
            sql = "INSERT OR REPLACE INTO session_values VALUES (?, ?, ?)"
            self.store.execute(sql, [self.id, key, json.dumps(value)])

    @property
    def settings(self) -> dict[str, Any]:
        """Only those that the session remembers. `resolve` adds the rest."""
        return self.get(_SETTINGS) or {}

    def remember(self, settings: Mapping[str, Any]) -> bool:
        """Keep these settings. Returns whether any changed."""
        with self.store.write():
            before = self.settings
            after = {**before, **settings}
            if after != before:
                self.set(_SETTINGS, after)
        return after != before

    def record(self, kind: str, **facts: Any) -> None:
        """Note something that the results depend on, for the manifest."""
        self.store.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?)", [self.id, kind, json.dumps(facts)])

    def recorded(self, kind: str) -> list[Recorded]:
        rows = self.store.rows(
            "SELECT value FROM provenance WHERE session_id = ? AND kind = ? ORDER BY rowid", [self.id, kind]
        )
        return [json.loads(row[0]) for row in rows]


def find_session(store: Store, name: str) -> Session | None:
    session_id = store.value("SELECT id FROM sessions WHERE name = ?", [name])
    return Session(store, session_id) if session_id else None


def named_session(store: Store, name: str) -> Session:
    if session := find_session(store, name):
        return session
    names = {row[0].casefold(): row[0] for row in store.rows("SELECT name FROM sessions")}
    nearest = difflib.get_close_matches(name.casefold(), names, 1)
    advice = f"Did you mean {names[nearest[0]]}?" if nearest else "`multimon sessions` lists them."
    raise InputError(f"There is no session {name}. {advice}")


def last_session(store: Store) -> Session | None:
    """The one that this shell used last or, in a new shell, the one that anybody did."""
    known = [row[0] for row in store.rows("SELECT id FROM sessions ORDER BY used_at DESC")]
    own = [session_id for session_id in shells.remembered(store) if session_id in known]
    return Session(store, (own or known)[0]) if known else None


def name_for_own_data(store: Store, name: str | None) -> str | None:
    """Unless they name it, a user's own texts and photos stay out of the demo's session, with its pairs and models."""
    after_the_demo = name is None and (last := last_session(store)) and last.name == DEMO_SESSION
    return DEFAULT_NAME if after_the_demo else name


def open_session(store: Store, name: str | None = None) -> Session:
    """The named session, or else the last one used, created if need be. It becomes the last one used."""
    session = last_session(store) if name is None else find_session(store, name)
    if session is None:
        with store.write():
            name = DEFAULT_NAME if name is None else name
            session = find_session(store, name) or _create(store, name)
    shells.remember(store, session.id)
    # Reading never waits for a writer. On a full disk, too, the work can still be read and exported to another.
    with suppress(sqlite3.OperationalError):
        if store.can_write():
            store.execute("UPDATE sessions SET used_at = ? WHERE id = ?", [time.time(), session.id])
    return session


def discard_if_unused(session: Session) -> None:
    """For a session that a command has just created. One with a job that can be resumed has been used."""
    with session.store.write():
        session.store.execute(
            """DELETE FROM sessions WHERE id = ?1 AND revision = 0
               AND NOT EXISTS (SELECT 1 FROM jobs WHERE session_id = ?1 AND state != 'failed')""",
            [session.id],
        )


def unused_name(store: Store, wanted: str) -> str:
    name, number = wanted, 1
    while find_session(store, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def list_sessions(store: Store) -> list[SessionSummary]:
    """The last one used first."""
    rows = store.rows(
        """SELECT s.id, s.name, s.created_at, s.used_at, coalesce(sum(n), 0) AS cases,
                  coalesce(sum(n * is_failure), 0) AS failures,
                  coalesce(sum(n * (label IN ('keep', 'fail'))), 0) AS kept
           FROM sessions s LEFT JOIN tallies ON session_id = s.id GROUP BY s.id ORDER BY used_at DESC"""
    )
    return [cast(SessionSummary, {**row, "encoder": Session(store, row["id"]).settings.get("encoder")}) for row in rows]


def rename_session(session: Session, name: str) -> None:
    with session.change():
        if name != session.name:
            check_new_name(session.store, name)
            session.store.execute("UPDATE sessions SET name = ? WHERE id = ?", [name, session.id])


def delete_session(session: Session, images_in_use: Sequence[str]) -> None:
    """A job that is running in it stops at its next step. Each tool gives a query for the images that it needs."""
    with session.store.write():
        session.store.execute("DELETE FROM sessions WHERE id = ?", [session.id])
        session.store.execute("DELETE FROM corpora WHERE id NOT IN (SELECT coalesce(corpus_id, 0) FROM sessions)")
        # Another session's unfinished job may hold rows that nothing refers to yet.
        if not session.store.value("SELECT 1 FROM jobs WHERE state != 'done' AND NOT quick"):
            session.store.execute(f"DELETE FROM images WHERE id NOT IN ({' UNION '.join(images_in_use)})")
            session.store.execute("DELETE FROM outputs WHERE content NOT IN (SELECT content FROM images)")


def copy_session(source: Session, name: str) -> Session:
    """Everything but its jobs and its undo history."""
    store = source.store
    with store.write():
        copy = _create(store, name)
        names = {"old": source.id, "new": copy.id}
        # Copied rows keep their order, with ids shifted past every id ever used.
        for table in ("findings", "cases"):
            last = store.value("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]) or 0
            first = store.value(f"SELECT min(id) FROM {table} WHERE session_id = ?", [source.id]) or 0
            names[table] = last + 1 - first

        def copy_rows(table: str, where: str = "session_id = :old", **changed: str) -> None:
            changed = {"id": "NULL", "session_id": ":new", "job_id": "NULL"} | changed
            values = ", ".join(changed.get(column, column) for column in _columns(store, table))
            store.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where} ORDER BY rowid", names)

        store.execute(
            "UPDATE sessions SET corpus_id = (SELECT corpus_id FROM sessions WHERE id = :old) WHERE id = :new", names
        )
        copy_rows("findings", id="id + :findings", parent="parent + :findings")
        copy_rows("cases", id="id + :cases", finding_id="finding_id + :findings")
        # The schema says which other tables belong to a session, so a new tool's are copied too.
        for (table,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            columns = _columns(store, table)
            if "case_id" in columns:
                of_cases = "case_id IN (SELECT id FROM cases WHERE session_id = :old)"
                copy_rows(table, of_cases, case_id="case_id + :cases", finding_id="finding_id + :findings")
            elif "session_id" in columns and table not in ("findings", "cases", "tallies", "jobs", "actions"):
                copy_rows(table, finding_id="finding_id + :findings")
    return copy


def _columns(store: Store, table: str) -> list[str]:
    return [row[0] for row in store.rows("SELECT name FROM pragma_table_info(?)", [table])]


def _create(store: Store, name: str) -> Session:
    check_new_name(store, name)
    return Session(store, store.insert("sessions", name=name, created_at=time.time(), used_at=0))


def check_new_name(store: Store, name: str) -> None:
    if not name.strip() or len(name) > 100 or inert(name) != name:
        raise InputError("A session's name is one line of 1 to 100 characters.")
    if find_session(store, name):
        raise InputError(f"There is already a session {name}. Choose another name.")
