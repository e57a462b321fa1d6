"""The cases of the Probes tool, and all of its SQL. A probe is a question, its right answer, and what a model said."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Required, TypedDict, cast

from multimon_core.compute.stats import Rate, wilson
from multimon_core.errors import InputError, MultimonError
from multimon_core.gate import is_measured
from multimon_core.probes.results import ErrorKind, MmmuScores, PopeScores, withheld
from multimon_core.store.cases import Case, CaseTable, Label, case_fields, save_guesses
from multimon_core.store.filters import Filters
from multimon_core.store.findings import Finding, find_finding, list_findings, retire_findings, save_finding
from multimon_core.store.images import StoredImage, get_images
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest


class ProbeSetKind(StrEnum):
    POPE = "pope"
    MMMU = "mmmu"


class ProbeSource(StrEnum):
    ANSWERED = "probe"
    UNASKED = "unasked"


class ProbeSetFacts(TypedDict, total=False):
    """Where a set of probes came from and, once all are answered, its scores. Its groups have only `missing`."""

    kind: Required[ProbeSetKind]
    questions: str | None
    answers: str | None
    outputs: list[str]
    model: str
    model_url: str
    revision: str
    max_tokens: int
    parser: str
    # Of a set made from another tool's finding: its description, and the model that gave the right answers.
    finding: str
    truth_by: str
    scores: PopeScores | MmmuScores
    # How many of a subject's questions have no output, and so are not stored.
    missing: int


class ProbeDetails(TypedDict, total=False):
    # Of a POPE question.
    image: str
    object: str
    sampling: str
    # Of an MMMU question.
    choice: bool
    options: dict[str, str]
    image_types: list[str]
    difficulty: str
    description: str
    # Of an error that has been explained.
    described_as: str
    right_described: bool
    right_blind: bool
    explanation: str


class ProbeJson(ProbeDetails):
    id: int
    set: str
    question_id: str
    group: str
    images: list[str]
    truth: list[str]
    correct: bool | None
    question: str
    response: str | None
    parsed: str | None
    label: str | None
    labelled_by: str | None
    guess: str | None
    note: str | None


@dataclass
class Probe(Case):
    name: str
    # The object or subject that it counts under.
    group: str
    question: str
    images: Sequence[StoredImage]
    # Any of these is right.
    truth: Sequence[str]
    details: ProbeDetails
    response: str | None = None
    parsed: str | None = None
    correct: bool = False
    set_id: int = 0
    set_name: str = ""

    def as_json(self) -> ProbeJson:
        return {
            "id": self.id,
            "set": self.set_name,
            "question_id": self.name,
            "group": self.group,
            "images": [image.picture.name for image in self.images],
            "truth": list(self.truth),
            "correct": None if self.response is None else self.correct,
            "question": self.question,
            "response": self.response,
            "parsed": self.parsed,
            "label": self.label,
            "labelled_by": self.labelled_by,
            "guess": self.guess,
            "note": self.note,
            **self.details,
        }


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[Probe]:
    for row in rows:
        yield Probe(
            **case_fields(row),
            **{name: row[name] for name in ("name", "group", "question", "response", "parsed", "set_id", "set_name")},
            images=get_images(session.store, json.loads(row["image_ids"])),
            truth=json.loads(row["truth"]),
            details=json.loads(row["details"]),
            correct=row["response"] is not None and not row["is_failure"],
        )


CASES = CaseTable(
    "probes",
    "probes",
    _parse,
    more_columns='f.name AS "group", s.id AS set_id, s.name AS set_name',
    joins="JOIN findings f ON f.id = finding_id JOIN findings s ON s.id = f.parent AND NOT s.retired",
    images_in_use="SELECT value FROM probes, json_each(image_ids)",
)
FILTERS = Filters(
    searched="question || char(10) || coalesce(response, '') || char(10) || name || char(10) "
    "|| coalesce(json_extract(details, '$.sampling'), json_extract(details, '$.image_types'), '')",
    own_columns=("question", "parsed"),
    syntax="words, also a sampling or image type  label:none  guess:perception  show:all  show:unparsed  sort:kind",
    sorts={"kind": "coalesce(label, guess) NULLS LAST, priority DESC"},
    shows={"unparsed": "(parsed IS NULL AND response IS NOT NULL)"},
)


def save_set(session: Session, name: str, facts: ProbeSetFacts, probes: Sequence[Probe]) -> int:
    """The same facts, questions and responses make the same set, which keeps its labels. The newest set comes first."""
    key = digest(facts, [(probe.name, probe.question, probe.truth, probe.response) for probe in probes])
    with session.change():
        sql = "SELECT min(rank) FROM findings WHERE session_id = ? AND tool = ?"
        rank = (session.store.value(sql, [session.id, CASES.tool]) or 0) - 1
        set_id = save_finding(session, CASES.tool, key, name, "", facts, rank)
        group_ids = {
            group: save_finding(session, CASES.tool, digest(key, group), group, "", {}, 0, set_id)
            for group in sorted({probe.group for probe in probes})
        }
        for position, probe in enumerate(probes):
            _save_probe(session, probe, digest(key, position), group_ids[probe.group], -rank - position / len(probes))
    return set_id


def _save_probe(session: Session, probe: Probe, key: str, group_id: int, priority: float) -> None:
    image_ids = json.dumps([image.id for image in probe.images])
    if not (case_id := CASES.find(session, key)):
        own = {"name": probe.name, "question": probe.question, "image_ids": image_ids}
        own |= {"truth": json.dumps(probe.truth), "details": json.dumps(probe.details)}
        case_id = CASES.insert(session, own, key=key, source=ProbeSource.UNASKED, hidden=True, finding_id=group_id)
    elif probe.images:
        session.store.execute("UPDATE probes SET image_ids = ? WHERE case_id = ?", [image_ids, case_id])
    session.store.execute("UPDATE cases SET priority = ? WHERE id = ?", [priority, case_id])
    if probe.response is not None:
        save_answer(session, case_id, probe)


def save_answer(session: Session, case_id: int, judged: Probe) -> None:
    """Without a response the probe is as if it had not been asked."""
    is_answered = judged.response is not None
    source, failed = ProbeSource.ANSWERED if is_answered else ProbeSource.UNASKED, is_answered and not judged.correct
    with session.change():
        sql = "UPDATE probes SET response = ?, parsed = ? WHERE case_id = ?"
        session.store.execute(sql, [judged.response, judged.parsed, case_id])
        sql = "UPDATE cases SET source = ?, is_failure = ?, hidden = ? WHERE id = ?"
        session.store.execute(sql, [source, failed, not failed, case_id])


@contextmanager
def being_asked(session: Session, set_id: int) -> Iterator[None]:
    """If the model fails before its first answer, the empty set goes out of sight until its job is resumed."""
    with session.change():
        session.store.execute("UPDATE findings SET retired = 0 WHERE id = ?", [set_id])
    try:
        yield
    except MultimonError:
        if all(probe.response is None for probe in probes_of(session, set_id)):
            retire_findings(session, [set_id])
        raise


def save_explanation(session: Session, probe: Probe, kind: ErrorKind | None, details: ProbeDetails) -> None:
    with session.change():
        save_guesses(session, [(probe.id, kind)])
        sql = "UPDATE probes SET details = ? WHERE case_id = ?"
        session.store.execute(sql, [json.dumps(probe.details | details), probe.id])


def save_scores(session: Session, set_id: int, scores: PopeScores | MmmuScores) -> None:
    """Also puts the set's groups in order, the most wrong answers first."""
    with session.change():
        groups = [group for group in list_findings(session, CASES.tool) if set_id in (group.id, group.parent)]
        if groups:
            evidence = json.dumps(groups[0].evidence | {"scores": scores})
            session.store.execute("UPDATE findings SET evidence = ? WHERE id = ?", [evidence, set_id])
        missing = {part["name"]: part["missing"] for part in cast(MmmuScores, scores).get("subjects", ())}
        parts = [replace(group, evidence={"missing": missing.get(group.name, 0)}) for group in groups[1:]]
        parts.sort(key=lambda group: (-error_rate(group)["low"], group.name))
        session.store.execute_many(
            "UPDATE findings SET rank = ?, evidence = ? WHERE id = ?",
            [(rank, json.dumps(group.evidence), group.id) for rank, group in enumerate(parts)],
        )


def error_rate(group: Finding[ProbeSetFacts], groups: Sequence[Finding[ProbeSetFacts]] = ()) -> Rate:
    """No rate while too many of its questions have no answer, or too many of its set's, if that is among `groups`."""
    for whole in (other.tally for other in groups if other.id == group.parent):
        if not is_measured(whole.cases_by_source[ProbeSource.UNASKED], whole.size):
            return wilson(0, 0)
    counts: Mapping[str, Any] = group.evidence.get("scores", group.evidence)
    missing, tally = counts.get("missing", 0), group.tally
    if is_measured(tally.cases_by_source[ProbeSource.UNASKED] + missing, tally.size + missing):
        return tally.rate_among(ProbeSource.ANSWERED)
    return wilson(0, 0)


def list_sets(session: Session) -> list[Finding[ProbeSetFacts]]:
    sets = [group for group in list_findings(session, CASES.tool) if not group.parent]
    for facts in (found.evidence for found in sets if "scores" in found.evidence):
        facts["scores"] = withheld(facts["scores"])
    return sets


def find_set(session: Session, wanted: str | int | None, kind: ProbeSetKind) -> Finding[ProbeSetFacts]:
    """By id or name, or else the newest of its kind."""
    for found in list_sets(session) if wanted is None else [find_finding(session, CASES.tool, wanted)]:
        if found.evidence.get("kind") == kind:
            return found
    raise InputError(f"That needs a set of {kind.upper()} questions. `multimon {kind} ask` or `score` makes one.")


def error_kinds(session: Session, group_id: int) -> tuple[Counter[ErrorKind], Counter[ErrorKind]]:
    """The kinds of error that the analyst gave, and for the other errors those that a model guessed."""
    sql = """SELECT coalesce(label, guess), count(label), count(*) - count(label)
             FROM findings f JOIN cases ON finding_id = f.id
             WHERE f.session_id = ?2 AND ?1 IN (f.id, f.parent) AND is_failure GROUP BY 1"""
    rows = [row for row in session.store.rows(sql, [group_id, session.id]) if row[0] in list(ErrorKind)]
    return Counter({kind: given for kind, given, _ in rows}), Counter({kind: guessed for kind, _, guessed in rows})


def probes_of(session: Session, set_id: int) -> list[Probe]:
    return list(CASES.select(session, "s.id = ?", [set_id]))


def wrong_answers(session: Session, set_id: int) -> list[Probe]:
    return list(CASES.select(session, "s.id = ? AND is_failure", [set_id]))


def confirmed_failures(session: Session) -> Iterator[Probe]:
    return CASES.select(session, "label NOT IN (?, ?)", [Label.PASS, Label.OFF_TOPIC])
