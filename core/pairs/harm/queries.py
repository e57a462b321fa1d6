"""Storing and reading trials on photos. They are cases of their own, filed under the categories of the pairs."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from multimon_core.media.pictures import Picture
from multimon_core.pairs.categories import find_category
from multimon_core.store.cases import Case, CaseTable, Label, case_fields
from multimon_core.store.filters import Filters, Scope, among
from multimon_core.store.findings import tallies
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

NAME = "photos"
JSON_FIELDS = (
    *("id", "text_a", "text_b", "image_a", "edit", "category", "wrong", "margin"),
    *("label", "labelled_by", "note"),
)


class Hidden(IntEnum):
    NO = 0
    RIGHT = 1
    # The latest test did not use it.
    UNUSED = 2


@dataclass
class PhotoCase(Case):
    """Its outcome is that of the model that was tested last."""

    picture: Picture
    photo_name: str
    # The true caption and the edited one. They are named as a pair's, so that `check` reads an export of these.
    text_a: str
    text_b: str
    edit: str
    margin: float
    wrong: bool
    category: str | None = None

    @property
    def image_a(self) -> str:
        return self.picture.name

    def as_json(self) -> dict[str, Any]:
        return self.json_fields(*JSON_FIELDS)


class Outcome(NamedTuple):
    category_id: int
    edit: str
    photo: str
    wrong: float
    shuffled: float
    rejected: bool = False


def _parse(_: Session, rows: sqlite3.Cursor) -> Iterator[PhotoCase]:
    for row in rows:
        yield PhotoCase(
            **case_fields(row),
            **{name: row[name] for name in ("photo_name", "edit", "category")},
            picture=Picture(*json.loads(row["picture"])),
            text_a=row["caption"],
            text_b=row["edited"],
            margin=row["score"],
            wrong=bool(row["is_failure"]),
        )


def _scope(session: Session, tool: str, wanted: list[int]) -> Scope:
    in_use = f"hidden != {Hidden.UNUSED}"
    return Scope(" AND ".join([in_use, *(among([category_id]).condition for category_id in wanted)]))


CASES = CaseTable(NAME, "photo_trials", _parse, "f.name AS category", "LEFT JOIN findings f ON f.id = finding_id")
FILTERS = Filters(
    searched="caption || char(10) || edited || char(10) || photo_name",
    own_columns=("caption", "edit"),
    syntax="words  label:none  category:colour  edit:walking  show:all  show:right",
    shows={"wrong": "is_failure", "right": "NOT is_failure"},
    measures={"margin": "score"},
    texts={"edit": "edit"},
    finding="category",
    finding_id=lambda session, _, name: find_category(session, name, also=list(tallies(session, NAME))).id,
    scope=_scope,
)


def save_test(
    session: Session, model: str, tested: Sequence[tuple[PhotoCase, Outcome]], only: Sequence[int] = ()
) -> None:
    """Replace the model's outcomes: all of them, or those in the categories `only`. A known trial keeps its label."""
    store = session.store
    own = "session_id = :session AND tool = :tool"
    values = {"session": session.id, "tool": NAME, "model": model, "only": json.dumps(list(only))}
    with session.change():
        store.execute(
            f"""DELETE FROM trial_outcomes WHERE model = :model AND case_id IN (SELECT id FROM cases WHERE {own}
                AND (:only = '[]' OR finding_id IN (SELECT value FROM json_each(:only))))""",
            values,
        )
        for case, outcome in tested:
            key, picture = digest(case.photo_name, case.text_a, case.text_b), json.dumps(case.picture)
            trial = {"photo_name": case.photo_name, "caption": case.text_a, "edited": case.text_b, "edit": case.edit}
            case_id = CASES.find(session, key) or CASES.insert(
                session, {**trial, "picture": picture}, key=key, source="edits"
            )
            store.execute("UPDATE photo_trials SET picture = ? WHERE case_id = ?", [picture, case_id])
            store.execute("UPDATE cases SET finding_id = ? WHERE id = ?", [outcome.category_id, case_id])
            store.execute(
                "INSERT OR REPLACE INTO trial_outcomes VALUES (?, ?, ?, ?, ?)",
                [case_id, model, outcome.wrong, outcome.shuffled, case.margin],
            )
        store.execute(f"UPDATE cases SET hidden = {Hidden.UNUSED}, is_failure = 0 WHERE {own}", values)
        store.execute(
            f"""UPDATE cases SET score = margin, priority = -margin, is_failure = wrong > 0,
                    hidden = CASE WHEN wrong > 0 THEN {Hidden.NO} ELSE {Hidden.RIGHT} END
                FROM trial_outcomes WHERE case_id = id AND model = :model AND {own}""",
            values,
        )


def outcomes_of(session: Session, model: str) -> list[Outcome]:
    rows = session.store.rows(
        """SELECT finding_id, edit, photo_name, wrong, shuffled, coalesce(label, 'keep') != 'keep'
           FROM cases c JOIN photo_trials t ON t.case_id = c.id JOIN trial_outcomes o ON o.case_id = c.id
           WHERE session_id = ? AND tool = ? AND model = ? ORDER BY c.id""",
        [session.id, NAME, model],
    )
    return [Outcome(*row) for row in rows]


def fingerprint(session: Session) -> tuple[Any, ...]:
    """Changes when a trial is labelled or moved, and is much cheaper than the figures."""
    values = [session.id, NAME]
    counts = session.store.rows("SELECT * FROM tallies WHERE session_id = ? AND tool = ?", values)
    labelled = "SELECT total(id) FROM cases WHERE session_id = ? AND tool = ? AND label IS NOT NULL AND label != 'keep'"
    return session.store.value(labelled, values), *map(tuple, counts)


def turned_down(session: Session) -> set[tuple[str, str, str]]:
    """The trials whose edited caption the analyst found true too: the photo's name and both captions."""
    cases = CASES.select(session, "label IN (?, ?)", [Label.REJECT, Label.OFF_TOPIC])
    return {(case.photo_name, case.text_a, case.text_b) for case in cases}


def trials_to_export(session: Session, everything: bool) -> Iterator[PhotoCase]:
    """Without those that were turned down."""
    usable = f"hidden != {Hidden.UNUSED} AND coalesce(label, 'keep') = 'keep' AND f.kind != 'control'"
    return CASES.select(session, usable if everything else f"{usable} AND is_failure")


def worst_trials(session: Session, model: str, category_id: int, most: int) -> list[PhotoCase]:
    """Those that the analyst confirmed come first, and then those that the model got most wrong."""
    rows = session.store.rows(
        """SELECT id FROM cases JOIN trial_outcomes ON case_id = id
           WHERE finding_id = ? AND model = ? AND wrong > 0 AND coalesce(label, 'keep') = 'keep'
           ORDER BY label IS NULL, margin LIMIT ?""",
        [category_id, model, most],
    )
    return CASES.get(session, [row[0] for row in rows])
