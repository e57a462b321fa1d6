"""Job rows: the only channel between the interface and the worker."""

import json
import time
from dataclasses import dataclass
from typing import Any

from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session

QUEUED, RUNNING, DONE, FAILED, CANCELLED, INTERRUPTED = (
    "queued",
    "running",
    "done",
    "failed",
    "cancelled",
    "interrupted",
)
ACTIVE = (QUEUED, RUNNING)
_JSON_COLUMNS = ("arguments", "settings", "controls", "checkpoint", "result")


@dataclass(frozen=True)
class Job:
    id: int
    session_id: int
    kind: str
    arguments: dict[str, Any]
    settings: dict[str, Any]
    quick: bool
    state: str
    runner: str | None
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

    def as_json(self) -> dict[str, Any]:
        names = (
            "id",
            "kind",
            "state",
            "stage",
            "done",
            "total",
            "seconds_left",
            "error",
            "arguments",
            "created_at",
            "finished_at",
        )
        return {name: getattr(self, name) for name in names}


def add_job(session: Session, kind: str, arguments: dict[str, Any], settings: dict[str, Any], **columns: Any) -> int:
    columns = {"arguments": arguments, "settings": settings, "quick": False, "state": QUEUED} | columns
    return session.store.insert("jobs", session_id=session.id, kind=kind, created_at=time.time(), **_encoded(columns))


def update_job(store: Store, job_id: int, **columns: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    store.execute(f"UPDATE jobs SET {assignments} WHERE id = ?", [*_encoded(columns).values(), job_id])


def select_jobs(store: Store, where: str, *parameters: Any) -> list[Job]:
    return [
        Job(
            **{
                name: json.loads(value) if name in _JSON_COLUMNS and value else value
                for name, value in dict(row).items()
            }
        )
        for row in store.rows(f"SELECT * FROM jobs WHERE {where}", parameters)
    ]


def get_job(store: Store, job_id: int) -> Job | None:
    return next(iter(select_jobs(store, "id = ?", job_id)), None)


def session_jobs(session: Session, most: int = -1) -> list[Job]:
    """Newest first, without the quick requests."""
    return select_jobs(session.store, "session_id = ? AND quick = 0 ORDER BY id DESC LIMIT ?", session.id, most)


def log(store: Store, job_id: int, message: str, notable: bool = False) -> None:
    store.execute(
        "INSERT INTO job_log SELECT id, ?, ?, ? FROM jobs WHERE id = ?", [time.time(), message, notable, job_id]
    )


def read_log(store: Store, job_id: int) -> list[tuple[float, str]]:
    return [
        tuple(row)
        for row in store.rows("SELECT created_at, message FROM job_log WHERE job_id = ? ORDER BY rowid", [job_id])
    ]


def last_note(store: Store, job_id: int) -> str:
    return (
        store.value("SELECT message FROM job_log WHERE job_id = ? AND notable ORDER BY rowid DESC LIMIT 1", [job_id])
        or ""
    )


def _encoded(columns: dict[str, Any]) -> dict[str, Any]:
    return {name: json.dumps(value) if name in _JSON_COLUMNS else value for name, value in columns.items()}
