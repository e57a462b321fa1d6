"""The analyst's actions that can touch any tool's cases. A trigger appends every label to the `labels` table."""

from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.store import history, sessions
from multimon_core.store.analysts import ANALYST, identify
from multimon_core.store.cases import check_cases, tools_and_sources
from multimon_core.store.history import Aspect, Reversal, action
from multimon_core.store.sessions import Session
from multimon_core.tools import WITH_CASES


def set_label(session: Session, ids: Sequence[int], label: str | None, by: str = ANALYST) -> int:
    """Label all of these cases or, if one is unknown, none. Unless `by` names another, it is the analyst's own label.

    A label of None clears that person's alone. Returns how many cases were labelled or cleared.
    """
    analyst = session.store.analyst if by == ANALYST else identify(by)
    with action(session, f"{label or 'clear'} {len(ids):,}", analyst.name) as change:
        check_cases(session, ids)
        for name, source in tools_and_sources(session, ids):
            special = WITH_CASES[name].labels_by_source
            fitting = special.get(source, WITH_CASES[name].labels)
            if label is not None and label not in fitting:
                cases = f"{source} cases of {name}" if source in special else name
                raise InputError(f"There is no label {label} for {cases}. Use {', '.join(fitting)} or clear.")
        if label is None:
            return change.clear_labels(ids, analyst.name)
        change.label(ids, label, analyst.name)
    return len(set(ids))


def set_note(session: Session, ids: Sequence[int], note: str) -> int:
    with action(session, "note") as change:
        check_cases(session, ids)
        return change.set(Aspect.NOTE, ids, note or None)


def undo(session: Session) -> Reversal | None:
    return _reverse(session, undoing=True)


def redo(session: Session) -> Reversal | None:
    return _reverse(session, undoing=False)


def _reverse(session: Session, undoing: bool) -> Reversal | None:
    with session.change():
        reversal = history.reverse(session, undoing)
        if reversal and reversal.tool and (put_right := WITH_CASES[reversal.tool].after_undo):
            put_right(session)
    return reversal


def delete_session(session: Session) -> None:
    sessions.delete_session(
        session, [tool.cases.images_in_use for tool in WITH_CASES.values() if tool.cases.images_in_use]
    )
