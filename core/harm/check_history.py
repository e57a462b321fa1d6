"""What each check of a set found, so that a category can be followed from checkpoint to checkpoint."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.harm.figures import FEWEST_TRIALS
from multimon_core.harm.results import Checkpoint
from multimon_core.store.sessions import Session


class Line(NamedTuple):
    """One category's figure at each checkpoint, and how many cases stand behind it."""

    name: str
    values: list[float | None]
    # Empty for checks whose counts were not stored.
    counts: list[int]

    @property
    def too_few(self) -> bool:
        return bool(self.counts) and max(self.counts) < FEWEST_TRIALS

    @property
    def n(self) -> str:
        """A range, where some checkpoint could not be judged on all of the cases."""
        return "–".join(f"{count:,}" for count in sorted({min(self.counts), max(self.counts)})) if self.counts else ""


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


def series(history: Sequence[Checkpoint]) -> dict[str, list[Line]]:
    """By measure. Collisions under two rules are two measures."""
    measures = {"wrong on photos": [(point["wrong"], point["photos"]) for point in history]}
    for rule in dict.fromkeys(point["rule"] for point in history):
        title = f"still colliding, {rule}" if rule else "still colliding"
        measures[title] = [(point["rates"], point["n"]) if point["rule"] == rule else ({}, {}) for point in history]
    return {title: lines for title, points in measures.items() if (lines := _lines(points))}


def _lines(points: Sequence[tuple[dict[str, float | None], dict[str, int]]]) -> list[Line]:
    return [
        Line(name or "all", [values.get(name) for values, _ in points], [n[name] for _, n in points if name in n])
        for name in dict.fromkeys(name for values, _ in points for name in values)
    ]


def _identity(point: Checkpoint) -> tuple[str, str]:
    return point["encoder"], point["revision"]
