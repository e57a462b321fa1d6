"""The analyst's changes to findings. Each can be undone, and each survives grouping again."""

from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.pairs.categories import Category, CategoryKind, list_categories
from multimon_core.pairs.pair import NAME
from multimon_core.pairs.queries import any_is_control, ids_in
from multimon_core.store.analysts import ANALYST
from multimon_core.store.cases import check_cases, tools_and_sources
from multimon_core.store.findings import add_finding
from multimon_core.store.history import Action, Aspect, action
from multimon_core.store.sessions import Session

MAX_NAME = 60


def reword(session: Session, finding: Category, name: str, description: str) -> None:
    _check_editable(finding)
    with action(session, f"reword {finding.name}") as change:
        change.set(Aspect.WORDING, [finding.id], _checked_name(session, name, finding.id), description.strip(), ANALYST)
        change.set(Aspect.PINNED, [finding.id], True)


def add(session: Session, name: str, description: str, case_ids: Sequence[int] = ()) -> int:
    """A new finding. Giving it cases splits them off from where they were."""
    with action(session, f"add {name}") as change:
        name = _checked_name(session, name)
        # Born retired, so that undoing the next line takes it away.
        finding_id = add_finding(session, NAME, name, description.strip(), ANALYST, pinned=True, retired=True)
        change.set(Aspect.RETIRED, [finding_id], False)
        _place(session, change, case_ids, finding_id)
    return finding_id


def move(session: Session, case_ids: Sequence[int], target: Category) -> None:
    _check_destination(target)
    with action(session, f"move {len(case_ids):,} to {target.name}") as change:
        _place(session, change, case_ids, target.id)
        change.set(Aspect.PINNED, [target.id], True)


def merge(session: Session, source: Category, target: Category) -> None:
    _check_editable(source)
    _check_destination(target)
    if source.id == target.id:
        raise InputError("A category cannot be merged into itself. Choose another.")
    with action(session, f"merge {source.name} into {target.name}") as change:
        change.set(Aspect.PLACE, ids_in(session, source.id), target.id, True)
        change.set(Aspect.PINNED, [target.id], True)
        change.set(Aspect.RETIRED, [source.id], True)


def mute(session: Session, finding: Category, muted: bool) -> None:
    """A muted finding gets no new cases from generation."""
    if finding.kind == CategoryKind.CONTROL:
        raise InputError("The control cannot be muted: every rate is read against it.")
    with action(session, f"{'mute' if muted else 'unmute'} {finding.name}") as change:
        change.set(Aspect.MUTED, [finding.id], muted)


def _place(session: Session, change: Action, case_ids: Sequence[int], finding_id: int) -> None:
    check_cases(session, case_ids)
    if any(tool != NAME for tool, _ in tools_and_sources(session, case_ids)):
        raise InputError("A case cannot move into another tool's group. Check the ids.")
    if any_is_control(session, case_ids):
        raise InputError("Control cases stay in the control, or its rate would mean nothing.")
    change.set(Aspect.PLACE, case_ids, finding_id, True)


def _check_editable(finding: Category) -> None:
    if finding.kind in (CategoryKind.OTHER, CategoryKind.CONTROL):
        raise InputError(
            f"The category {finding.name} is built in and cannot be changed. Add one, and move cases to it."
        )


def _check_destination(finding: Category) -> None:
    if finding.kind == CategoryKind.CONTROL:
        raise InputError("Nothing can be moved into the control, or its rate would mean nothing.")


def _checked_name(session: Session, name: str, own_id: int = 0) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A category's name has 1 to {MAX_NAME} characters.")
    taken = {finding.name.casefold() for finding in list_categories(session) if finding.id != own_id}
    if name.casefold() in taken | {CategoryKind.OTHER, CategoryKind.CONTROL}:
        raise InputError(f"There is already a category {name}. Choose another name, or merge into it.")
    return name
