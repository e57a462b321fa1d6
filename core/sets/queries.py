"""The cases of the Sets tool: an image or a text, beside its nearest neighbour or its pair's two texts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from multimon_core.store.cases import in_order
from multimon_core.store.images import StoredImage, get_images
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

TOOL = "sets"
# Why a case is listed.
UNREAL, UNCOVERED, PROMPT, COPY, DRAWN = SOURCES = ("unreal", "uncovered", "prompt", "copy", "drawn")
# What a group without a parent stands for.
SCORECARD, CONTAMINATION, PICTURES = "scorecard", "contamination", "pictures"
_PAGE = 500
_SELECT = """
    SELECT c.id, finding_id, f.name, f.parent, source, score, is_failure, label, labelled_by, guess, note, s.*
    FROM cases c CROSS JOIN set_cases s ON case_id = c.id JOIN findings f ON f.id = finding_id AND NOT f.retired
    JOIN findings whole ON whole.id = f.parent AND NOT whole.retired"""


@dataclass(frozen=True)
class SetCase:
    source: str
    score: float
    is_failure: bool
    image: StoredImage | None = None
    neighbour: StoredImage | None = None
    # A prompt; a text and the one that it repeats; or a pair.
    texts: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    id: int = 0
    finding_id: int = 0
    finding: str = ""
    set_id: int = 0
    label: str | None = None
    labelled_by: str | None = None
    guess: str | None = None
    note: str | None = None

    @property
    def identity(self) -> str:
        image = self.image and (self.image.content, self.image.picture.short_name)
        return digest(self.source, image, self.texts, self.source == COPY and self.neighbour and self.neighbour.content)

    def account(self, blind: bool = True) -> list[str]:
        """Why it is listed, in a few lines."""
        facts, nearest = self.details, self.neighbour.picture.short_name if self.neighbour else ""
        if self.source == DRAWN:
            origin = [f"drawn from {facts['drawn'].upper()}"] if facts["drawn"] and not blind else []
            return [f"A: {self.texts[0]}", f"B: {self.texts[1]}", *origin]
        if self.source == PROMPT:
            rivals = f" · {facts['outranked_by']:.0%} of other prompts fit better" if facts["outranked_by"] else ""
            doubt = (
                [f"not to be trusted ({facts['blind_to']}): reads as “{facts['twin']}”"] if facts["blind_to"] else []
            )
            return [
                self.texts[0],
                f"cosine {self.score:.3f}{rivals}",
                *doubt,
                *["prompt cut short"] * facts["truncated"],
            ]
        if self.source == COPY and self.texts:
            return [self.texts[0], f"in training: {self.texts[1]}", f"{facts['shared']:.0%} of the words run alike"]
        if self.source == COPY:
            ways = "".join(f", {way}" for way in ("mirrored", "cropped") if facts[way])
            return [f"a copy of {nearest}{ways}", f"pixel distance: {self.score:.0%} of the usual"]
        claim = "unlike any real image" if self.source == UNREAL else "a real image that nothing covers"
        return [claim, f"the nearest{f', {nearest},' * bool(nearest)} is {self.score:.2f} away"]

    def as_json(self, blind: bool = True) -> dict[str, Any]:
        """While a picture has no label, which text drew it is held back."""
        found: dict[str, Any] = {"id": self.id, "kind": self.source, "image": self.image and self.image.picture.name}
        if self.source == DRAWN:
            found |= {"text_a": self.texts[0], "text_b": self.texts[1], "category": self.finding, **self.details}
            found |= {"guess": self.guess} | ({"drawn": None} if blind and not self.label else {})
        else:
            names = ("text", "source_text") if self.source == COPY else ("prompt",)
            found |= {"source" if self.source == COPY else "nearest": self.neighbour and self.neighbour.picture.name}
            found |= dict(zip(names, self.texts, strict=False)) | self.details | {"flagged": self.is_failure}
        return found | {name: getattr(self, name) for name in ("set_id", "label", "labelled_by", "note")}


def add_case(session: Session, finding_id: int, case: SetCase, priority: float) -> int:
    """A case that its set has had before keeps its id and its label."""
    store = session.store
    with session.change():
        owner = store.value(
            "SELECT whole.key FROM findings f JOIN findings whole ON whole.id = f.parent WHERE f.id = ?", [finding_id]
        )
        values = [session.id, TOOL, digest(owner, case.identity), digest(sorted(case.texts)), case.source, case.score]
        case_id = store.value(
            """INSERT INTO cases
               (session_id, tool, key, family, source, score, is_failure, hidden, priority, finding_id)
               VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?) ON CONFLICT DO UPDATE SET score = excluded.score, hidden = 0,
               is_failure = excluded.is_failure, priority = excluded.priority, finding_id = excluded.finding_id
               RETURNING id""",
            [*values, case.is_failure, priority, finding_id],
        )
        images = (image and image.id for image in (case.image, case.neighbour))
        store.execute(
            "INSERT OR REPLACE INTO set_cases VALUES (?, ?, ?, ?, ?)",
            [case_id, *images, json.dumps(case.texts, ensure_ascii=False), json.dumps(case.details)],
        )
    return case_id


def replace_cases(session: Session, finding_id: int, cases: Sequence[SetCase], place: int) -> None:
    """These become the finding's cases, in this order. An earlier one stays in sight only if it is labelled.

    Among all cases, a finding with a lower `place` comes first.
    """
    with session.change():
        session.store.execute("UPDATE cases SET is_failure = 0, hidden = 1 WHERE finding_id = ?", [finding_id])
        for position, case in enumerate(cases):
            add_case(session, finding_id, case, -place - position / len(cases))


def select_cases(session: Session, where: str = "1", parameters: Sequence[Any] = ()) -> Iterator[SetCase]:
    """`where` is SQL over cases `c` and findings `f`; values go in `parameters`."""
    where = f"c.session_id = ? AND c.tool = ? AND (NOT hidden OR label IS NOT NULL) AND ({where})"
    return _read(session, f"{where} ORDER BY priority DESC", [session.id, TOOL, *parameters])


def get_cases(session: Session, ids: Sequence[int]) -> list[SetCase]:
    return in_order(_read, session, ids)


def _read(session: Session, where: str, parameters: Sequence[Any]) -> Iterator[SetCase]:
    cursor = session.store.execute(f"{_SELECT} WHERE {where}", parameters)
    while rows := cursor.fetchmany(_PAGE):
        wanted = {row[name] for row in rows for name in ("image_id", "neighbour_id")} - {None}
        images = {image.id: image for image in get_images(session.store, list(wanted))}
        for row in rows:
            yield SetCase(
                row["source"], row["score"], bool(row["is_failure"]), images.get(row["image_id"]),
                images.get(row["neighbour_id"]), tuple(json.loads(row["texts"])), json.loads(row["details"]),
                *(row[name] for name in ("id", "finding_id", "name", "parent")),
                *(row[name] for name in ("label", "labelled_by", "guess", "note")),
            )  # fmt: skip
