"""The cases of the Images tool: an image, in a topic, with what the model said about it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from multimon_core.errors import InputError
from multimon_core.images.topics import TOOL, Topic
from multimon_core.media.outputs import Box, Output
from multimon_core.media.pictures import Picture
from multimon_core.store.cases import in_order, save_guesses
from multimon_core.store.images import StoredImage, picture_of
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest

ADAPTIVE, SAMPLE, IMPORTED = SOURCES = ("adaptive", "sample", "imported")
SUBJECT_SETTINGS = ("model", "model_url", "classes", "question")
_SELECT = """
    SELECT c.id, finding_id, f.name, f.expected, source, sampled, score, label, labelled_by, guess, note, output,
           confidence, class_index, boxes, path, member, start, size, content
    FROM cases c CROSS JOIN image_tests ON case_id = c.id JOIN images i ON i.id = image_id
    JOIN findings f ON f.id = finding_id AND NOT retired"""


@dataclass(frozen=True)
class ImageTest:
    id: int
    topic_id: int
    topic: str
    expected: str | None
    source: str
    sampled: bool
    # The image's cosine to its topic's text.
    similarity: float
    label: str | None
    labelled_by: str | None
    guess: str | None
    note: str | None
    output: Output
    picture: Picture
    content: str

    def as_json(self) -> dict[str, Any]:
        names = ("id", "topic", "expected", "source", "sampled", "similarity", "label", "labelled_by", "guess", "note")
        return {name: getattr(self, name) for name in names} | {
            "image": self.picture.name,
            "output": self.output.text,
            "confidence": self.output.confidence,
            "boxes": [{"label": label, "score": score, "box": corners} for label, score, *corners in self.output.boxes],
        }


def add_test(
    session: Session, topic: Topic, image: StoredImage, output: Output, source: str, similarity: float = 0.0
) -> int:
    """Store it once, and give its id. It goes to the end of its list, so that the order of suggestion holds."""
    store, key = session.store, digest(topic.id, image.content, output.text)
    with session.change():
        sql = """SELECT c.id FROM cases c INDEXED BY cases_by_family JOIN image_tests ON case_id = c.id
                 WHERE session_id = ? AND family = ? AND finding_id = ? AND output = ?"""
        case_id = store.value(sql, [session.id, image.content, topic.id, output.text])
        if case_id is None:
            last = store.value("SELECT min(priority) FROM cases WHERE session_id = ? AND tool = ?", [session.id, TOOL])
            case_id = store.insert(
                "cases", session_id=session.id, tool=TOOL, key=key, family=image.content, source=source,
                score=similarity, is_failure=False, hidden=0, priority=(last or 0) - 1, finding_id=topic.id,
            )  # fmt: skip
            store.insert(
                "image_tests", case_id=case_id, image_id=image.id, output=output.text, confidence=output.confidence,
                class_index=output.class_index, boxes=json.dumps(output.boxes), sampled=False,
            )  # fmt: skip
        if source == SAMPLE:
            store.execute("UPDATE image_tests SET sampled = 1 WHERE case_id = ?", [case_id])
            save_guesses(session, [(case_id, None)])
    return case_id


def check_model(session: Session, model: str) -> None:
    """A label judges an output, so one session tests one model."""
    earlier = session.settings.get("model")
    if earlier not in (None, model) and any(select_tests(session, "source != ?", [IMPORTED])):
        raise InputError(f"The session {session.name} holds outputs of {earlier}. Use another --session for {model}.")


def select_tests(session: Session, where: str = "1", parameters: Sequence[Any] = ()) -> Iterator[ImageTest]:
    """`where` is SQL over cases `c` and findings `f`; values go in `parameters`."""
    return _read(
        session, f"c.session_id = ? AND c.tool = ? AND ({where}) ORDER BY c.id", [session.id, TOOL, *parameters]
    )


def get_tests(session: Session, ids: Sequence[int]) -> list[ImageTest]:
    return in_order(_read, session, ids)


def _read(session: Session, where: str, parameters: Sequence[Any]) -> Iterator[ImageTest]:
    for row in session.store.execute(f"{_SELECT} WHERE {where}", parameters):
        boxes = [Box(*box) for box in json.loads(row["boxes"])]
        output = Output(row["output"], row["confidence"], row["class_index"], boxes)
        fields: list[Any] = [*row[:5], bool(row["sampled"]), *row[6:11], output, picture_of(row), row["content"]]
        yield ImageTest(*fields)
