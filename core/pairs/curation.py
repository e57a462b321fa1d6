"""The analyst's changes to findings. Each can be undone, and each survives grouping again."""

import json
from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.store.findings import CONTROL, OTHER, Finding, add_finding, list_findings
from multimon_core.store.history import Action, action
from multimon_core.store.labels import ANALYST, check_cases
from multimon_core.store.sessions import Session

MAX_NAME = 60


def reword(session: Session, tool: str, finding: Finding, name: str, description: str) -> None:
    _check_editable(finding)
    with action(session, f"reword {finding.name}") as change:
        change.set(
            "wording", [finding.id], _checked_name(session, tool, name, finding.id), description.strip(), ANALYST
        )
        change.set("pinned", [finding.id], True)


def add(session: Session, tool: str, name: str, description: str, case_ids: Sequence[int] = ()) -> int:
    """A new finding. Giving it cases splits them off from where they were."""
    with action(session, f"add {name}") as change:
        name = _checked_name(session, tool, name)
        # Born retired, so that undoing the next line takes it away.
        finding_id = add_finding(session, tool, name, description.strip(), ANALYST, pinned=True, retired=True)
        change.set("retired", [finding_id], False)
        _place(session, change, case_ids, finding_id)
    return finding_id


def move(session: Session, case_ids: Sequence[int], target: Finding) -> None:
    _check_destination(target)
    with action(session, f"move {len(case_ids):,} to {target.name}") as change:
        _place(session, change, case_ids, target.id)
        change.set("pinned", [target.id], True)


def merge(session: Session, source: Finding, target: Finding) -> None:
    _check_editable(source)
    _check_destination(target)
    if source.id == target.id:
        raise InputError("A category cannot be merged into itself. Choose another.")
    with action(session, f"merge {source.name} into {target.name}") as change:
        members = [row[0] for row in session.store.rows("SELECT id FROM cases WHERE finding_id = ?", [source.id])]
        change.set("place", members, target.id, True)
        change.set("pinned", [target.id], True)
        change.set("retired", [source.id], True)


def mute(session: Session, finding: Finding, muted: bool) -> None:
    """A muted finding gets no new cases from generation."""
    if finding.kind == CONTROL:
        raise InputError("The control cannot be muted: every rate is read against it.")
    with action(session, f"{'mute' if muted else 'unmute'} {finding.name}") as change:
        change.set("muted", [finding.id], muted)


def _place(session: Session, change: Action, case_ids: Sequence[int], finding_id: int) -> None:
    check_cases(session, case_ids)
    sql = """SELECT 1 FROM cases WHERE id IN (SELECT value FROM json_each(?))
             AND tool != (SELECT tool FROM findings WHERE id = ?)"""
    if session.store.value(sql, [json.dumps(list(case_ids)), finding_id]):
        raise InputError("A case cannot move into another tool's group. Check the ids.")
    sql = "SELECT c.id FROM findings f JOIN cases c ON finding_id = f.id WHERE f.session_id = ? AND kind = ?"
    if {row[0] for row in session.store.rows(sql, [session.id, CONTROL])}.intersection(case_ids):
        raise InputError("Control cases stay in the control, or its rate would mean nothing.")
    change.set("place", case_ids, finding_id, True)


def _check_editable(finding: Finding) -> None:
    if finding.kind in (OTHER, CONTROL):
        raise InputError(
            f"The category {finding.name} is built in and cannot be changed. Add one, and move cases to it."
        )


def _check_destination(finding: Finding) -> None:
    if finding.kind == CONTROL:
        raise InputError("Nothing can be moved into the control, or its rate would mean nothing.")


def _checked_name(session: Session, tool: str, name: str, own_id: int = 0) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A category's name has 1 to {MAX_NAME} characters.")
    taken = {finding.name.casefold() for finding in list_findings(session, tool) if finding.id != own_id}
    if name.casefold() in taken | {OTHER, CONTROL}:
        raise InputError(f"There is already a category {name}. Choose another name, or merge into it.")
    return name
