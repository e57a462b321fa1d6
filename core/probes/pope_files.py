"""POPE's files of questions and of answers."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.config.paths import replacing
from multimon_core.errors import InputError
from multimon_core.export.formats import write_json_lines, write_table
from multimon_core.probes import lmms_eval
from multimon_core.probes.jobs import Sampling
from multimon_core.probes.responses import reply_text
from multimon_core.readers.cells import filled, text_of
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import ending
from multimon_core.readers.image_names import NAME_COLUMNS
from multimon_core.readers.json_files import json_values
from multimon_core.readers.tables import read_table
from multimon_core.text.answers import is_answer
from multimon_core.text.strings import sameness_key

_QUESTIONS = Columns(
    {"image": NAME_COLUMNS, "text": (("text",), ("question",)), "label": (("label",), ("answer",))},
    "POPE's questions have question_id, image, text and label. `multimon pope build` makes them.",
    ("question_id", "sampling", "object", "category"),
)
# The harnesses keep the right answer in `answer`, so that is the model's only where no other column is.
_REPLY_CELLS = ("prediction", "response", "model_response", "model_answer", "model_output", "output", "pred")
_KEY_CELLS = ("label", "ground_truth", "gt_answer", "gt", "target")
_ANSWERS = Columns(
    {"reply": tuple((cell,) for cell in (*lmms_eval.REPLY_CELLS, *_REPLY_CELLS, "answer", "text"))},
    "Answers have question and answer, in the questions' order, or question_id and text, or are a harness's output.",
    (
        *("question_id", "index", "question", "prompt", "text", "answer", "image", "finish_reason"),
        *("sampling", "category", "object", *_REPLY_CELLS, *_KEY_CELLS),
        *(cell for cell in lmms_eval.CELLS if cell not in _KEY_CELLS),
    ),
)
_ASKED = re.compile(r"is there an? (.+) in the \w+ ?\?", re.IGNORECASE)
_TRUTHS = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}
_REMEDY = "Score the answers against the file of questions that they were given for."


class PopeQuestion(NamedTuple):
    id: str
    image: str
    text: str
    label: str
    object: str
    sampling: str


class Answer(NamedTuple):
    """A model's reply, and whatever its record says of the question."""

    where: str
    # None if it is empty or cut off.
    reply: str | None
    id: str
    question: str
    image: str
    label: str
    object: str
    sampling: str
    # Its place in lmms-eval's data set.
    sample: int | None


def _id(record: Record) -> str:
    return text_of(record, "question_id").removesuffix(".0")


def read_questions(path: Path, encoding: str = "utf-8") -> list[PopeQuestion]:
    questions = []
    for number, record in enumerate(read_table(path, _QUESTIONS, encoding), 1):
        text, label = filled(record, "text"), _truth(filled(record, "label"), record.where)
        subject = text_of(record, "object") or _object_in(text)
        sampling = text_of(record, "sampling") or text_of(record, "category") or _sampling_of(path)
        name, image = _id(record) or str(number), filled(record, "image")
        questions.append(PopeQuestion(name, image, text, label, subject.casefold(), sampling.casefold()))
    if not questions:
        raise InputError(f"{path} holds no questions. {_QUESTIONS.remedy}")
    return questions


def _truth(label: str, where: str) -> str:
    if label.lower() not in _TRUTHS:
        raise InputError(f"{where}, has the label {label[:30]!r}. It must be yes or no.")
    return _TRUTHS[label.lower()]


def _object_in(question: str) -> str:
    asked = _ASKED.search(" ".join(question.split()))
    return asked[1] if asked else "other"


def _sampling_of(path: Path) -> str:
    """The published files say their sampling only in their names."""
    return next((name.value for name in Sampling if name in path.name.lower()), "")


def read_answers(path: Path, encoding: str = "utf-8") -> list[Answer]:
    values = lmms_eval.logged_samples(json_values(path, encoding)) if ending(path) == ".json" else None
    answers = [_answer(lmms_eval.flattened(record)) for record in read_table(path, _ANSWERS, encoding, values)]
    # Several processes write their samples in any order.
    return sorted(answers, key=lambda answer: answer.sample or 0)


def _answer(record: Record) -> Answer:
    cells, where = record.fields, record.where
    # A bare text stands in no column.
    reply_cell = next((cell for cell in (*_REPLY_CELLS, "answer", "text") if cell in cells), "reply")
    if reply_cell == "answer" and {"index", "category"} <= cells.keys():
        raise InputError(
            f"{where}, has VLMEvalKit's right answer but no prediction. Give the file that a model's run wrote."
        )
    texts = ("question", "prompt", "text")
    # Beside a column of answers, `text` is a copy of the question or of the answer.
    question = next((str(cells[cell]) for cell in texts if cells.get(cell) not in (None, "", cells[reply_cell])), "")
    keys = _KEY_CELLS if reply_cell == "answer" else (*_KEY_CELLS, "answer")
    label = next(filter(None, (_TRUTHS.get(str(cells.get(cell)).strip().lower()) for cell in keys)), "")
    reply = reply_text(cells[reply_cell], where)
    if reply_cell == "text" and label and _ASKED.fullmatch(reply):
        raise InputError(f"{where}, holds a question and no reply. Give the file of answers after that of questions.")
    return Answer(
        where=where,
        reply=reply if is_answer(reply, cells.get("finish_reason")) else None,
        id=_id(record),
        question=question.strip(),
        image=text_of(record, "image"),
        label=label,
        object=text_of(record, "object"),
        sampling=(text_of(record, "sampling") or text_of(record, "category")).casefold(),
        sample=int(cells["doc_id"]) if lmms_eval.is_sample(record) and str(cells["doc_id"]).isdecimal() else None,
    )


def read_answered(first: Path, path: Path, encoding: str) -> tuple[list[PopeQuestion], list[Answer], int]:
    """The questions, an answer to each, and how many answers belong to other questions. One file may hold both."""
    if path == first:
        answers = read_answers(path, encoding)
        return _own_questions(path, answers), answers, 0
    asked, given = read_questions(first, encoding), read_answers(path, encoding)
    answers = _in_order(path, given, asked)
    return asked, answers, len(given) - len(answers)


def _own_questions(path: Path, answers: Sequence[Answer]) -> list[PopeQuestion]:
    """Of a file that holds each question and its right answer beside the reply, as the harnesses' outputs do."""
    if not answers:
        raise InputError(f"{path} holds no answers. Check the path.")
    questions = []
    for number, answer in enumerate(answers, 1):
        if not answer.label:
            raise InputError(
                f"{answer.where}, lacks a reply or a right answer.\n"
                "Give the file of questions first, and the file of answers second."
            )
        text = answer.question.partition("\n")[0]
        subject, sampling = answer.object or _object_in(text), answer.sampling or _sampling_of(path)
        questions.append(
            PopeQuestion(answer.id or str(number), answer.image, text, answer.label, subject.casefold(), sampling)
        )
    return questions


def _in_order(path: Path, answers: list[Answer], questions: Sequence[PopeQuestion]) -> list[Answer]:
    """One for each question, in the questions' order. Whatever an answer says of its question must agree."""
    if len(answers) > len(questions) and answers[0].sample is not None:
        answers = _samples_of(questions, answers) or answers
    remedy = _REMEDY
    if answers and all(answer.label for answer in answers):
        remedy = f"It holds its own questions, so give it alone: multimon pope score {shlex.quote(str(path))}"
    if len(answers) != len(questions):
        raise InputError(f"{path} has {len(answers):,} answers for {len(questions):,} questions.\n{remedy}")
    ids = [answer.id for answer in answers]
    if any(ids) and ids != [question.id for question in questions]:
        by_id = dict(zip(ids, answers, strict=True))
        if len(by_id) < len(ids):
            raise InputError(f"{path} answers question {Counter(ids).most_common(1)[0][0]!r} twice.\n{remedy}")
        if unmatched := {question.id for question in questions} ^ by_id.keys():
            raise InputError(f"Question {min(unmatched)!r} is in only one of {path} and the questions.\n{remedy}")
        answers = [by_id[question.id] for question in questions]
    for question, answer in zip(questions, answers, strict=True):
        if mismatch := _mismatch(answer, question):
            raise InputError(f"{answer.where}, {mismatch}.\n{remedy}")
    return answers


def _samples_of(questions: Sequence[PopeQuestion], samples: Sequence[Answer]) -> list[Answer] | None:
    """lmms-eval logs all three samplings in one file, and each counts its questions from 1. One must fit them all."""
    runs: list[dict[str, Answer]] = [{}]
    for sample in samples:
        if sample.id in runs[-1]:
            runs.append({})
        runs[-1][sample.id] = sample
    fitting = [
        [run[question.id] for question in questions]
        for run in runs
        if all(question.id in run and not _mismatch(run[question.id], question) for question in questions)
    ]
    if len(fitting) > 1:
        fitting = [run for run in fitting if run[0].sampling == questions[0].sampling]
    return fitting[0] if len(fitting) == 1 else None


def _mismatch(answer: Answer, question: PopeQuestion) -> str:
    if answer.question and sameness_key(question.text) not in sameness_key(answer.question):
        return f"answers {answer.question[:60]!r}, but {question.text!r} was asked"
    if answer.image and Path(answer.image).name != Path(question.image).name:
        return f"is about {answer.image}, but its question is about {question.image}"
    if answer.label and answer.label != question.label:
        return f"has {answer.label} as the right answer, but its question has {question.label}"
    return ""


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
