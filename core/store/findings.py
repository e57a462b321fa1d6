"""Findings: named groups of cases. In the Pairs tool they are called categories."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from multimon_core.errors import InputError
from multimon_core.stats import Rate, wilson
from multimon_core.store.sessions import Session

FOUND, OTHER, CONTROL, PROBE = "found", "other", "control", "probe"
# Scraped and imported cases were picked for failing, so only these sources say how often a finding fails.
TRIAL_SOURCES = ("llm", "edits", "probe")
_STANDING = {
    OTHER: "Cases that fit no other group.",
    CONTROL: "A word swapped for an unrelated thing. A sound encoder tells these apart, so this rate should be low.",
}
_KIND_ORDER = (FOUND, OTHER, PROBE, CONTROL)


@dataclass
class Tally:
    size: int = 0
    shown: int = 0
    failures: int = 0
    tried: int = 0
    tried_failures: int = 0
    labels: Counter[str] = field(default_factory=Counter)

    @property
    def rate(self) -> Rate:
        return wilson(self.tried_failures, self.tried)


@dataclass(frozen=True)
class Finding:
    id: int
    kind: str
    name: str
    description: str
    named_by: str
    pinned: bool
    muted: bool
    tally: Tally

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "size": self.tally.size,
            "failures": self.tally.failures,
            **self.tally.rate,
            "named_by": self.named_by,
            "discovered": self.kind in (FOUND, OTHER),
            "muted": self.muted,
        }


def tallies(session: Session, tool: str) -> defaultdict[int, Tally]:
    """By finding; cases without one count under 0."""
    result: defaultdict[int, Tally] = defaultdict(Tally)
    for row in session.store.rows("SELECT * FROM tallies WHERE session_id = ? AND tool = ? AND n > 0", [session.id, tool]):
        tally, n = result[row["finding_id"]], row["n"]
        tally.size += n
        tally.shown += n * (not row["hidden"] or bool(row["label"]))
        tally.failures += n * row["is_failure"]
        tally.labels[row["label"]] += n
        if row["source"] in TRIAL_SOURCES:
            tally.tried += n
            tally.tried_failures += n * row["is_failure"]
    return result


def list_findings(session: Session, tool: str) -> list[Finding]:
    """In a steady order, with the control last. The two standing findings appear once they hold something."""
    counts = tallies(session, tool)
    rows = session.store.rows("SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired", [session.id, tool])
    findings = [
        Finding(r["id"], r["kind"], r["name"], r["description"], r["named_by"], bool(r["pinned"]), bool(r["muted"]), counts[r["id"]])
        for r in rows
        if r["kind"] not in _STANDING or counts[r["id"]].size
    ]
    return sorted(findings, key=lambda finding: (_KIND_ORDER.index(finding.kind), finding.id))


def find_finding(session: Session, tool: str, wanted: str | int) -> Finding:
    """By id or by name."""
    findings = list_findings(session, tool)
    matches = [f for f in findings if str(f.id) == str(wanted)] or [f for f in findings if f.name.casefold() == str(wanted).casefold()]
    if not matches:
        known = ", ".join(f"{finding.id} {finding.name}" for finding in findings) or "none yet"
        raise InputError(f"The session has no category {wanted}. It has: {known}.")
    return matches[0]


def add_finding(session: Session, tool: str, name: str, description: str, named_by: str, kind: str = FOUND, **flags: bool) -> int:
    with session.change():
        return session.store.insert(
            "findings", session_id=session.id, tool=tool, kind=kind, name=name, description=description, named_by=named_by, **flags
        )


def standing_finding(session: Session, tool: str, kind: str) -> int:
    """The id of `other` or of `control`."""
    with session.store.write():
        sql = "SELECT id FROM findings WHERE session_id = ? AND tool = ? AND kind = ?"
        return session.store.value(sql, [session.id, tool, kind]) or add_finding(session, tool, kind, _STANDING[kind], "multimon", kind)


def rehome_orphans(session: Session) -> None:
    """Cases whose finding has been retired go to `other`."""
    sql = """SELECT id, tool FROM findings f WHERE session_id = ? AND retired
             AND EXISTS (SELECT 1 FROM cases WHERE finding_id = f.id)"""
    for finding_id, tool in session.store.rows(sql, [session.id]):
        other = standing_finding(session, tool, OTHER)
        session.store.execute("UPDATE cases SET finding_id = ?, pinned = 0 WHERE finding_id = ?", [other, finding_id])
