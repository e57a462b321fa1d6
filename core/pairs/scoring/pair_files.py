"""A table of text pairs: the user's own, or an export."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS
from multimon_core.readers.columns import Columns, Record, Tier, plain_name
from multimon_core.readers.tables import checked_text, read_table

_ANNOTATIONS = ("category", "category_description", "steer", "label", "labelled_by", "note")
_AS_EXPORTED = ("id", "similarity", "percentile", "is_failure", "edit", "wrong", "tie", "content", "model")
# Ours, SugarCrepe's and Winoground's.
_PHOTO_COLUMNS = {
    "image_a": "image_a",
    "image_b": "image_b",
    "filename": "image_a",
    "image_file": "image_a",
    "image_0": "image_a",
    "image_1": "image_b",
}
# ARO's and BiVLC's. Such a name tells which text is true of the photo only beside a text that is called a caption.
_PHOTOS_OF_CAPTIONS = {"image": "image_a", "image_path": "image_a", "negative_image": "image_b"}
_TRUE_CAPTIONS = ("caption", "true_caption")
# The names that others give the two texts: SugarCrepe, VALSE, Winoground, ARO, and the MultiMon study.
_FIRST = (("text_a",), ("caption", "caption_0", "true_caption"), ("prompt_1", "prompt1", "text_1", "text1"))
_SECOND = (
    ("text_b",),
    ("negative_caption", "foil", "caption_1", "false_caption"),
    ("prompt_2", "prompt2", "text_2", "text2"),
)
_PARAPHRASE = (("text_b",), ("caption2", "paraphrase"), _SECOND[-1])
_OPTIONAL = (*_ANNOTATIONS, *_AS_EXPORTED, *_PHOTO_COLUMNS, "kind", "source")
_REMEDY = "Name the two columns with --columns A B: by their names or, if there is no header, by their numbers."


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
    # What an export says of the pair. Another table's columns of these names may hold anything.
    exported: dict[str, str] = field(default_factory=dict)

    def number(self, name: str) -> float | None:
        try:
            return float(self.exported.get(name, ""))
        except ValueError:
            return None

    def truth(self, name: str) -> bool | None:
        return {"true": True, "1": True, "false": False, "0": False}.get(self.exported.get(name, "").lower())


def read_pairs(path: Path, encoding: str = "utf-8", named: Sequence[str] | None = None) -> list[PairRow]:
    """`named` are the two columns, if the user has named them."""
    return _read(path, encoding, _columns(named, _SECOND, _OPTIONAL))


def read_paraphrases(path: Path, encoding: str = "utf-8", named: Sequence[str] | None = None) -> list[tuple[str, str]]:
    return [(row.text_a, row.text_b) for row in _read(path, encoding, _columns(named, _PARAPHRASE, ()))]


def precheck_pairs(args: Any) -> None:
    read_pairs(Path(args.table), args.encoding, args.columns)


def _columns(named: Sequence[str] | None, second: Sequence[Tier], optional: Sequence[str]) -> Columns:
    if not named:
        return Columns({"text_a": _FIRST, "text_b": second}, _REMEDY, optional, others=True)
    names = list(map(plain_name, named))
    if len(names) != 2 or names[0] == names[1]:
        raise InputError("--columns takes two different columns.")
    # The photos that a table names belong to its usual columns, which these may not be.
    others = [name for name in optional if name not in (*names, *_PHOTO_COLUMNS, *_AS_EXPORTED)]
    return Columns({"text_a": [names[:1]], "text_b": [names[1:]]}, _REMEDY, others, others=True)


def _read(path: Path, encoding: str, columns: Columns) -> list[PairRow]:
    rows = []
    for record in read_table(path, columns, encoding):
        fields = {name: record.fields[name] for name in (*columns.required, *columns.optional) if name in record.fields}
        given = {name: fields.pop(name) for name in _AS_EXPORTED if name in fields}
        exported = {name: str(value).strip() for name, value in given.items() if value is not None}
        photos = _photos_of(record, {name: fields.pop(name) for name in _PHOTO_COLUMNS if name in fields})
        cells = {name: checked_text(value, record.where) for name, value in fields.items()}
        if not record.exact:
            cells = {name: cell.strip() for name, cell in cells.items()}
        for name in ("text_a", "text_b"):
            if not cells[name].strip():
                raise InputError(f"{record.where}, has no {name}. Fill it in, or remove the row.")
        if cells.pop("source", "") == "images":
            raise InputError(f"{record.where}, is a pair of images, which cannot be scored as texts. Remove such rows.")
        kind = cells.pop("kind", "")
        cells["category"] = cells.get("category") or kind
        rows.append(PairRow(**cells, **photos, exported=exported))
    if not rows:
        raise InputError(f"{path} is empty: it holds no pairs.")
    return rows


def _photos_of(record: Record, named: dict[str, Any]) -> dict[str, str]:
    """The row's fields on photos. `named` has the cells of the columns that always hold one."""
    others = {plain_name(name): value for name, value in record.cells.items()}
    cells = [(_PHOTO_COLUMNS[column], name) for column, name in named.items()]
    if plain_name(next(iter(record.each("text_a")))) in _TRUE_CAPTIONS:
        cells += [(side, others.get(column)) for column, side in _PHOTOS_OF_CAPTIONS.items()]
    photos: dict[str, str] = {}
    for side, name in cells:
        if isinstance(name, str) and name.strip():
            photos.setdefault(side, name.strip())
    unread = (column for column, name in others.items() if str(name).strip().lower().endswith(ENDINGS))
    return photos or {"unread_photos": next(unread, "")}
