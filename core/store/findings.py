"""What the findings of every tool share. A finding is a named group of cases."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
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


class FindingVerdict(StrEnum):
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True, kw_only=True)
class Finding(Generic[Evidence]):
    """A tool that works out figures of its own adds them in a subclass."""

    id: int
    name: str
    # What the job that found it has measured.
    evidence: Evidence
    # It takes in the children.
    tally: Tally
    kind: str = FOUND
    description: str = ""
    named_by: str = ""
    # The finding that it is a part of.
    parent: int | None = None
    # The class that its cases belong to.
    expected: str | None = None
    # The analyst's. Grouping again leaves a pinned finding as it is, and a muted one gets no new cases.
    verdict: FindingVerdict | None = None
    pinned: bool = False
    muted: bool = False

    def as_json(self) -> Mapping[str, Any]:
        named = {"id": self.id, "name": self.name, "description": self.description, "verdict": self.verdict}
        return named | {name: value for name, value in self.evidence.items() if not name.startswith("_")}


AnyFinding = TypeVar("AnyFinding", bound=Finding[Any])


def list_findings(session: Session, tool: str) -> list[Finding[Any]]:
    """In their order of rank, each followed by its children."""
    counts = tallies(session, tool)
    sql = "SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired ORDER BY rank, id"
    findings = [_parse(row, counts[row["id"]]) for row in session.store.rows(sql, [session.id, tool])]
    families = {finding.id: [finding] for finding in findings if finding.parent is None}
    for child in findings:
        if child.parent in families:
            families[child.parent].append(child)
            counts[child.parent].add(child.tally)
    return [finding for family in families.values() for finding in family]


def _parse(row: sqlite3.Row, tally: Tally) -> Finding[Any]:
    return Finding(
        **{name: row[name] for name in ("id", "name", "kind", "description", "named_by", "parent", "expected")},
        evidence=json.loads(row["evidence"]),
        tally=tally,
        verdict=FindingVerdict(row["verdict"]) if row["verdict"] else None,
        pinned=bool(row["pinned"]),
        muted=bool(row["muted"]),
    )


def extended(finding: Finding[Any], subclass: type[AnyFinding], **figures: Any) -> AnyFinding:
    """The same finding, with a tool's own figures."""
    return subclass(**vars(finding) | figures)


def matching(findings: Iterable[AnyFinding], wanted: str | int, names_first: bool = False) -> list[AnyFinding]:
    """Those of this id or name, in any case. Typed digits may be either, and are first tried as an id."""
    findings = list(findings)
    numbered = [one for one in findings if str(one.id) == str(wanted)]
    named = [one for one in findings if isinstance(wanted, str) and one.name.casefold() == wanted.casefold()]
    return (named or numbered) if names_first else (numbered or named)


def find_finding(session: Session, tool: str, wanted: str | int) -> Finding[Any]:
    """By id or by name."""
    if found := matching(list_findings(session, tool), wanted):
        return found[0]
    raise InputError(f"The session's {tool} have no finding {wanted}. `multimon {tool} findings` lists them.")


def add_finding(
    session: Session, tool: str, name: str, description: str, named_by: str, kind: str = FOUND, **flags: bool
) -> int:
    wording = {"name": name, "description": description, "named_by": named_by}
    with session.change():
        return session.store.insert("findings", session_id=session.id, tool=tool, kind=kind, **wording, **flags)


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
