"""A table of text pairs: the user's own, or an export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, REGION_MARK
from multimon_core.readers.cells import checked_text, saved_list
from multimon_core.readers.kinds import PAIRS, PARAPHRASES
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import Record, plain_name
from multimon_core.readers.roles import TableKind
from multimon_core.readers.tables import read_table

_ANNOTATIONS = ("category", "category_description", "steer", "label", "labelled_by", "note")
_AS_EXPORTED = ("id", "similarity", "percentile", "is_failure", "edit", "wrong", "tie", "content", "model")


@dataclass(frozen=True)
class PairRow:
    text_a: str
    text_b: str
    category: str = ""
    category_description: str = ""
    steer: str = ""
    label: str = ""
    labelled_by: str = ""
    note: str = ""
    # The names of the photos that the texts are true of.
    image_a: str = ""
    image_b: str = ""
    # A column that names a photo, though it is not known which text is true of that.
    unread_photos: str = ""
    # The number of its record, which several pairs share if that lists several false captions.
    record: int = 0
    # What an export says of the pair. Another table's columns of these names may hold anything.
    exported: dict[str, str] = field(default_factory=dict)

    def number(self, name: str) -> float | None:
        try:
            return float(self.exported.get(name, ""))
        except ValueError:
            return None

    def truth(self, name: str) -> bool | None:
        return {"true": True, "1": True, "false": False, "0": False}.get(self.exported.get(name, "").lower())


def read_pairs(path: Path, reading: Reading = PLAINLY, named: Sequence[str] | None = None) -> list[PairRow]:
    """`named` are the two columns, if the user has named them."""
    kind = _naming(PAIRS, "text_b", named)
    # The photo that a table gives for a text is not that of another column, which the user has put in its place.
    for text, photo in (("text_a", "image_a"), ("text_b", "image_b")):
        if (named or reading.named(text, path)) and not reading.named(photo, path):
            kind = kind.without(photo)
    rows = [row for number, record in enumerate(read_table(path, kind, reading)) for row in _pairs_in(record, number)]
    if not rows:
        raise InputError(f"{path} is empty: it holds no pairs.")
    return rows


def read_paraphrases(
    path: Path, reading: Reading = PLAINLY, named: Sequence[str] | None = None
) -> list[tuple[str, str]]:
    records = read_table(path, _naming(PARAPHRASES, "paraphrase", named), reading)
    pairs = [
        (first, other) for one in records for first in _texts(one, "text_a") for other in _texts(one, "paraphrase")
    ]
    if not pairs:
        raise InputError(f"{path} is empty: it holds no pairs.")
    return pairs


def _naming(kind: TableKind, second: str, named: Sequence[str] | None) -> TableKind:
    if not named:
        return kind
    if len(named) != 2 or plain_name(named[0]) == plain_name(named[1]) != "":
        raise InputError("--columns takes two different columns.")
    return kind.naming("text_a", named[0]).naming(second, named[1])


def _texts(record: Record, role: str) -> list[str]:
    """A cell may list several. In an export, what looks like a list is a text."""
    cell = record.get(role)
    items = [cell] if record.exact and isinstance(cell, str) else saved_list(cell, record.where)
    texts = [checked_text(item, record.where) for item in items]
    if not texts or not all(map(str.strip, texts)):
        raise InputError(f"{record.where}, has no {role}. Fill it in, or remove the row.")
    return texts if record.exact else [text.strip() for text in texts]


def _pairs_in(record: Record, number: int) -> list[PairRow]:
    if record.column("text_a") == record.column("text_b"):
        raise InputError(f"{record.where}, would have {record.column('text_a')} as both texts. Name two columns.")
    others = {plain_name(name): record.cells[name] for name in record.roles.others(record.cells)}
    if others.get("source") == "images":
        raise InputError(f"{record.where}, is a pair of images, which cannot be scored as texts. Remove such rows.")
    notes = {role: checked_text(record.get(role), record.where) for role in _ANNOTATIONS}
    notes = notes if record.exact else {role: text.strip() for role, text in notes.items()}
    notes["category"] = notes["category"] or checked_text(others.get("kind"), record.where).strip()
    is_as_exported = not record.roles.by_user & {"text_a", "text_b"}
    exported = {
        name: str(others[name]).strip() for name in _AS_EXPORTED if is_as_exported and others.get(name) is not None
    }
    firsts, seconds = _texts(record, "text_a"), _texts(record, "text_b")
    if len(firsts) > 1:
        raise InputError(f"{record.where}, lists several texts in {record.column('text_a')}. Give each its own row.")
    photos = _photos_of(record, others)
    return [PairRow(firsts[0], second, **notes, **photos, record=number, exported=exported) for second in seconds]


def _photos_of(record: Record, others: dict[str, Any]) -> dict[str, Any]:
    cells = {side: record.get(side) for side in ("image_a", "image_b")}
    photos = {side: name.strip() for side, name in cells.items() if isinstance(name, str) and name.strip()}
    if "image_a" in photos and (box := record.each("box")):
        numbers = [checked_text(cell, record.where).strip() for cell in box.values()]
        if len(numbers) != 4 or not all(re.fullmatch(r"-?\d{1,6}(\.\d*)?", number) for number in numbers):
            raise InputError(f"{record.where}, has no box of four numbers: x, y, width and height. Mend it.")
        photos["image_a"] += REGION_MARK + ",".join(str(round(float(number))) for number in numbers)
    unread = (column for column, name in others.items() if str(name).strip().lower().endswith(ENDINGS))
    return photos or {"unread_photos": next(unread, "")}
