"""Findings that a job measured, and that carry its evidence. One may have others as its parts."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

from multimon_core.errors import InputError
from multimon_core.store.findings import Tally, add_finding, tallies
from multimon_core.store.history import Aspect, action
from multimon_core.store.sessions import Session

# Each tool has a typed record for it.
Evidence = TypeVar("Evidence", bound=Mapping[str, Any], covariant=True)


class FindingVerdict(StrEnum):
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Group(Generic[Evidence]):
    """The tally takes in its children."""

    id: int
    parent: int | None
    name: str
    description: str
    verdict: FindingVerdict | None
    evidence: Evidence
    tally: Tally

    def as_json(self) -> dict[str, Any]:
        named = {"id": self.id, "name": self.name, "description": self.description, "verdict": self.verdict}
        return named | {name: value for name, value in self.evidence.items() if not name.startswith("_")}


def list_groups(session: Session, tool: str) -> list[Group[Any]]:
    """In their order of rank, each followed by its children."""
    counts = tallies(session, tool)
    sql = "SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired ORDER BY rank, id"
    rows = session.store.rows(sql, [session.id, tool])
    families: dict[int, list[Group[Any]]] = {row["id"]: [] for row in rows if row["parent"] is None}
    for row in sorted(rows, key=lambda row: row["parent"] is not None):
        if (family := families.get(row["parent"] or row["id"])) is not None:
            named = {name: row[name] for name in ("id", "parent", "name", "description")}
            verdict = FindingVerdict(row["verdict"]) if row["verdict"] else None
            family.append(
                Group(**named, verdict=verdict, evidence=json.loads(row["evidence"]), tally=counts[row["id"]])
            )
            if row["parent"]:
                family[0].tally.add(counts[row["id"]])
    return [group for family in families.values() for group in family]


def find_group(session: Session, tool: str, wanted: str | int) -> Group[Any]:
    """By id or by name."""
    groups = list_groups(session, tool)
    named = [group for group in groups if group.name.casefold() == str(wanted).casefold()]
    if found := [group for group in groups if str(group.id) == str(wanted)] or named:
        return found[0]
    raise InputError(f"The session's {tool} have no finding {wanted}. `multimon {tool} findings` lists them.")


def save_group(
    session: Session,
    tool: str,
    key: str,
    name: str,
    description: str,
    evidence: Mapping[str, Any],
    rank: float,
    parent: int | None = None,
) -> int:
    """A key that comes back keeps its id, its verdict and its cases. Evidence under a name with _ is not shown."""
    with session.change():
        sql = "SELECT id FROM findings WHERE session_id = ? AND tool = ? AND key = ?"
        group_id = session.store.value(sql, [session.id, tool, key])
        group_id = group_id or add_finding(session, tool, name, description, "multimon")
        session.store.execute(
            """UPDATE findings SET key = ?, name = ?, description = ?, evidence = ?, rank = ?, parent = ?, retired = 0
               WHERE id = ?""",
            [key, name, description, json.dumps(evidence), rank, parent, group_id],
        )
    return group_id


def retire_groups(session: Session, ids: Collection[int]) -> None:
    """Out of sight, with their cases and labels, until a job finds them again."""
    with session.change():
        session.store.execute_many("UPDATE findings SET retired = 1 WHERE id = ?", [[group_id] for group_id in ids])


def remove_group(session: Session, group: Group[Any]) -> None:
    with action(session, f"remove {group.name}") as change:
        change.set(Aspect.RETIRED, [group.id], True)


def judge_group(session: Session, group: Group[Any], verdict: FindingVerdict | None) -> None:
    with action(session, f"{verdict or 'cleared'} {group.name}") as change:
        change.set(Aspect.VERDICT, [group.id], verdict)
