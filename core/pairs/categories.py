"""The findings of the Pairs tool, which it calls categories."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError
from multimon_core.store.sessions import Session

FOUND, OTHER, CONTROL, PROBE = "found", "other", "control", "probe"
# A category of image pairs, which sorting and writing texts leave alone.
VISUAL = "visual"
# Scraped and imported cases were picked for failing, so only these sources say how often a finding fails.
TRIAL_SOURCES = ("llm", "edits", "probe")
_STANDING = {
    OTHER: "Cases that fit no other group.",
    CONTROL: "A word swapped for an unrelated thing. A sound encoder tells these apart, so this rate should be low.",
}
_KIND_ORDER = (FOUND, OTHER, VISUAL, PROBE, CONTROL)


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
            "discovered": self.kind in (FOUND, OTHER, VISUAL),
            "muted": self.muted,
        }


def list_findings(session: Session, tool: str) -> list[Finding]:
    """In a steady order, with the control last. The two standing findings appear once they hold something."""
    counts = tallies(session, tool)
    rows = session.store.rows(
        "SELECT * FROM findings WHERE session_id = ? AND tool = ? AND NOT retired", [session.id, tool]
    )
    findings = [
        Finding(
            r["id"],
            r["kind"],
            r["name"],
            r["description"],
            r["named_by"],
            bool(r["pinned"]),
            bool(r["muted"]),
            counts[r["id"]],
        )
        for r in rows
        if r["kind"] not in _STANDING or counts[r["id"]].size
    ]
    return sorted(findings, key=lambda finding: (_KIND_ORDER.index(finding.kind), finding.id))


def find_finding(session: Session, tool: str, wanted: str | int) -> Finding:
    """By id or by name."""
    findings = list_findings(session, tool)
    matches = [f for f in findings if str(f.id) == str(wanted)] or [
        f for f in findings if f.name.casefold() == str(wanted).casefold()
    ]
    if not matches:
        known = ", ".join(f"{finding.id} {finding.name}" for finding in findings) or "none yet"
        raise InputError(f"The session has no category {wanted}. It has: {known}.")
    return matches[0]


def standing_finding(session: Session, tool: str, kind: str) -> int:
    """The id of `other` or of `control`."""
    with session.store.write():
        sql = "SELECT id FROM findings WHERE session_id = ? AND tool = ? AND kind = ?"
        return session.store.value(sql, [session.id, tool, kind]) or add_finding(
            session, tool, kind, _STANDING[kind], "multimon", kind
        )


def rehome_orphans(session: Session) -> None:
    """Cases whose finding has been retired go to `other`. In the other tools they stay with it, out of sight."""
    sql = """SELECT id, tool FROM findings f WHERE session_id = ? AND retired AND tool = 'pairs'
             AND EXISTS (SELECT 1 FROM cases WHERE finding_id = f.id)"""
    for finding_id, tool in session.store.rows(sql, [session.id]):
        other = standing_finding(session, tool, OTHER)
        session.store.execute("UPDATE cases SET finding_id = ?, pinned = 0 WHERE finding_id = ?", [other, finding_id])


def regroup(
    session: Session,
    tool: str,
    new: Sequence[tuple[str, str, str, Sequence[int]]],
    additions: Mapping[int, Sequence[int]],
    other: Sequence[int],
) -> None:
    """Replace the findings that the analyst has not shaped with `new` ones: name, description, namer and cases.

    A name that comes back keeps its id. What the analyst pinned while the grouping ran is left alone.
    """
    store = session.store
    with session.change():
        found = [finding for finding in list_findings(session, tool) if finding.kind == FOUND]
        pinned = {finding.id for finding in found if finding.pinned or finding.muted}
        unclaimed = {finding.name.casefold(): finding.id for finding in found if finding.id not in additions}
        members = {standing_finding(session, tool, OTHER): other, **additions}
        for name, description, named_by, case_ids in new:
            finding_id = unclaimed.pop(name.casefold(), None) or add_finding(session, tool, name, description, named_by)
            if finding_id not in pinned:
                store.execute(
                    "UPDATE findings SET description = ?, named_by = ? WHERE id = ?",
                    [description, named_by, finding_id],
                )
            members[finding_id] = case_ids
        for finding_id, case_ids in members.items():
            store.execute(
                """UPDATE cases SET finding_id = ? WHERE id IN (SELECT value FROM json_each(?)) AND NOT pinned
                   AND coalesce(finding_id, 0) NOT IN (SELECT value FROM json_each(?))""",
                [finding_id, json.dumps(list(case_ids)), json.dumps(list(pinned))],
            )
        store.execute_many(
            "UPDATE findings SET retired = 1 WHERE id = ?", [[id_] for id_ in set(unclaimed.values()) - pinned]
        )
        rehome_orphans(session)
