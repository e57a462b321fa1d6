"""The cases of the Images tool: an image, in a topic, with what the model said about it."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict

from multimon_core.errors import InputError
from multimon_core.images.topic_queries import MODEL_OF_TEST, TOOL_NAME, UNKNOWN_MODEL
from multimon_core.images.topics import Topic, find_topic, list_topics
from multimon_core.media.outputs import Box, Output
from multimon_core.store.cases import Case, CaseTable, Label, case_fields, save_guesses
from multimon_core.store.filters import FilterChoice, Filters, Scope, among
from multimon_core.store.images import StoredImage, image_of
from multimon_core.store.sessions import Session
from multimon_core.text.strings import digest


class ImageSource(StrEnum):
    ADAPTIVE = "adaptive"
    SAMPLE = "sample"
    IMPORTED = "imported"
    CHECKED = "checked"


class _LikelyClass(TypedDict):
    label: str
    confidence: float


class _BoxJson(TypedDict):
    label: str
    score: float
    box: list[float]


class ImageTestJson(TypedDict):
    id: int
    topic: str
    expected: str | None
    source: ImageSource
    sampled: bool
    similarity: float
    label: str | None
    labelled_by: str | None
    guess: str | None
    note: str | None
    image: str
    model: str
    output: str
    likeliest: list[_LikelyClass]
    true_class: str | None
    confidence: float | None
    boxes: list[_BoxJson]


@dataclass(kw_only=True)
class ImageTest(Case):
    topic: str
    expected: str | None
    source: ImageSource
    sampled: bool
    # The image's cosine to its topic's text.
    similarity: float
    output: Output
    # Whose output it is.
    model: str
    image: StoredImage
    # What the pool says the image shows.
    true_class: str | None
    true_index: int | None

    def as_json(self) -> ImageTestJson:
        output = self.output
        return {
            "id": self.id,
            "topic": self.topic,
            "expected": self.expected,
            "source": self.source,
            "sampled": self.sampled,
            "similarity": self.similarity,
            "label": self.label,
            "labelled_by": self.labelled_by,
            "guess": self.guess,
            "note": self.note,
            "image": self.image.picture.name,
            "model": self.model,
            "output": output.text,
            "likeliest": [{"label": label, "confidence": chance} for label, chance in output.likeliest],
            "true_class": self.true_class,
            "confidence": output.confidence,
            "boxes": [{"label": label, "score": score, "box": corners} for label, score, *corners in output.boxes],
        }


def _parse(session: Session, rows: sqlite3.Cursor) -> Iterator[ImageTest]:
    for row in rows:
        boxes = [Box(*box) for box in json.loads(row["boxes"])]
        yield ImageTest(
            **case_fields(row),
            topic=row["topic"],
            expected=row["expected"],
            source=ImageSource(row["source"]),
            sampled=bool(row["sampled"]),
            similarity=row["score"],
            output=Output(row["output"], row["confidence"], row["class_index"], boxes, json.loads(row["likeliest"])),
            model=row["model"] or UNKNOWN_MODEL,
            true_class=row["true_class"],
            true_index=row["true_index"],
            image=image_of(row),
        )


def _within_topics(session: Session, tool: str, wanted: list[int]) -> Scope:
    """A topic's list takes in its subtopics."""
    topics = list_topics(session)
    roots = [topic for topic in topics if topic.id in wanted]
    return among(topic.id for topic in topics if all(root.holds(topic.name) for root in roots))


_IN_POOL = "FROM pool p WHERE p.session_id = c.session_id AND p.image_id = i.id"
CASES = CaseTable(
    TOOL_NAME,
    "image_tests",
    _parse,
    more_columns=f"""f.name AS topic, f.expected, path, member, start, size, content,
                     (SELECT label {_IN_POOL}) AS true_class, (SELECT class_index {_IN_POOL}) AS true_index""",
    joins="JOIN images i ON i.id = image_id JOIN findings f ON f.id = finding_id AND NOT retired",
    images_in_use="SELECT image_id FROM pool UNION SELECT image_id FROM image_tests",
)
FILTERS = Filters(
    searched="output || char(10) || (SELECT path || member FROM images WHERE images.id = image_id)",
    own_columns=("output", "confidence", "sampled", "model"),
    syntax='words  label:fail  guess:fail  topic:"stop signs"  model:resnet  confidence>0.9  show:sample',
    sorts={"confidence": "confidence DESC, c.id", "cosine": "score DESC, c.id", "newest": "c.id DESC"},
    shows={"usual": "1", "sample": "sampled"},
    measures={"cosine": "score", "cos": "score", "confidence": "confidence"},
    choices={"source": FilterChoice("source = ?", ImageSource)},
    texts={"model": MODEL_OF_TEST},
    finding="topic",
    finding_id=lambda session, tool, name: find_topic(session, name).id,
    scope=_within_topics,
)


def add_test(
    session: Session,
    topic: Topic,
    image: StoredImage,
    output: Output,
    source: ImageSource,
    similarity: float = 0.0,
    model: str | None = None,
) -> int:
    """Store it once, and give its id. It goes to the end of its list, so that the order of suggestion holds.

    The output is that of the session's model under test, unless it is imported or another model is named.
    """
    store = session.store
    if source != ImageSource.IMPORTED:
        model = model or session.settings.get("model")
    with session.change():
        # Not by its key: a copied session keeps the keys, while its topics get other ids.
        sql = """SELECT c.id, model FROM cases c INDEXED BY cases_by_family JOIN image_tests ON case_id = c.id
                 WHERE session_id = ? AND family = ? AND finding_id = ? AND output = ?"""
        alike = {row["model"]: row["id"] for row in store.rows(sql, [session.id, image.content, topic.id, output.text])}
        case_id = alike.get(model)
        if case_id is None and source == ImageSource.IMPORTED and alike and (model is None or None in alike):
            # The same test once more, with its model named only one of the two times.
            case_id = alike.get(None) or min(alike.values())
            store.execute("UPDATE image_tests SET model = coalesce(model, ?) WHERE case_id = ?", [model, case_id])
        if case_id is None:
            sql = "SELECT coalesce(min(priority), 0) - 1 FROM cases WHERE session_id = ? AND tool = ?"
            place = {"finding_id": topic.id, "priority": store.value(sql, [session.id, TOOL_NAME])}
            own = {
                "image_id": image.id,
                "model": model,
                "output": output.text,
                "confidence": output.confidence,
                "class_index": output.class_index,
                "boxes": json.dumps(output.boxes),
                "likeliest": json.dumps(output.likeliest),
                "sampled": False,
            }
            key = digest(topic.id, image.content, output.text, model)
            case_id = CASES.insert(
                session, own, key=key, source=source, family=image.content, score=similarity, **place
            )
        if source == ImageSource.SAMPLE:
            store.execute("UPDATE image_tests SET sampled = 1 WHERE case_id = ?", [case_id])
            save_guesses(session, [(case_id, None)])
    return case_id


def check_model(session: Session, model: str) -> None:
    """A label judges an output, so one session's rounds test one model."""
    earlier = session.settings.get("model")
    tested = CASES.select(session, "source IN (?, ?)", [ImageSource.ADAPTIVE, ImageSource.SAMPLE])
    if earlier not in (None, model) and any(tested):
        raise InputError(
            f"The session {session.name} holds outputs of {earlier}. Use another --session for {model}, "
            "or `multimon images check` to run the labelled images on it."
        )


def topic_tests(session: Session, topic: Topic) -> Iterator[ImageTest]:
    """Its own, of every model, without those of its subtopics."""
    return CASES.select(session, "finding_id = ?", [topic.id])


def passed_or_failed(session: Session) -> Iterator[ImageTest]:
    return CASES.select(session, "label IN (?, ?)", [Label.FAIL, Label.PASS])
