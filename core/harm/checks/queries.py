"""Storing and reading what each `check` found."""

import json

from multimon_core.harm.checks.results import Checkpoint
from multimon_core.store.sessions import Session


def record_check(session: Session, set_key: str, points: list[Checkpoint]) -> list[Checkpoint]:
    """Gives the set's whole history. A checkpoint that is checked again keeps its place, with the new figures."""
    store = session.store
    with session.change():
        sql = "SELECT id, point FROM checks WHERE session_id = ? AND set_key = ? ORDER BY id"
        known = {_identity(json.loads(point)): id_ for id_, point in store.rows(sql, [session.id, set_key])}
        for point in points:
            if id_ := known.get(_identity(point)):
                store.execute("UPDATE checks SET point = ? WHERE id = ?", [json.dumps(point), id_])
            else:
                store.insert("checks", session_id=session.id, set_key=set_key, point=json.dumps(point))
        return [json.loads(point) for _, point in store.rows(sql, [session.id, set_key])]


def histories(session: Session) -> list[list[Checkpoint]]:
    """One for each set, the set that was first checked last coming first."""
    found: dict[str, list[Checkpoint]] = {}
    for key, point in session.store.rows(
        "SELECT set_key, point FROM checks WHERE session_id = ? ORDER BY id", [session.id]
    ):
        found.setdefault(key, []).append(json.loads(point))
    return list(reversed(found.values()))


def _identity(point: Checkpoint) -> tuple[str, str]:
    return point["encoder"], point["revision"]
