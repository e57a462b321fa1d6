"""The cases of the Probes tool: a question, its right answer, and what a model said. They come in sets."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from multimon_core.errors import InputError
from multimon_core.store.cases import in_order
from multimon_core.store.groups import Group, find_group, list_groups, save_group
from multimon_core.store.images import StoredImage, get_images
from multimon_core.store.labels import ERROR_KINDS
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

TOOL = "probes"
POPE, MMMU = "pope", "mmmu"
# As a case's source. Only answered ones count toward a rate.
ANSWERED, UNASKED = "probe", "unasked"
_SELECT = """
    SELECT c.id, f.name AS grouping, s.id AS set_id, s.name AS set_name, is_failure,
           label, labelled_by, guess, note, p.*
    FROM cases c CROSS JOIN probes p ON case_id = c.id JOIN findings f ON f.id = finding_id
    JOIN findings s ON s.id = f.parent AND NOT s.retired"""


@dataclass(frozen=True)
class Probe:
    name: str
    # The object or subject that it counts under.
    group: str
    question: str
    images: Sequence[StoredImage]
    # Any of these is right.
    truth: Sequence[str]
    details: dict[str, Any] = field(default_factory=dict)
    response: str | None = None
    parsed: str | None = None
    correct: bool = False
    id: int = 0
    set_id: int = 0
    set_name: str = ""
    label: str | None = None
    labelled_by: str | None = None
    guess: str | None = None
    note: str | None = None

    def as_json(self) -> dict[str, Any]:
        names = ("question", "response", "parsed", "label", "labelled_by", "guess", "note")
        return {
            "id": self.id,
            "set": self.set_name,
            "question_id": self.name,
            "group": self.group,
            "images": [image.picture.name for image in self.images],
            "truth": list(self.truth),
            "correct": None if self.response is None else self.correct,
            **{name: getattr(self, name) for name in names},
            **self.details,
        }


def save_set(session: Session, name: str, facts: dict[str, Any], probes: Sequence[Probe]) -> int:
    """The same facts, questions and responses make the same set, which keeps its labels. The newest set comes first."""
    store = session.store
    key = digest(facts, [(p.name, p.question, p.truth, p.response) for p in probes])
    with session.change():
        first = store.value("SELECT min(rank) FROM findings WHERE session_id = ? AND tool = ?", [session.id, TOOL])
        rank = (first or 0) - 1
        set_id = save_group(session, TOOL, key, name, "", facts, rank)
        groups = {
            group: save_group(session, TOOL, digest(key, group), group, "", {}, 0, set_id)
            for group in sorted({probe.group for probe in probes})
        }
        for position, probe in enumerate(probes):
            case_key, priority = digest(key, position), -rank - position / len(probes)
            image_ids = json.dumps([image.id for image in probe.images])
            sql = "SELECT id FROM cases WHERE session_id = ? AND tool = ? AND key = ?"
            if not (case_id := store.value(sql, [session.id, TOOL, case_key])):
                case_id = store.insert(
                    "cases", session_id=session.id, tool=TOOL, key=case_key, family=case_key, source=UNASKED, score=0,
                    is_failure=False, hidden=1, priority=priority, finding_id=groups[probe.group],
                )  # fmt: skip
                store.insert(
                    "probes", case_id=case_id, name=probe.name, question=probe.question, image_ids=image_ids,
                    truth=json.dumps(probe.truth), details=json.dumps(probe.details),
                )  # fmt: skip
            elif probe.images:
                store.execute("UPDATE probes SET image_ids = ? WHERE case_id = ?", [image_ids, case_id])
            store.execute("UPDATE cases SET priority = ? WHERE id = ?", [priority, case_id])
            if probe.response is not None:
                save_answer(session, case_id, probe.response, probe.parsed, probe.correct)
    return set_id


def save_answer(session: Session, case_id: int, response: str, parsed: str | None, correct: bool) -> None:
    with session.change():
        session.store.execute(
            "UPDATE probes SET response = ?, parsed = ? WHERE case_id = ?", [response, parsed, case_id]
        )
        sql = "UPDATE cases SET source = ?, is_failure = ?, hidden = ? WHERE id = ?"
        session.store.execute(sql, [ANSWERED, not correct, correct, case_id])


def save_explanation(session: Session, probe: Probe, kind: str | None, details: dict[str, Any]) -> None:
    with session.change():
        session.store.execute("UPDATE cases SET guess = ? WHERE id = ?", [kind, probe.id])
        sql = "UPDATE probes SET details = ? WHERE case_id = ?"
        session.store.execute(sql, [json.dumps(probe.details | details), probe.id])


def save_scores(session: Session, set_id: int, scores: dict[str, Any]) -> dict[str, Any]:
    """Also puts the set's groups in order, the most wrong answers first. Gives the scores with the set's id."""
    with session.change():
        groups = [group for group in list_groups(session, TOOL) if set_id in (group.id, group.parent)]
        if groups:
            evidence = json.dumps(groups[0].evidence | {"scores": scores})
            session.store.execute("UPDATE findings SET evidence = ? WHERE id = ?", [evidence, set_id])
        ranked = sorted(groups[1:], key=lambda group: (-group.tally.rate["low"], group.name))
        session.store.execute_many("UPDATE findings SET rank = ? WHERE id = ?", enumerate(g.id for g in ranked))
    return {"set": set_id, **scores}


def find_set(session: Session, wanted: str | int | None, kind: str) -> Group:
    """By id or name, or else the newest of its kind."""
    if wanted is None:
        found = next((group for group in list_groups(session, TOOL) if group.evidence.get("kind") == kind), None)
    else:
        found = find_group(session, TOOL, wanted)
    if found is None or found.evidence.get("kind") != kind:
        raise InputError(f"That needs a set of {kind.upper()} questions. `multimon {kind} ask` or `score` makes one.")
    return found


def error_kinds(session: Session, group_id: int) -> tuple[Counter[str], Counter[str]]:
    """The kinds of error that the analyst gave, and for the other errors those that a model guessed."""
    rows = session.store.rows(
        """SELECT label IS NULL, coalesce(label, guess), count(*) FROM findings f JOIN cases ON finding_id = f.id
           WHERE f.session_id = ?2 AND ?1 IN (f.id, f.parent) AND is_failure GROUP BY 1, 2""",
        [group_id, session.id],
    )
    given, guessed = (Counter({k: n for side, k, n in rows if side == want and k in ERROR_KINDS}) for want in (0, 1))
    return given, guessed


def select_probes(session: Session, where: str = "1", parameters: Sequence[Any] = ()) -> list[Probe]:
    """`where` is SQL over cases `c`, groups `f` and sets `s`; values go in `parameters`."""
    where = f"c.session_id = ? AND c.tool = ? AND ({where}) ORDER BY c.id"
    return list(_read(session, where, [session.id, TOOL, *parameters]))


def probes_of(session: Session, set_id: int) -> list[Probe]:
    return select_probes(session, "s.id = ?", [set_id])


def get_probes(session: Session, ids: Sequence[int]) -> list[Probe]:
    return in_order(_read, session, ids)


def _read(session: Session, where: str, parameters: Sequence[Any]) -> Iterator[Probe]:
    for row in session.store.rows(f"{_SELECT} WHERE {where}", parameters):
        yield Probe(
            row["name"], row["grouping"], row["question"], get_images(session.store, json.loads(row["image_ids"])),
            json.loads(row["truth"]), json.loads(row["details"]), row["response"], row["parsed"],
            row["response"] is not None and not row["is_failure"],
            *(row[name] for name in ("id", "set_id", "set_name", "label", "labelled_by", "guess", "note")),
        )  # fmt: skip
