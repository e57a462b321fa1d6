"""POPE's files of questions and of answers."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines, write_table
from multimon_core.probes.jobs import Sampling
from multimon_core.readers.cells import filled, text_of
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.tables import read_table
from multimon_core.text.strings import sameness_key

_QUESTIONS = Columns(
    {"image": NAME_COLUMNS, "text": (("text",), ("question",)), "label": (("label",), ("answer",))},
    "POPE's questions have question_id, image, text and label. `multimon pope build` makes them.",
    ("question_id", "sampling", "object", "category"),
)
_ANSWERS = Columns(
    {"answer": (("answer",), ("response", "prediction"), ("text",))},
    "Answers have question and answer, in the questions' order, or question_id and text.",
    ("question_id", "question", "prompt", "text", "image"),
)
_ASKED = re.compile(r"is there an? (.+) in the \w+ ?\?", re.IGNORECASE)
_TRUTHS = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}
_REMEDY = "Score the answers against the file of questions that they were given for."


class Question(NamedTuple):
    id: str
    image: str
    text: str
    label: str
    object: str
    sampling: str


def _id(record: Record) -> str:
    return text_of(record, "question_id").removesuffix(".0")


def read_questions(path: Path, encoding: str = "utf-8") -> list[Question]:
    """The published files say their sampling only in their names."""
    named = next((name.value for name in Sampling if name in path.name.lower()), "")
    questions = []
    for number, record in enumerate(read_table(path, _QUESTIONS, encoding), 1):
        text, label = filled(record, "text"), filled(record, "label")
        if label.lower() not in _TRUTHS:
            raise InputError(f"{record.where}, has the label {label[:30]!r}. It must be yes or no.")
        asked = _ASKED.match(" ".join(text.split()))
        subject = text_of(record, "object") or (asked[1] if asked else "other")
        sampling = text_of(record, "sampling") or text_of(record, "category") or named
        name, image = _id(record) or str(number), filled(record, "image")
        questions.append(Question(name, image, text, _TRUTHS[label.lower()], subject.casefold(), sampling.casefold()))
    if not questions:
        raise InputError(f"{path} holds no questions. {_QUESTIONS.remedy}")
    return questions


def read_answers(path: Path, questions: list[Question], encoding: str = "utf-8") -> list[str]:
    """One for each question, in the questions' order. Whatever an answer says of its question must agree."""
    records = list(read_table(path, _ANSWERS, encoding))
    if len(records) != len(questions):
        raise InputError(f"{path} has {len(records):,} answers for {len(questions):,} questions.\n{_REMEDY}")
    ids = list(map(_id, records))
    if any(ids) and ids != [question.id for question in questions]:
        by_id = dict(zip(ids, records, strict=True))
        if len(by_id) < len(ids):
            raise InputError(f"{path} answers question {Counter(ids).most_common(1)[0][0]!r} twice.\n{_REMEDY}")
        if unmatched := {question.id for question in questions} ^ by_id.keys():
            raise InputError(f"Question {min(unmatched)!r} is in only one of {path} and the questions.\n{_REMEDY}")
        records = [by_id[question.id] for question in questions]
    for question, record in zip(questions, records, strict=True):
        _check_question(record, question)
    return [text_of(record, "answer") for record in records]


def _check_question(record: Record, question: Question) -> None:
    fields = record.fields
    said = fields.get("question") or fields.get("prompt")
    # Beside a column of answers, `text` is a copy of the question.
    if not said and fields.get("text") != fields["answer"]:
        said = fields.get("text")
    if said and sameness_key(question.text) not in sameness_key(str(said)):
        raise InputError(f"{record.where}, answers {str(said)[:60]!r}, but {question.text!r} was asked.\n{_REMEDY}")
    if (image := text_of(record, "image")) and Path(image).name != Path(question.image).name:
        raise InputError(f"{record.where}, is about {image}, but its question is about {question.image}.\n{_REMEDY}")


def write_answers(path: Path, asked: Sequence[Question], responses: Sequence[str | None]) -> None:
    """The file fits both published forms at once."""
    rows = []
    for question, said in zip(asked, responses, strict=True):
        name = int(question.id) if question.id.isdecimal() else question.id
        rows.append(
            {"question_id": name, "image": question.image, "question": question.text, "answer": said, "text": said}
        )
    write_as_published(path, rows)


def write_as_published(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """POPE's own .json files are JSON Lines, and its scorer expects that."""
    if path.suffix.lower() != ".json":
        return write_table(path, rows)
    with replacing(path) as scratch:
        return write_json_lines(scratch, rows)
