"""MMMU's files: questions, keys, and models' outputs in each of the published forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture
from multimon_core.probes import lmms_eval
from multimon_core.probes.responses import reply_text
from multimon_core.readers.cells import filled, names_in, structure, text_of
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import ending
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.json_files import json_values
from multimon_core.readers.tables import TABLE_ENDINGS, checked_text, read_table
from multimon_core.text.answers import is_answer

_IMAGE_CELLS = ("images", "image", *(f"image_{number}" for number in range(1, 10)))
_REPLY_CELLS = ("response", "prediction", "parsed_pred", "pred")
# VLMEvalKit gives each option a column.
_OPTION_CELLS = tuple(ascii_lowercase)
_COLUMNS = Columns(
    {"id": (("id",), ("question_id",), ("doc_id",), ("index",))},
    "Each record needs an id. The manual lists the other fields.",
    (
        *("question", "options", "index2ans", "question_type", "answer", "ground_truth", "subject", "img_type"),
        *(
            "topic_difficulty",
            "difficulty",
            "description",
            "finish_reason",
            *_REPLY_CELLS,
            *_IMAGE_CELLS,
            *_OPTION_CELLS,
            *lmms_eval.CELLS,
        ),
    ),
)
_ID = re.compile(r"(?P<split>dev|validation|test)_(?P<subject>.+)_\d+")
# What is written beside a model's outputs, and made from them: by the published scorer, lmms-eval and VLMEvalKit.
_DERIVED = (
    *("result.json", "parsed_output.json", "total_*_output.json"),
    *("*results.json", "submissions/*"),
    *("*_result.xlsx", "*_result.tsv", "*_acc.csv", "*_score.json"),
)
_SPREADSHEETS = (".csv", ".tsv", ".xlsx")
# VLMEvalKit judges an open question as a choice between its right answer and this.
_ANY_OTHER = "Other Answers"


@dataclass(frozen=True)
class Item:
    """A question, with as much about it as a file says."""

    id: str
    question: str = ""
    options: dict[str, str] = field(default_factory=dict)
    question_type: str = ""
    # Any of these is right.
    answers: list[str] = field(default_factory=list)
    subject: str = ""
    difficulty: str = ""
    image_types: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    description: str = ""
    response: str | None = None
    # Whether the response is neither empty nor cut off.
    is_answered: bool = False

    @property
    def is_choice(self) -> bool:
        if self.question_type:
            return "choice" in self.question_type
        return bool(self.options) or (len(self.answers) == 1 and self.answers[0] in set(ascii_uppercase))

    def completed_by(self, other: "Item") -> "Item":
        blanks = (
            f.name for f in fields(self) if f.name not in ("response", "is_answered") and not getattr(self, f.name)
        )
        return replace(self, **{name: getattr(other, name) for name in blanks})


def read_items(sources: Sequence[str], images: str | None = None, encoding: str = "utf-8") -> list[Item]:
    found: dict[str, tuple[Item, str]] = {}
    for path in (path for source in sources for path in _files(Path(source))):
        finder = ImageFinder(path, images)
        for record in _records(path, encoding):
            item = _item(record, finder)
            if item.id in found:
                raise InputError(f"{item.id} stands both in {found[item.id][1]} and in {record.where}. Give it once.")
            found[item.id] = item, record.where
    if not found:
        raise InputError(f"{', '.join(sources)} holds no questions or outputs. Check the path.")
    return [item for item, _ in found.values()]


def split_of(question_id: str) -> str:
    return match["split"] if (match := _ID.fullmatch(question_id)) else ""


def _files(source: Path) -> list[Path]:
    """In a folder, derived files and spreadsheets count only if there is nothing better."""
    if not source.is_dir():
        return [source]
    tables = [
        path
        for path in sorted(source.rglob("*"))
        if ending(path) in TABLE_ENDINGS
        and not any(part.startswith(".") for part in path.relative_to(source).parts)
        and not path.name.endswith(".manifest.json")
    ]
    # VLMEvalKit links to the files of its last run.
    tables = list({path.resolve(): path for path in tables}.values())
    outputs = [path for path in tables if not any(map(path.match, _DERIVED))]
    parsed = [path for path in tables if path.name == "parsed_output.json"]
    return [path for path in outputs if ending(path) not in _SPREADSHEETS] or outputs or parsed or tables


def _records(path: Path, encoding: str) -> Iterator[Record]:
    values = lmms_eval.logged_samples(json_values(path, encoding)) if ending(path) == ".json" else None
    if values and len(values) == 1 and isinstance(keyed := values[0], dict) and not _COLUMNS.stand_in(keyed):
        values = [
            {**value, "id": name} if isinstance(value, dict) else {"id": name, "response": value}
            for name, value in keyed.items()
        ]
    return map(lmms_eval.flattened, read_table(path, _COLUMNS, encoding, values))


def _item(record: Record, finder: ImageFinder) -> Item:
    cells, where, name = record.fields, record.where, filled(record, "id")
    answers = _answers(cells.get("ground_truth", cells.get("answer")), where)
    reply = next((cell for cell in _REPLY_CELLS if cell in cells), None)
    response = "\n".join(reply_text(line, where) for line in _listed(cells[reply])) if reply else None
    options = _options(structure(cells.get("index2ans") or cells.get("options") or [], where), where)
    options, question_type = options or _options_in_columns(record, answers), text_of(record, "question_type").lower()
    if list(options) == ["A", "B"] and options["B"] == _ANY_OTHER:
        options, question_type, answers = {}, "open", _answers(options["A"], where)
    return Item(
        id=name,
        question=text_of(record, "question"),
        options=options,
        question_type=question_type,
        answers=answers,
        subject=text_of(record, "subject") or (match["subject"] if (match := _ID.fullmatch(name)) else ""),
        difficulty=(text_of(record, "topic_difficulty") or text_of(record, "difficulty")).capitalize(),
        image_types=names_in(cells.get("img_type"), where),
        pictures=[picture for cell in _IMAGE_CELLS for picture in _pictures(cells.get(cell), where, finder)],
        description=text_of(record, "description"),
        response=response,
        is_answered=is_answer(response or "", cells.get("finish_reason")),
    )


def _answers(key: Any, where: str) -> list[str]:
    if isinstance(key, str) and key.startswith(("['", '["')):
        key = structure(key, where)
    answers = [checked_text(answer, where).strip() for answer in _listed(key)]
    # The test split hides its key behind a question mark.
    return [answer for answer in answers if answer not in ("", "?")]


def _options_in_columns(record: Record, answers: Sequence[str]) -> dict[str, str]:
    """pandas writes an option that reads "None" as an empty cell, so one that is right or has others after it stays."""
    texts = {cell.upper(): text_of(record, cell) for cell in _OPTION_CELLS if cell in record.fields}
    if not any(texts.values()):
        return {}
    last = max(letter for letter, text in texts.items() if text or letter in answers)
    return {letter: text for letter, text in texts.items() if letter <= last}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _options(value: Any, where: str) -> dict[str, str]:
    # A few of MMMU-Pro's lists are wrapped in another.
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        value = value[0]
    if not isinstance(value, list | dict) or len(value) > len(ascii_uppercase):
        raise InputError(f'{where}, has options that are no list of up to 26. Write them as ["first", "second"].')
    pairs = value.items() if isinstance(value, dict) else zip(ascii_uppercase, value, strict=False)
    return {str(letter).upper(): checked_text(text, where) for letter, text in pairs}


def _pictures(value: Any, where: str, finder: ImageFinder) -> Iterator[Picture]:
    for image in _listed(structure(value, where)):
        if name := checked_text(image.get("path") if isinstance(image, dict) else image, where).strip():
            yield finder(name)
