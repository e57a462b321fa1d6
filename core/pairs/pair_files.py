"""A table of text pairs: the user's own, or an export."""

from dataclasses import dataclass, field
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.columns import Columns
from multimon_core.readers.tables import checked_text, read_table

_ANNOTATIONS = ("category", "category_description", "steer", "label", "labelled_by", "note")
_AS_EXPORTED = ("id", "similarity", "percentile", "is_failure", "edit", "wrong")
# Ours, SugarCrepe's and Winoground's.
_PHOTO_COLUMNS = {
    "image_a": "image_a",
    "image_b": "image_b",
    "filename": "image_a",
    "image_0": "image_a",
    "image_1": "image_b",
}
_COLUMNS = Columns(
    {"text_a": (("text_a",), ("caption", "caption_0")), "text_b": (("text_b",), ("negative_caption", "caption_1"))},
    "A table of pairs needs the columns text_a and text_b.",
    optional=(*_ANNOTATIONS, *_AS_EXPORTED, *_PHOTO_COLUMNS, "kind", "source"),
)
_PARAPHRASE_COLUMNS = Columns(
    {"text_a": (("text_a",), ("caption",)), "text_b": (("text_b",), ("caption2", "paraphrase"))},
    "A table of paraphrases needs the columns text_a and text_b.",
)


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
    # What an export says of the pair. Another table's columns of these names may hold anything.
    exported: dict[str, str] = field(default_factory=dict)

    def number(self, name: str) -> float | None:
        try:
            return float(self.exported.get(name, ""))
        except ValueError:
            return None

    def truth(self, name: str) -> bool | None:
        return {"true": True, "1": True, "false": False, "0": False}.get(self.exported.get(name, "").lower())


def read_pairs(path: Path, encoding: str = "utf-8", columns: Columns = _COLUMNS) -> list[PairRow]:
    rows = []
    for record in read_table(path, columns, encoding):
        fields = dict(record.fields)
        exported = {name: str(fields.pop(name)).strip() for name in _AS_EXPORTED if name in fields}
        photos: dict[str, str] = {}
        for column, side in _PHOTO_COLUMNS.items():
            if isinstance(name := fields.pop(column, None), str) and name.strip():
                photos.setdefault(side, name.strip())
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


def read_paraphrases(path: Path, encoding: str = "utf-8") -> list[tuple[str, str]]:
    return [(row.text_a, row.text_b) for row in read_pairs(path, encoding, _PARAPHRASE_COLUMNS)]
