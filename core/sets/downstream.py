"""How often a picture fails to show the text that it was drawn from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from multimon_core.compute.stats import Rate, clustered_ratio
from multimon_core.errors import InputError
from multimon_core.sets.queries import PICTURES, TOOL
from multimon_core.store.findings import CONTROL
from multimon_core.store.groups import Group, list_groups
from multimon_core.store.labels import NEITHER, OFF_TOPIC, SAME
from multimon_core.store.sessions import Session


def picture_sets(session: Session) -> list[Group]:
    found = [group for group in list_groups(session, TOOL) if group.evidence.get("kind") == PICTURES]
    if not found:
        raise InputError(
            "There are no pictures of pairs yet. Run `multimon pictures draw`, or press d in the Sets tab."
        )
    return found


def describe_sets(session: Session) -> list[dict[str, Any]]:
    """Every set with its figures. Those of pictures follow the labels, so they are not stored."""
    return [
        whole.as_json() | (downstream_rates(session, whole) if whole.evidence["kind"] == PICTURES else {})
        for whole in list_groups(session, TOOL)
        if not whole.parent
    ]


def downstream_rates(session: Session, whole: Group) -> dict[str, Any]:
    """By category, beside the control pairs. People's labels and a model's guesses are counted apart."""
    categories = [group for group in list_groups(session, TOOL) if group.parent == whole.id]
    sql = """SELECT family, label, guess, json_extract(details, '$.drawn') AS drawn
             FROM cases JOIN set_cases ON case_id = id WHERE finding_id = ?"""
    rows = {group.id: session.store.rows(sql, [group.id]) for group in categories}
    controls = {group.id for group in categories if group.name == CONTROL}
    return {
        "id": whole.id,
        "name": whole.name,
        **_figures([row for group_id, own in rows.items() if group_id not in controls for row in own]),
        "categories": [
            {"id": g.id, "name": g.name, **_figures(rows[g.id])} for g in categories if g.id not in controls
        ],
        "control": next(({"id": group_id, **_figures(rows[group_id])} for group_id in controls), None),
    }


def _figures(rows: Sequence[Any]) -> dict[str, Any]:
    labels = Counter(row["label"] for row in rows if row["label"])
    return {
        **_rate(rows, "label"),
        "pictures": len(rows),
        "labelled": labels.total(),
        "other_text": sum(bool(r["drawn"]) and r["label"] in ("a", "b") and r["label"] != r["drawn"] for r in rows),
        "neither": labels[NEITHER],
        "same": labels[SAME],
        "unrecorded": sum(not row["drawn"] for row in rows),
        "guessed": _rate(rows, "guess"),
    }


def _rate(rows: Sequence[Any], column: str) -> Rate:
    """Texts that would look the same can be drawn neither rightly nor wrongly. A pair's pictures fail together."""
    by_pair = defaultdict(list)
    for row in rows:
        if row["drawn"] and row[column] not in (None, SAME, OFF_TOPIC):
            by_pair[row["family"]].append(row[column] != row["drawn"])
    return clustered_ratio([sum(own) for own in by_pair.values()], [len(own) for own in by_pair.values()])
