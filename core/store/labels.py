"""A person's labels and notes. A trigger appends every label to the `labels` table."""

import json
from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.store.history import action
from multimon_core.store.sessions import Session

KEEP, REJECT, OFF_TOPIC = LABELS = ("keep", "reject", "off-topic")
FAIL, PASS, _ = IMAGE_LABELS = ("fail", "pass", OFF_TOPIC)
# Each of these says that the model failed, and why.
ERROR_KINDS = ("perception", "knowledge", "reasoning", "other")
# Which of a pair's texts a picture shows. `same` says that no picture could tell the two apart.
_, _, NEITHER, SAME = SIGHTINGS = ("a", "b", "neither", "same")
LABELS_OF = {
    "pairs": LABELS,
    "images": IMAGE_LABELS,
    "captions": LABELS,
    "probes": (*IMAGE_LABELS, *ERROR_KINDS),
    "sets": (*LABELS, *SIGHTINGS),
}
ANALYST = "analyst"


def check_cases(session: Session, ids: Sequence[int]) -> None:
    unknown = session.store.rows(
        "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = value AND "
        "session_id = ?) LIMIT 5",
        [json.dumps(list(ids)), session.id],
    )
    if unknown:
        listed = ", ".join(str(row[0]) for row in unknown)
        raise InputError(
            f"The session {session.name} has no case {listed}, so nothing was changed. Check the ids and --session."
        )


def set_label(session: Session, ids: Sequence[int], label: str | None, by: str = ANALYST) -> int:
    """Label all of these cases or, if one is unknown, none. A label of None clears."""
    with action(session, f"{label or 'clear'} {len(ids):,}") as change:
        check_cases(session, ids)
        sql = "SELECT DISTINCT tool, source = 'drawn' FROM cases WHERE id IN (SELECT value FROM json_each(?))"
        for tool, drawn in session.store.rows(sql, [json.dumps(list(ids))]):
            fitting = (*SIGHTINGS, OFF_TOPIC) if drawn else LABELS if tool == "sets" else LABELS_OF[tool]
            if label not in (*fitting, None):
                kind = "pictures of pairs" if drawn else tool
                raise InputError(f"There is no label {label} for {kind}. Use {', '.join(fitting)} or clear.")
        return change.set("label", ids, label, by if label else None)


def set_note(session: Session, ids: Sequence[int], note: str) -> int:
    with action(session, "note") as change:
        check_cases(session, ids)
        return change.set("note", ids, note or None)
