"""MMMU's files: questions, keys, and models' outputs in each of the published forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture
from multimon_core.probes.responses import reply_text
from multimon_core.readers.cells import checked_text, filled, names_in, structure, text_of
from multimon_core.readers.files import ending
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.joining import ids_in, joining_columns, report_id
from multimon_core.readers.kinds import EXAM
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import Record
from multimon_core.readers.tables import TABLE_ENDINGS, read_table
from multimon_core.text.answers import is_answer
from multimon_core.text.echoes import own_words

# MMVP writes a key as "(b)", and its options in one cell as "(a) Open (b) Closed".
_BRACKETED = re.compile(r"\(?([A-Za-z])\)")
_IN_ONE_CELL = re.compile(r"(?:^|\s)\(([A-Za-z])\)\s*")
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
    record: Record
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
        whole = replace(self, **{name: getattr(other, name) for name in blanks})
        if self.question or not (self.is_answered and whole.response):
            return whole
        # Only now is the question known, which the response may open with.
        response = own_words(whole.response, [whole.question])
        return replace(whole, response=response, is_answered=is_answer(response))


def read_items(sources: Sequence[str], images: str | None = None, reading: Reading = PLAINLY) -> list[Item]:
    found: dict[str, tuple[Item, str]] = {}
    for path in (path for source in sources for path in _files(Path(source))):
        finder = ImageFinder(path, images)
        for record in read_table(path, EXAM, reading):
            item = _item(record, finder)
            if item.id in found:
                raise InputError(f"{item.id} stands both in {found[item.id][1]} and in {record.where}. Give it once.")
            found[item.id] = item, record.where
    if not found:
        raise InputError(f"{', '.join(sources)} holds no questions or outputs. Check the path.")
    return [item for item, _ in found.values()]


def under_ids_of(outputs: list[Item], source: str, known: list[Item], path: Path) -> list[Item]:
    """The outputs under the ids that a key or the questions give them, in whichever columns the two files share."""
    records, theirs = [item.record for item in outputs], [item.record for item in known]
    if not (columns := joining_columns(path, records, theirs)):
        ids = {item.id for item in known}
        if unknown := [item.id for item in outputs if item.id not in ids]:
            raise InputError(
                f"{source} lacks {len(unknown):,} of the outputs' ids, such as {unknown[0]}. Check the split."
            )
        return outputs
    if columns[0] != records[0].column("id"):
        report_id(path, records[0], columns[0])
    by_id = dict(zip(ids_in(theirs, columns[1]), known, strict=True))
    return [replace(item, id=by_id[name].id) for item, name in zip(outputs, ids_in(records, columns[0]), strict=True)]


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


def _item(record: Record, finder: ImageFinder) -> Item:
    where, name, question = record.where, filled(record, "id"), _question(record)
    answers = _answers(record.get("key"), where)
    response = None
    if record.column("reply"):
        response = "\n".join(reply_text(line, where, [question]) for line in _listed(record.get("reply")))
    options = _options(record.get("options") or [], where) or _options_in_columns(record, answers)
    question_type = text_of(record, "question_type").lower()
    if list(options) == ["A", "B"] and options["B"] == _ANY_OTHER:
        options, question_type, answers = {}, "open", _answers(options["A"], where)
    if options or not question_type:
        answers = as_letters(answers)
    return Item(
        id=name,
        record=record,
        question=question,
        options=options,
        question_type=question_type,
        answers=answers,
        subject=text_of(record, "subject") or (match["subject"] if (match := _ID.fullmatch(name)) else ""),
        difficulty=text_of(record, "difficulty").capitalize(),
        image_types=names_in(record.get("img_type"), where),
        pictures=[picture for cell in record.each("image").values() for picture in _pictures(cell, where, finder)],
        description=text_of(record, "description"),
        response=response,
        is_answered=is_answer(response or "", record.get("finish_reason")),
    )


def _question(record: Record) -> str:
    """A prompt may be a list of messages, which is no question to show."""
    is_a_chat = record.column("question") == "prompt" and not isinstance(record.get("question"), str)
    return "" if is_a_chat else text_of(record, "question")


def as_letters(answers: list[str]) -> list[str]:
    return [letter[1].upper() if (letter := _BRACKETED.fullmatch(answer)) else answer for answer in answers]


def _answers(key: Any, where: str) -> list[str]:
    if isinstance(key, str) and key.startswith(("['", '["')):
        key = structure(key, where)
    answers = [checked_text(answer, where).strip() for answer in _listed(key)]
    # The test split hides its key behind a question mark.
    return [answer for answer in answers if answer not in ("", "?")]


def _options_in_columns(record: Record, answers: Sequence[str]) -> dict[str, str]:
    """pandas writes an option that reads "None" as an empty cell, so one that is right or has others after it stays."""
    cells = record.each("option")
    # Columns that the user has named need not be called by their letters.
    letters = (
        [name.strip().upper() for name in cells] if all(len(name.strip()) == 1 for name in cells) else ascii_uppercase
    )
    texts = dict(
        sorted(zip(letters, (checked_text(cell, record.where).strip() for cell in cells.values()), strict=False))
    )
    if not any(texts.values()) or "A" not in texts:
        return {}
    last = max(letter for letter, text in texts.items() if text or letter in answers)
    return {letter: text for letter, text in texts.items() if letter <= last}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _options(value: Any, where: str) -> dict[str, str]:
    if isinstance(value, str) and value.strip().lower().startswith("(a)"):
        parts = _IN_ONE_CELL.split(value.strip())[1:]
        value = {letter: text.strip() for letter, text in zip(parts[::2], parts[1::2], strict=True)}
    value = structure(value, where)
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
