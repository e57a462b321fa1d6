"""Files of questions of yes or no, such as POPE's, and of their answers."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines, write_table
from multimon_core.probes.jobs import Sampling
from multimon_core.probes.responses import reply_text
from multimon_core.readers.cells import filled, text_of
from multimon_core.readers.image_names import image_of
from multimon_core.readers.joining import ids_in, joining_columns
from multimon_core.readers.kinds import ANSWERS, QUESTIONS
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import Record
from multimon_core.readers.tables import read_table
from multimon_core.text.answers import is_answer

_ASKED = re.compile(r"is there an? (.+) in the \w+ ?\?", re.IGNORECASE)
_TRUTHS = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}
# HallusionBench asks for its replies as these digits.
_DIGITS = {"0": "No", "1": "Yes"}
# A missing reply, as Python and pandas print it.
_NOTHING = ("None", "nan")


class PopeQuestion(NamedTuple):
    id: str
    image: str
    text: str
    label: str
    object: str
    sampling: str
    record: Record


class Answer(NamedTuple):
    """A model's reply, and whatever its record says of the question."""

    id: str
    question: str
    image: str
    label: str
    sampling: str
    record: Record

    def reply_to(self, question: PopeQuestion) -> str | None:
        """None if it is empty, cut off or a harness's mark of a failure."""
        record = self.record
        reply = reply_text(record.get("reply"), record.where, (self.question, question.text))
        if reply in _NOTHING or not is_answer(reply, record.get("finish_reason")):
            return None
        return _DIGITS.get(reply, reply)


def _id(record: Record) -> str:
    return text_of(record, "id").removesuffix(".0")


def _image(record: Record) -> str:
    return image_of(record) if isinstance(record.get("image"), str | int) and text_of(record, "image") else ""


def read_questions(path: Path, reading: Reading = PLAINLY, key: Path | None = None) -> list[PopeQuestion]:
    """`key` is a file of the right answers, for questions that come without them."""
    records = list(read_table(path, QUESTIONS.without("key") if key else QUESTIONS, reading))
    keyed = _with_keys(path, records, key, reading) if key and records else [(one, one) for one in records]
    questions = []
    for number, (record, own_key) in enumerate(keyed, 1):
        text = filled(record, "question") if record.column("question") else ""
        label = filled(own_key, "key")
        if label.lower().removesuffix(".0") not in _TRUTHS:
            raise InputError(f"{own_key.where}, has the label {label[:30]!r}. It must be yes or no.")
        sampling = text_of(record, "sampling") or text_of(own_key, "sampling") or _sampling_of(path)
        name, truth = _id(record) or str(number), _TRUTHS[label.lower().removesuffix(".0")]
        questions.append(
            PopeQuestion(name, _image(record), text, truth, _object(record, text), sampling.casefold(), record)
        )
    if not questions:
        raise InputError(f"{path} holds no questions. {QUESTIONS.advice}")
    return questions


def read_askable(path: Path, reading: Reading, key: Path | None) -> list[PopeQuestion]:
    """HallusionBench also has questions with no image, which are left out."""
    questions = read_questions(path, reading, key)
    if questions[0].record.roles.layout == "HallusionBench":
        questions = [question for question in questions if question.image] or questions
    for question in questions:
        for role in ("question", "image"):
            filled(question.record, role)
    return questions


def _with_keys(path: Path, records: list[Record], key: Path, reading: Reading) -> list[tuple[Record, Record]]:
    keys = list(read_table(key, QUESTIONS.without("question", "image"), reading))
    if keys and keys[0].roles.layout == "AMBER's annotations":
        # Its queries for a description have no key of yes or no.
        known = set(map(_id, keys))
        records = [one for one in records if _id(one) in known or text_of(one, "question").endswith("?")] or records
    if not (columns := keys and joining_columns(path, records, keys)):
        raise InputError(f"{key} does not have an id for each question of {path}. Check that the two belong together.")
    by_id = dict(zip(ids_in(keys, columns[1]), keys, strict=True))
    return [(record, by_id[name]) for record, name in zip(records, ids_in(records, columns[0]), strict=True)]


def _object(record: Record, question: str) -> str:
    asked = _ASKED.search(" ".join(question.split()))
    return (text_of(record, "object") or (asked[1] if asked else "other")).casefold()


def _sampling_of(path: Path) -> str:
    """The published files say their sampling only in their names."""
    return next((name.value for name in Sampling if name in path.name.lower()), "")


def read_answers(path: Path, reading: Reading = PLAINLY) -> list[Answer]:
    records = list(read_table(path, ANSWERS, reading))
    if not records:
        raise InputError(f"{path} holds no answers. Check the path.")
    if all(_ASKED.fullmatch(str(record.get("reply")).strip()) for record in records):
        raise InputError(f"{records[0].where}, holds a question and no reply. {ANSWERS.advice}")
    return list(map(_answer, records))


def in_their_order(answers: list[Answer]) -> list[Answer]:
    """A harness's processes write their samples in any order, and say the place of each."""
    places = [text_of(answer.record, "position") for answer in answers]
    if not all(map(str.isdecimal, places)):
        return answers
    return [answer for _, answer in sorted(zip(map(int, places), answers, strict=True), key=lambda both: both[0])]


def _answer(record: Record) -> Answer:
    question = record.get("question")
    return Answer(
        id=_id(record),
        # Beside a column of answers, `text` may be a copy of them.
        question=str(question).strip() if question not in (None, record.get("reply")) else "",
        image=_image(record),
        label=_TRUTHS.get(str(record.get("key")).strip().lower().removesuffix(".0"), ""),
        sampling=text_of(record, "sampling").casefold(),
        record=record,
    )


def own_questions(path: Path, answers: Sequence[Answer]) -> list[PopeQuestion]:
    """Of a file that holds each question and its right answer beside the reply, as the harnesses' outputs do."""
    questions = []
    for number, answer in enumerate(answers, 1):
        if not answer.label:
            raise InputError(
                f"{answer.record.where}, lacks a reply or a right answer of yes or no.\n"
                "Give the file of questions first, and the file of answers second. Or name both in this one, "
                "with --role key=COLUMN --role reply=COLUMN."
            )
        text, name = answer.question.partition("\n")[0], answer.id or str(number)
        subject, sampling = _object(answer.record, text), answer.sampling or _sampling_of(path)
        questions.append(PopeQuestion(name, answer.image, text, answer.label, subject, sampling, answer.record))
    return questions


def write_answers(path: Path, asked: Sequence[PopeQuestion], responses: Sequence[str | None]) -> None:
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
