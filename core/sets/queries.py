"""The cases of the Sets tool, and all of its SQL."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from multimon_core.sets.records import SetCaseDetails, SetCaseSource, SetKind
from multimon_core.store.cases import VISIBLE, Case, CaseTable, case_fields
from multimon_core.store.filters import FilterChoice, Filters
from multimon_core.store.findings import Finding, list_findings
from multimon_core.store.images import StoredImage, get_images
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

_PAGE = 500
_FLAGGED_OR_SEEN = "(label IN ('keep', 'a', 'b', 'neither', 'same') OR (label IS NULL AND is_failure))"


@dataclass(kw_only=True)
class SetCase(Case):
    """An image or a text, beside its nearest neighbour or its pair's two texts."""

    source: SetCaseSource
    score: float = 0
    is_failure: bool = False
    image: StoredImage | None = None
    neighbour: StoredImage | None = None
    # A prompt; a text and the one that it repeats; or a pair.
    texts: tuple[str, ...] = ()
    details: SetCaseDetails = field(default_factory=SetCaseDetails)
    finding: str = ""
    set_id: int = 0

    @property
    def identity(self) -> str:
        image = self.image and (self.image.content, self.image.picture.short_name)
        original = self.source is SetCaseSource.COPY and self.neighbour and self.neighbour.content
        return digest(self.source, image, self.texts, original)

    def account(self, blind: bool = True) -> list[str]:
        """Why it is listed, in a few lines."""
        facts, nearest = self.details, self.neighbour.picture.short_name if self.neighbour else ""
        if self.source is SetCaseSource.DRAWN:
            origin = [f"drawn from {facts['drawn'].upper()}"] if facts["drawn"] and not blind else []
            return [f"A: {self.texts[0]}", f"B: {self.texts[1]}", *origin]
        if self.source is SetCaseSource.PROMPT:
            rivals = f" · {facts['outranked_by']:.0%} of other prompts fit better" if facts["outranked_by"] else ""
            lines = [self.texts[0], f"cosine {self.score:.3f}{rivals}"]
            if facts["blind_to"]:
                lines.append(f"not to be trusted ({facts['blind_to']}): reads as “{facts['twin']}”")
            return [*lines, "prompt cut short"] if facts["truncated"] else lines
        if self.source is SetCaseSource.COPY and self.texts:
            return [self.texts[0], f"in training: {self.texts[1]}", f"{facts['shared']:.0%} of the words run alike"]
        if self.source is SetCaseSource.COPY:
            ways = "".join(f", {way}" for way in ("mirrored", "cropped") if facts.get(way))
            return [f"a copy of {nearest}{ways}", f"pixel distance: {self.score:.0%} of the usual"]
        claim = "unlike any real image" if self.source is SetCaseSource.UNREAL else "a real image that nothing covers"
        named = f", {nearest}," if nearest else ""
        return [claim, f"the nearest{named} is {self.score:.2f} away"]

    def as_json(self, blind: bool = True) -> dict[str, Any]:
        """While a picture has no label, which text drew it is held back."""
        image, neighbour = (one and one.picture.name for one in (self.image, self.neighbour))
        found: dict[str, Any] = {"id": self.id, "kind": self.source.value, "image": image}
        if self.source is SetCaseSource.DRAWN:
            found.update(text_a=self.texts[0], text_b=self.texts[1], category=self.finding)
            found.update(self.details, guess=self.guess)
            if blind and not self.label:
                found["drawn"] = None
        else:
            found["source" if self.source is SetCaseSource.COPY else "nearest"] = neighbour
            names = ("text", "source_text") if self.source is SetCaseSource.COPY else ("prompt",)
            found.update(zip(names, self.texts, strict=False), **self.details, flagged=self.is_failure)
        return found | self.json_fields("set_id", "label", "labelled_by", "note")


class JudgedPicture(NamedTuple):
    # The same for all pictures of one pair.
    pair: str
    drawn: str | None
    label: str | None
    guess: str | None


def _parse(session: Session, cursor: sqlite3.Cursor) -> Iterator[SetCase]:
    while rows := cursor.fetchmany(_PAGE):
        wanted = {row[name] for row in rows for name in ("image_id", "neighbour_id")} - {None}
        images = {image.id: image for image in get_images(session.store, list(wanted))}
        for row in rows:
            yield SetCase(
                **case_fields(row),
                source=SetCaseSource(row["source"]),
                score=row["score"],
                is_failure=bool(row["is_failure"]),
                image=images.get(row["image_id"]),
                neighbour=images.get(row["neighbour_id"]),
                texts=tuple(json.loads(row["texts"])),
                details=json.loads(row["details"]),
                finding=row["name"],
                set_id=row["parent"],
            )


CASES = CaseTable(
    "sets",
    "set_cases",
    _parse,
    more_columns="f.name, f.parent",
    joins="""JOIN findings f ON f.id = finding_id AND NOT f.retired
             JOIN findings whole ON whole.id = f.parent AND NOT whole.retired""",
    images_in_use="SELECT coalesce(image_id, 0) FROM set_cases UNION SELECT coalesce(neighbour_id, 0) FROM set_cases",
)
FILTERS = Filters(
    # A picture's file name could say which text drew it.
    searched=f"""texts || char(10) || coalesce(
                 (SELECT path || member FROM images
                  WHERE images.id = image_id AND source != '{SetCaseSource.DRAWN}'), '')""",
    own_columns=("texts", "details"),
    syntax="words  label:none  guess:a  source:copy  score<0.05  show:flagged  show:untrusted",
    sorts={"newest": "c.id DESC"},
    shows={"flagged": "is_failure", "untrusted": "json_extract(details, '$.blind_to') IS NOT NULL"},
    measures={"score": "score"},
    choices={"source": FilterChoice("source = ?", SetCaseSource)},
)


def add_case(session: Session, finding_id: int, case: SetCase, priority: float) -> None:
    """A case that its set has had before keeps its id and its label."""
    store = session.store
    with session.change():
        owner = store.value(
            "SELECT whole.key FROM findings f JOIN findings whole ON whole.id = f.parent WHERE f.id = ?", [finding_id]
        )
        key, family = digest(owner, case.identity), digest(sorted(case.texts))
        case_id = store.value(
            """INSERT INTO cases
               (session_id, tool, key, family, source, score, is_failure, hidden, priority, finding_id)
               VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?) ON CONFLICT DO UPDATE SET score = excluded.score, hidden = 0,
               is_failure = excluded.is_failure, priority = excluded.priority, finding_id = excluded.finding_id
               RETURNING id""",
            [session.id, CASES.tool, key, family, case.source, case.score, case.is_failure, priority, finding_id],
        )
        images = (image and image.id for image in (case.image, case.neighbour))
        store.execute(
            "INSERT OR REPLACE INTO set_cases VALUES (?, ?, ?, ?, ?)",
            [case_id, *images, json.dumps(case.texts, ensure_ascii=False), json.dumps(case.details)],
        )


def replace_cases(session: Session, finding_id: int, cases: Sequence[SetCase], place: int) -> None:
    """These become the finding's cases, in this order. An earlier one stays in sight only if it is labelled.

    Among all cases, a finding with a lower `place` comes first.
    """
    with session.change():
        session.store.execute("UPDATE cases SET is_failure = 0, hidden = 1 WHERE finding_id = ?", [finding_id])
        for position, case in enumerate(cases):
            add_case(session, finding_id, case, -place - position / len(cases))


def sets_of_kind(session: Session, kind: SetKind) -> list[Finding[Any]]:
    return [group for group in list_findings(session, CASES.tool) if group.evidence.get("kind") == kind]


def latest_cases(session: Session, set_id: int, source: SetCaseSource, most: int = -1) -> Iterator[SetCase]:
    """Those of the set's latest scoring, the worst first."""
    return CASES.select(session, "f.parent = ? AND source = ? AND NOT hidden", [set_id, source], "priority DESC", most)


def drawn_cases(session: Session) -> list[SetCase]:
    return list(CASES.select(session, f"{VISIBLE} AND source = ?", [SetCaseSource.DRAWN], "priority DESC"))


def cases_to_export(session: Session, everything: bool, finding_id: int | None = None) -> list[SetCase]:
    """What is flagged and not rejected, and the labelled pictures, unless everything is asked for."""
    where = VISIBLE if everything else f"{VISIBLE} AND {_FLAGGED_OR_SEEN}"
    if finding_id is None:
        return list(CASES.select(session, where, [], "priority DESC"))
    return list(CASES.select(session, f"{where} AND f.id = ?", [finding_id], "priority DESC"))


def judged_pictures(session: Session, finding_id: int) -> list[JudgedPicture]:
    sql = """SELECT family, json_extract(details, '$.drawn'), label, guess
             FROM cases JOIN set_cases ON case_id = id WHERE finding_id = ?"""
    return [JudgedPicture(*row) for row in session.store.rows(sql, [finding_id])]
