"""Job rows: the only channel between the interface and the worker."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypedDict, cast

from multimon_core.config.environment import worker_name
from multimon_core.store.connection import Store, marks
from multimon_core.store.sessions import Session


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


ACTIVE = (State.QUEUED, State.RUNNING)
_JSON_COLUMNS = ("arguments", "settings", "controls", "checkpoint", "result")


class JobJson(TypedDict):
    id: int
    kind: str
    state: State
    stage: str
    done: int
    total: int
    seconds_left: float | None
    error: str | None
    arguments: dict[str, Any]
    created_at: float
    finished_at: float | None


@dataclass(frozen=True)
class Job:
    """Its arguments and result are JSON here. Its kind gives them their types."""

    id: int
    session_id: int
    kind: str
    arguments: dict[str, Any]
    settings: dict[str, Any]
    quick: bool
    state: State
    # The name of the lock that its process holds.
    runner: str
    attempts: int
    cancel: bool
    controls: dict[str, Any]
    checkpoint: dict[str, Any]
    stage: str
    done: int
    total: int
    seconds_left: float | None
    result: dict[str, Any] | None
    error: str | None
    created_at: float
    finished_at: float | None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    def as_json(self) -> JobJson:
        return cast(JobJson, {name: getattr(self, name) for name in JobJson.__annotations__})


def add_job(session: Session, kind: str, arguments: dict[str, Any], settings: dict[str, Any], **columns: Any) -> int:
    """Unless `columns` say otherwise, it is queued for this shell's worker."""
    usual = {"quick": False, "state": State.QUEUED, "runner": worker_name()}
    columns = {"arguments": arguments, "settings": settings} | usual | columns
    return session.store.insert("jobs", session_id=session.id, kind=kind, created_at=time.time(), **_encoded(columns))


def update_job(store: Store, job_id: int, **columns: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    store.execute(f"UPDATE jobs SET {assignments} WHERE id = ?", [*_encoded(columns).values(), job_id])


def interrupt(store: Store, job_id: int) -> None:
    """Unless it has just ended by itself."""
    store.execute("UPDATE jobs SET state = ? WHERE id = ? AND state = ?", [State.INTERRUPTED, job_id, State.RUNNING])


def drop_queued(session: Session, kind: str) -> None:
    sql = "DELETE FROM jobs WHERE state = ? AND kind = ? AND +session_id = ?"
    session.store.execute(sql, [State.QUEUED, kind, session.id])


def drop_quick_jobs_before(store: Store, job_id: int) -> None:
    store.execute("DELETE FROM jobs WHERE quick AND id < ? AND finished_at", [job_id])


def get_job(store: Store, job_id: int) -> Job | None:
    return next(iter(_select(store, "id = ?", job_id)), None)


def is_cancelled(store: Store, job_id: int) -> bool:
    """A job whose row is gone has had its session deleted, and must stop too."""
    return store.value("SELECT cancel FROM jobs WHERE id = ?", [job_id]) != 0


def stored_settings(store: Store, job_id: int) -> dict[str, Any]:
    return json.loads(store.value("SELECT settings FROM jobs WHERE id = ?", [job_id]) or "{}")


def session_jobs(session: Session, most: int = -1) -> list[Job]:
    """Newest first, without the quick requests."""
    return _select(session.store, "session_id = ? AND quick = 0 ORDER BY id DESC LIMIT ?", session.id, most)


def active_jobs(store: Store, states: Collection[State] = ACTIVE) -> list[Job]:
    """Those of every session, oldest first."""
    return _select(store, f"state IN ({marks(states)}) ORDER BY id", *states)


def queued_for(store: Store, runner: str) -> list[Job]:
    """Oldest first."""
    return _select(store, "state = ? AND runner = ? ORDER BY id", State.QUEUED, runner)


def log(store: Store, job_id: int, message: str, notable: bool = False) -> None:
    sql = "INSERT INTO job_log SELECT id, ?, ?, ? FROM jobs WHERE id = ?"
    store.execute(sql, [time.time(), message, notable, job_id])


def read_log(store: Store, job_id: int) -> list[tuple[float, str]]:
    sql = "SELECT created_at, message FROM job_log WHERE job_id = ? ORDER BY rowid"
    return [tuple(row) for row in store.rows(sql, [job_id])]


def last_note(store: Store, job_id: int) -> str:
    sql = "SELECT message FROM job_log WHERE job_id = ? AND notable ORDER BY rowid DESC LIMIT 1"
    return store.value(sql, [job_id]) or ""


def _select(store: Store, where: str, *parameters: Any) -> list[Job]:
    found = []
    for row in store.rows(f"SELECT * FROM jobs WHERE {where}", parameters):
        decoded = {name: json.loads(row[name]) for name in _JSON_COLUMNS if row[name]}
        found.append(Job(**{**row, **decoded, "state": State(row["state"])}))
    return found


def _encoded(columns: dict[str, Any]) -> dict[str, Any]:
    return {name: json.dumps(value) if name in _JSON_COLUMNS else value for name, value in columns.items()}
