"""A session: one analyst's work on one encoder."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.connection import Store
from multimon_core.text.strings import inert

DEFAULT_NAME = "default"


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

    def get(self, name: str, default: Any = None) -> Any:
        value = self.store.value("SELECT value FROM session_values WHERE session_id = ? AND name = ?", [self.id, name])
        return default if value is None else json.loads(value)

    def set(self, name: str, value: Any) -> None:
        with self.change():
            self.store.execute(
                "INSERT OR REPLACE INTO session_values VALUES (?, ?, ?)", [self.id, name, json.dumps(value)]
            )

    def record(self, kind: str, **facts: Any) -> None:
        """Note something that the results depend on, for the manifest."""
        self.store.execute("INSERT OR IGNORE INTO provenance VALUES (?, ?, ?)", [self.id, kind, json.dumps(facts)])

    def recorded(self, kind: str) -> list[dict[str, Any]]:
        rows = self.store.rows(
            "SELECT value FROM provenance WHERE session_id = ? AND kind = ? ORDER BY rowid", [self.id, kind]
        )
        return [json.loads(row[0]) for row in rows]


def find_session(store: Store, name: str) -> Session | None:
    session_id = store.value("SELECT id FROM sessions WHERE name = ?", [name])
    return Session(store, session_id) if session_id else None


def named_session(store: Store, name: str) -> Session:
    session = find_session(store, name)
    if session is None:
        raise InputError(f"There is no session {name}. `multimon sessions` lists them.")
    return session


def last_session(store: Store) -> Session | None:
    session_id = store.value("SELECT id FROM sessions ORDER BY used_at DESC LIMIT 1")
    return Session(store, session_id) if session_id else None


def open_session(store: Store, name: str | None = None) -> Session:
    """The named session, or else the last one used, created if need be. It becomes the last one used."""
    session = None
    try:
        with store.write():
            session = last_session(store) if name is None else find_session(store, name)
            opened = session or _create(store, DEFAULT_NAME if name is None else name)
            store.execute("UPDATE sessions SET used_at = ? WHERE id = ?", [time.time(), opened.id])
    except sqlite3.OperationalError:
        # On a full disk the work can still be read, and exported to another.
        if session is None:
            raise
    return session or opened


def unused_name(store: Store, wanted: str) -> str:
    name, number = wanted, 1
    while find_session(store, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def list_sessions(store: Store) -> list[dict[str, Any]]:
    """The last one used first."""
    rows = store.rows(
        """SELECT s.id, s.name, s.created_at, s.used_at, coalesce(sum(n), 0) AS cases,
                  coalesce(sum(n * is_failure), 0) AS failures,
                  coalesce(sum(n * (label IN ('keep', 'fail'))), 0) AS kept
           FROM sessions s LEFT JOIN tallies ON session_id = s.id GROUP BY s.id ORDER BY used_at DESC"""
    )
    return [{**row, "encoder": Session(store, row["id"]).get("settings", {}).get("encoder")} for row in rows]


def rename_session(session: Session, name: str) -> None:
    with session.change():
        if name != session.name:
            check_new_name(session.store, name)
            session.store.execute("UPDATE sessions SET name = ? WHERE id = ?", [name, session.id])


def delete_session(session: Session) -> None:
    """A job that is running in it stops at its next step."""
    with session.store.write():
        session.store.execute("DELETE FROM sessions WHERE id = ?", [session.id])
        session.store.execute("DELETE FROM corpora WHERE id NOT IN (SELECT coalesce(corpus_id, 0) FROM sessions)")
        # Another session's unfinished job may hold rows that nothing refers to yet.
        if not session.store.value("SELECT 1 FROM jobs WHERE state != 'done' AND NOT quick"):
            session.store.execute(
                """DELETE FROM images WHERE id NOT IN (SELECT image_id FROM pool UNION SELECT image_id FROM image_tests
                   UNION SELECT image_a FROM image_pairs UNION SELECT image_b FROM image_pairs
                   UNION SELECT image_id FROM caption_errors UNION SELECT value FROM probes, json_each(image_ids)
                   UNION SELECT coalesce(image_id, 0) FROM set_cases
                   UNION SELECT coalesce(neighbour_id, 0) FROM set_cases
                   UNION SELECT atom FROM findings, json_tree(evidence, '$._probes') WHERE atom IS NOT NULL)"""
            )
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
            changed = {"id": "NULL", "session_id": ":new"} | changed
            columns = [row["name"] for row in store.rows(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(column, column) for column in columns)
            store.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where} ORDER BY rowid", names)

        store.execute(
            "UPDATE sessions SET corpus_id = (SELECT corpus_id FROM sessions WHERE id = :old) WHERE id = :new", names
        )
        for table in ("session_values", "provenance", "batches", "pool"):
            copy_rows(table)
        copy_rows("calls", job_id="NULL")
        copy_rows("findings", id="id + :findings", parent="parent + :findings")
        copy_rows("cases", id="id + :cases", finding_id="finding_id + :findings", job_id="NULL")
        for table in ("pairs", "labels", "image_tests", "image_pairs", "caption_errors", "probes", "set_cases"):
            copy_rows(table, "case_id IN (SELECT id FROM cases WHERE session_id = :old)", case_id="case_id + :cases")
    return copy


def _create(store: Store, name: str) -> Session:
    check_new_name(store, name)
    return Session(store, store.insert("sessions", name=name, created_at=time.time(), used_at=0))


def check_new_name(store: Store, name: str) -> None:
    if not name.strip() or len(name) > 100 or inert(name) != name:
        raise InputError("A session's name is one line of 1 to 100 characters.")
    if find_session(store, name):
        raise InputError(f"There is already a session {name}. Choose another name.")
