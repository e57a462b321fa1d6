"""What the findings of every tool share. A finding is a named group of cases."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError
from multimon_core.store.history import Aspect, action
from multimon_core.store.sessions import Session

# The kind of an ordinary finding. A tool may have more.
FOUND = "found"
# Each tool has a typed record for it.
Evidence = TypeVar("Evidence", bound=Mapping[str, Any], covariant=True)


@dataclass
class Tally:
    # How many cases a list shows.
    shown: int = 0
    cases_by_source: Counter[str] = field(default_factory=Counter)
    failures_by_source: Counter[str] = field(default_factory=Counter)
    # Cases without a label count under "".
    labels: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return self.cases_by_source.total()

    @property
    def failures(self) -> int:
        return self.failures_by_source.total()

    def rate_among(self, *sources: str) -> Rate:
        """Name only sources whose cases were not picked for failing."""
        failures = sum(self.failures_by_source[source] for source in sources)
        return wilson(failures, sum(self.cases_by_source[source] for source in sources))

    def add(self, other: "Tally") -> None:
        for name in vars(self):
            setattr(self, name, getattr(self, name) + getattr(other, name))


def tallies(session: Session, tool: str) -> defaultdict[int, Tally]:
    """By finding; cases without one count under 0."""
    result: defaultdict[int, Tally] = defaultdict(Tally)
    sql = "SELECT * FROM tallies WHERE session_id = ? AND tool = ? AND n > 0"
    for row in session.store.rows(sql, [session.id, tool]):
        tally = result[row["finding_id"]]
        tally.cases_by_source[row["source"]] += row["n"]
        tally.labels[row["label"]] += row["n"]
        if row["is_failure"]:
            tally.failures_by_source[row["source"]] += row["n"]
        if row["label"] or not row["hidden"]:
            tally.shown += row["n"]
    return result


def add_finding(
    session: Session, tool: str, name: str, description: str, named_by: str, kind: str = FOUND, **flags: bool
) -> int:
    wording = {"name": name, "description": description, "named_by": named_by}
    with session.change():
        return session.store.insert("findings", session_id=session.id, tool=tool, kind=kind, **wording, **flags)


# Findings that a job measured, and that carry its evidence. One may have others as its parts.
class FindingVerdict(StrEnum):
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Finding(Generic[Evidence]):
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


def list_findings(session: Session, tool: str) -> list[Finding[Any]]:
    """In their order of rank, each followed by its children."""
    counts = tallies(session, tool)
    sql = "SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired ORDER BY rank, id"
    rows = session.store.rows(sql, [session.id, tool])
    families: dict[int, list[Finding[Any]]] = {row["id"]: [] for row in rows if row["parent"] is None}
    for row in sorted(rows, key=lambda row: row["parent"] is not None):
        if (family := families.get(row["parent"] or row["id"])) is not None:
            named = {name: row[name] for name in ("id", "parent", "name", "description")}
            verdict = FindingVerdict(row["verdict"]) if row["verdict"] else None
            family.append(
                Finding(**named, verdict=verdict, evidence=json.loads(row["evidence"]), tally=counts[row["id"]])
            )
            if row["parent"]:
                family[0].tally.add(counts[row["id"]])
    return [finding for family in families.values() for finding in family]


def find_finding(session: Session, tool: str, wanted: str | int) -> Finding[Any]:
    """By id or by name."""
    findings = list_findings(session, tool)
    named = [finding for finding in findings if finding.name.casefold() == str(wanted).casefold()]
    if found := [finding for finding in findings if str(finding.id) == str(wanted)] or named:
        return found[0]
    raise InputError(f"The session's {tool} have no finding {wanted}. `multimon {tool} findings` lists them.")


def save_finding(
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
        finding_id = session.store.value(sql, [session.id, tool, key])
        finding_id = finding_id or add_finding(session, tool, name, description, "multimon")
        session.store.execute(
            """UPDATE findings SET key = ?, name = ?, description = ?, evidence = ?, rank = ?, parent = ?, retired = 0
               WHERE id = ?""",
            [key, name, description, json.dumps(evidence), rank, parent, finding_id],
        )
    return finding_id


def retire_findings(session: Session, ids: Collection[int]) -> None:
    """Out of sight, with their cases and labels, until a job finds them again."""
    with session.change():
        session.store.execute_many("UPDATE findings SET retired = 1 WHERE id = ?", [[finding_id] for finding_id in ids])


def remove_finding(session: Session, finding: Finding[Any]) -> None:
    with action(session, f"remove {finding.name}") as change:
        change.set(Aspect.RETIRED, [finding.id], True)


def judge_finding(session: Session, finding: Finding[Any], verdict: FindingVerdict | None) -> None:
    with action(session, f"{verdict or 'cleared'} {finding.name}") as change:
        change.set(Aspect.VERDICT, [finding.id], verdict)
