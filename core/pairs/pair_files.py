"""A table of text pairs: the user's own, or an export."""

from dataclasses import dataclass
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.columns import Columns
from multimon_core.readers.tables import checked_text, read_table

_ANNOTATIONS = ("category", "category_description", "steer", "label", "labelled_by", "note")
_COLUMNS = Columns(
    {"text_a": (("text_a",), ("caption",)), "text_b": (("text_b",), ("negative_caption",))},
    "A table of pairs needs the columns text_a and text_b.",
    optional=(*_ANNOTATIONS, "kind", "source"),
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


def read_pairs(path: Path, encoding: str = "utf-8", columns: Columns = _COLUMNS) -> list[PairRow]:
    rows = []
    for record in read_table(path, columns, encoding):
        cells = {name: checked_text(value, record.where) for name, value in record.fields.items()}
        if not record.exact:
            cells = {name: cell.strip() for name, cell in cells.items()}
        for name in ("text_a", "text_b"):
            if not cells[name].strip():
                raise InputError(f"{record.where}, has no {name}. Fill it in, or remove the row.")
        if cells.pop("source", "") == "images":
            raise InputError(f"{record.where}, is a pair of images, which cannot be scored as texts. Remove such rows.")
        kind = cells.pop("kind", "")
        cells["category"] = cells.get("category") or kind
        rows.append(PairRow(**cells))
    if not rows:
        raise InputError(f"{path} is empty: it holds no pairs.")
    return rows


def read_paraphrases(path: Path, encoding: str = "utf-8") -> list[tuple[str, str]]:
    return [(row.text_a, row.text_b) for row in read_pairs(path, encoding, _PARAPHRASE_COLUMNS)]
