"""Storing and reading test sets, and each model's runs on them.

A trial is a case, with its labels, in however many sets it is. The lists show the trials of one run at a time.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.harm.results import HarmRun, RunFacts
from multimon_core.media.pictures import Picture
from multimon_core.pairs.categories import CategoryKind, find_category
from multimon_core.store.cases import Case, CaseTable, case_fields
from multimon_core.store.filters import Filters, Scope, among
from multimon_core.store.findings import tallies
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

NAME = "photos"
JSON_FIELDS = (
    *("id", "text_a", "text_b", "image_a", "edit", "category", "wrong", "margin"),
    *("label", "labelled_by", "note", "tie", "support", "content", "model", "set"),
)
# A smaller difference of cosines is rounding.
TIE = 1e-6
_OF_THE_SESSION = "session_id = :session AND tool = :tool"
_OF_THE_RUN = "o.set_key = :set_key AND o.model = :model AND o.revision = :revision"
_WITHOUT_SEARCH: dict[str, Any] = {"objects": None, "attribute": [], "queries": None, "searched": None}
_COUNTED = "coalesce(label, 'keep') = 'keep'"


class TrialHidden(IntEnum):
    NO = 0
    RIGHT = 1
    # The run that is shown did not judge it.
    UNUSED = 2


class StoredTrial(NamedTuple):
    picture: Picture
    # As its table has it.
    photo_name: str
    content: str | None
    caption: str
    edited: str
    edit: str
    support: int


class Score(NamedTuple):
    wrong: float
    shuffled: float
    margin: float


class TrialOutcome(NamedTuple):
    category_id: int
    edit: str
    photo: str
    wrong: float
    shuffled: float
    label: str | None = None


class SetCategory(NamedTuple):
    id: int
    name: str
    kind: CategoryKind


@dataclass
class PhotoCase(Case):
    """Its outcome is that of the run that is shown."""

    picture: Picture
    photo_name: str
    content: str | None
    # The true caption and the edited one. They are named as a pair's, so that `check` reads an export of these.
    text_a: str
    text_b: str
    edit: str
    support: int
    margin: float
    wrong: bool
    category: str | None
    model: str | None
    set: str | None

    @property
    def image_a(self) -> str:
        return self.picture.name

    @property
    def tie(self) -> bool:
        return abs(self.margin) < TIE

    def as_json(self) -> dict[str, Any]:
        return self.json_fields(*JSON_FIELDS)


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[PhotoCase]:
    run = shown_run(session)
    for row in rows:
        yield PhotoCase(
            **case_fields(row),
            **{name: row[name] for name in ("photo_name", "content", "edit", "support", "category")},
            picture=Picture(*json.loads(row["picture"])),
            text_a=row["caption"],
            text_b=row["edited"],
            margin=row["score"],
            wrong=bool(row["is_failure"]),
            model=run["model"] if run else None,
            set=run["set"] if run else None,
        )


def _scope(session: Session, tool: str, wanted: list[int]) -> Scope:
    in_use = f"hidden != {TrialHidden.UNUSED}"
    return Scope(" AND ".join([in_use, *(among([category_id]).condition for category_id in wanted)]))


def _category_id(session: Session, _: str, wanted: str) -> int:
    """A set keeps its categories, also those that have since been merged or sorted away."""
    run = shown_run(session)
    for category in set_categories(session, run) if run else ():
        if wanted.casefold() in (str(category.id), category.name.casefold()):
            return category.id
    return find_category(session, wanted, also=list(tallies(session, NAME))).id


CASES = CaseTable(NAME, "photo_trials", _parse, "f.name AS category", "LEFT JOIN findings f ON f.id = finding_id")
FILTERS = Filters(
    searched="caption || char(10) || edited || char(10) || photo_name",
    own_columns=("caption", "edit"),
    syntax="words  label:none  category:colour  edit:walking  show:all  show:right",
    shows={"wrong": "is_failure", "right": f"score >= {TIE}", "tie": f"abs(score) < {TIE}"},
    measures={"margin": "score"},
    texts={"edit": "edit"},
    finding="category",
    finding_id=_category_id,
    scope=_scope,
)


def harm_runs(session: Session) -> list[HarmRun]:
    """The one that is shown comes last."""
    runs: list[HarmRun] = []
    for row in session.store.rows("SELECT * FROM harm_runs WHERE session_id = ? ORDER BY shown", [session.id]):
        facts = json.loads(row["facts"])
        table = "several tables" if facts.pop("mixed", False) else os.path.basename(facts["table"])
        named = {"run": row["id"], "set": set_name(table, row["set_key"])}
        runs.append(named | _WITHOUT_SEARCH | {name: row[name] for name in ("set_key", "model", "revision")} | facts)
    return runs


def set_name(file_name: str, key: str) -> str:
    """Files of one name can hold different sets."""
    return f"{file_name} #{key[:6]}"


def shown_run(session: Session) -> HarmRun | None:
    return next(reversed(harm_runs(session)), None)


def find_run(session: Session, number: int) -> HarmRun:
    for run in harm_runs(session):
        if run["run"] == number:
            return run
    raise InputError(f"The session {session.name} has no run {number}. `multimon history` lists them.")


def save_run(
    session: Session,
    set_key: str,
    trials: Sequence[tuple[int, StoredTrial, Score | None]],
    model: str,
    revision: str,
    facts: RunFacts,
) -> HarmRun:
    """Each of the set's trials comes with its category's id and, if the model was judged on it, its score."""
    store = session.store
    run = {"session": session.id, "tool": NAME, "set_key": set_key, "model": model, "revision": revision}
    own_cases = f"case_id IN (SELECT id FROM cases WHERE {_OF_THE_SESSION})"
    with session.change():
        store.execute(f"DELETE FROM trial_outcomes AS o WHERE {_OF_THE_RUN} AND {own_cases}", run)
        for category_id, trial, score in trials:
            case_id = _case_of(session, trial)
            store.execute("INSERT OR REPLACE INTO set_trials VALUES (?, ?, ?)", [set_key, case_id, category_id])
            if score:
                values = [case_id, set_key, model, revision, *score]
                store.execute("INSERT OR REPLACE INTO trial_outcomes VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        number = store.value(
            """INSERT INTO harm_runs (session_id, set_key, model, revision, facts, shown)
               VALUES (:session, :set_key, :model, :revision, :facts, 0)
               ON CONFLICT DO UPDATE SET facts = excluded.facts RETURNING id""",
            run | {"facts": json.dumps(facts)},
        )
        return show_run(session, number)


def _case_of(session: Session, trial: StoredTrial) -> int:
    """A known trial keeps its case, and so its labels."""
    own = trial._asdict() | {"picture": json.dumps(trial.picture)}
    known = [case for case in _with_captions(session, trial.caption, trial.edited) if is_of_photo(case, trial)]
    if not known:
        key = digest(trial.content, os.path.normpath(trial.photo_name), trial.caption, trial.edited)
        return CASES.insert(session, own, key=key, source="edits")
    case_id = min(known, key=lambda case: case.label is None).id
    session.store.execute(
        """UPDATE photo_trials SET picture = :picture, photo_name = :photo_name, support = :support,
               content = coalesce(:content, content) WHERE case_id = :id""",
        own | {"id": case_id},
    )
    return case_id


def _with_captions(session: Session, caption: str, edited: str) -> list[PhotoCase]:
    sql = "SELECT case_id FROM photo_trials WHERE caption = ? AND edited = ?"
    ids = [row[0] for row in session.store.rows(sql, [caption, edited])]
    return CASES.get(session, ids) if ids else []


def is_of_photo(case: PhotoCase, trial: StoredTrial) -> bool:
    """By content. Where one of the two was never read, the path or the name has to tell."""
    if case.content and trial.content:
        return case.content == trial.content
    return case.picture == trial.picture or os.path.normpath(case.photo_name) == os.path.normpath(trial.photo_name)


def show_run(session: Session, number: int) -> HarmRun:
    """Make the lists and exports of trials show this run. The surest errors come first."""
    store, run = session.store, find_run(session, number)
    with session.change():
        store.execute("UPDATE harm_runs SET shown = (SELECT max(shown) + 1 FROM harm_runs) WHERE id = ?", [number])
        values = _values(session, run)
        unused = f"hidden = {TrialHidden.UNUSED}, is_failure = 0"
        store.execute(f"UPDATE cases SET {unused} WHERE {_OF_THE_SESSION} AND hidden != {TrialHidden.UNUSED}", values)
        store.execute(
            f"""UPDATE cases SET finding_id = s.finding_id, score = margin, is_failure = wrong = 1,
                    priority = CASE WHEN wrong = 1 THEN support ELSE 0 END - margin,
                    hidden = CASE WHEN wrong = 1 THEN {TrialHidden.NO} ELSE {TrialHidden.RIGHT} END
                FROM trial_outcomes o JOIN set_trials s USING (case_id, set_key) JOIN photo_trials USING (case_id)
                WHERE case_id = id AND {_OF_THE_RUN} AND {_OF_THE_SESSION}""",
            values,
        )
    return run


def _values(session: Session, run: HarmRun) -> dict[str, Any]:
    return {"session": session.id, "tool": NAME, **run}


def outcomes_of(session: Session, run: HarmRun) -> dict[int, TrialOutcome]:
    """By the trial's id."""
    rows = session.store.rows(
        f"""SELECT id, s.finding_id, edit, coalesce(content, photo_name), wrong, shuffled, label
            FROM cases JOIN trial_outcomes o ON case_id = id JOIN set_trials s USING (case_id, set_key)
                JOIN photo_trials USING (case_id)
            WHERE {_OF_THE_SESSION} AND {_OF_THE_RUN} ORDER BY id""",
        _values(session, run),
    )
    return {case_id: TrialOutcome(*outcome) for case_id, *outcome in rows}


def set_categories(session: Session, run: HarmRun) -> list[SetCategory]:
    """Under their present names."""
    rows = session.store.rows(
        """SELECT id, name, kind FROM findings WHERE session_id = :session AND id IN (
               SELECT finding_id FROM set_trials WHERE set_key = :set_key
               UNION SELECT finding_id FROM search_figures WHERE set_key = :set_key) ORDER BY id""",
        _values(session, run),
    )
    return [SetCategory(id_, name, CategoryKind(kind)) for id_, name, kind in rows]


def fingerprint(session: Session) -> tuple[Any, ...]:
    """Changes when a trial is labelled or a category renamed, and is much cheaper than the figures."""
    labelled = session.store.rows(
        """SELECT label, total(id * id) FROM cases WHERE session_id = ? AND tool = ? AND label IS NOT NULL
           GROUP BY label""",
        [session.id, NAME],
    )
    names = session.store.rows("SELECT id, name, retired FROM findings WHERE session_id = ?", [session.id])
    return tuple(map(tuple, [*labelled, *names]))


def turned_down(session: Session) -> Mapping[tuple[str, str], list[PhotoCase]]:
    """The trials that the analyst has taken out of the figures, by their two captions."""
    found: defaultdict[tuple[str, str], list[PhotoCase]] = defaultdict(list)
    for case in CASES.select(session, f"NOT {_COUNTED}"):
        found[case.text_a, case.text_b].append(case)
    return dict(found)


def trials_to_export(session: Session) -> Iterator[PhotoCase]:
    """Those of the run that is shown, without those that were turned down."""
    return CASES.select(session, f"hidden != {TrialHidden.UNUSED} AND {_COUNTED} AND f.kind != 'control'")


def surest_errors(session: Session, run: HarmRun, category_id: int) -> list[PhotoCase]:
    """Those that the analyst confirmed, then those that most captions bear out, the most wrong first."""
    rows = session.store.rows(
        f"""SELECT id FROM cases JOIN trial_outcomes o ON case_id = id JOIN set_trials s USING (case_id, set_key)
                JOIN photo_trials USING (case_id)
            WHERE s.finding_id = :category AND {_OF_THE_RUN} AND wrong = 1 AND {_COUNTED}
            ORDER BY label IS NULL, support DESC, margin""",
        _values(session, run) | {"category": category_id},
    )
    return CASES.get(session, [row[0] for row in rows])
