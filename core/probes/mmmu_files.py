"""MMMU's files: questions, keys, and models' outputs in each of the published forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from multimon_core.config.paths import cache_folder, replacing
from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture, content_hash
from multimon_core.readers.cells import filled, names_in, structure, text_of
from multimon_core.readers.columns import Columns, Record
from multimon_core.readers.files import ending
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.json_files import json_values
from multimon_core.readers.tables import JSON_LINES, checked_text, read_table

_IMAGE_CELLS = ("images", "image", *(f"image_{number}" for number in range(1, 10)))
_REPLY_CELLS = ("response", "prediction", "parsed_pred", "pred")
_COLUMNS = Columns(
    {"id": (("id",), ("question_id",))},
    "Each record needs an id. The manual lists the other fields.",
    (
        *("question", "options", "index2ans", "question_type", "answer", "ground_truth", "subject", "img_type"),
        *("description", *_REPLY_CELLS, *_IMAGE_CELLS),
    ),
)
_SUBJECT = re.compile(r"(?:dev|validation|test)_(.+)_\d+")
# What the published scorer writes beside a model's outputs.
_NOT_OUTPUTS = ("result.json", "parsed_output.json")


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
    image_types: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    description: str = ""
    response: str | None = None

    @property
    def is_choice(self) -> bool:
        if self.question_type:
            return "choice" in self.question_type
        return bool(self.options) or (len(self.answers) == 1 and self.answers[0] in set(ascii_uppercase))

    def completed_by(self, other: "Item") -> "Item":
        blanks = (f.name for f in fields(self) if f.name != "response" and not getattr(self, f.name))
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


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    return sorted(
        path
        for path in source.rglob("*")
        if ending(path) in (".json", *JSON_LINES, ".parquet")
        and not any(part.startswith(".") for part in path.relative_to(source).parts)
        and not (path.name in _NOT_OUTPUTS and path.with_name("output.json").exists())
        and not path.name.endswith(".manifest.json")
    )


def _records(path: Path, encoding: str) -> Iterator[Record]:
    values = json_values(path, encoding) if ending(path) == ".json" else None
    if values and len(values) == 1 and isinstance(keyed := values[0], dict) and not _COLUMNS.stand_in(keyed):
        values = [
            {**value, "id": name} if isinstance(value, dict) else {"id": name, "response": value}
            for name, value in keyed.items()
        ]
    return read_table(path, _COLUMNS, encoding, values)


def _item(record: Record, finder: ImageFinder) -> Item:
    cells, where, name = record.fields, record.where, filled(record, "id")
    key = cells.get("ground_truth", cells.get("answer"))
    if isinstance(key, str) and key.startswith(("['", '["')):
        key = structure(key, where)
    answers = [checked_text(answer, where).strip() for answer in _listed(key)]
    reply = next((cell for cell in _REPLY_CELLS if cell in cells), None)
    return Item(
        id=name,
        question=text_of(record, "question"),
        options=_options(structure(cells.get("index2ans") or cells.get("options") or [], where), where),
        question_type=text_of(record, "question_type").lower(),
        # The test split hides its key behind a question mark.
        answers=[answer for answer in answers if answer not in ("", "?")],
        subject=text_of(record, "subject") or (match[1] if (match := _SUBJECT.fullmatch(name)) else ""),
        image_types=names_in(cells.get("img_type"), where),
        pictures=[picture for cell in _IMAGE_CELLS for picture in _pictures(cells.get(cell), where, finder)],
        description=text_of(record, "description"),
        response="\n".join(checked_text(line, where) for line in _listed(cells[reply])) if reply else None,
    )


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
        if isinstance(image, dict) and isinstance(image.get("bytes"), bytes):
            yield _unpacked(image["bytes"])
        elif name := checked_text(image.get("path") if isinstance(image, dict) else image, where).strip():
            yield finder(name)


def _unpacked(data: bytes) -> Picture:
    """The hub's Parquet files carry their images inside."""
    path = cache_folder("unpacked") / content_hash(data)
    if not path.exists() or path.stat().st_size != len(data):
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    return Picture(str(path))
