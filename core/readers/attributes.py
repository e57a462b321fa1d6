"""The columns of a table of photos that say what each photo's thing is like, such as its colour."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.readers.captions import each_caption
from multimon_core.readers.cells import names_in
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.records import plain_name

_UNKNOWN = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "other", "-", "?", ""})
_FLAGS = frozenset({"yes", "no", "y", "n", "true", "false"})


def read_attributes(
    path: Path, wanted: Sequence[str], caption_column: str | None = None, reading: Reading = PLAINLY
) -> dict[str, dict[str, set[str]]]:
    """By column, each image's values in lower case. An image whose value is not known is left out."""
    found: dict[str, defaultdict[str, set[str]]] = {}
    seen: dict[str, None] = {}
    for caption in each_caption(path, caption_column, reading):
        seen |= dict.fromkeys(caption.cells)
        cells = {plain_name(name): value for name, value in caption.cells.items()}
        for name in _names(wanted, cells):
            column = found.setdefault(name.replace("_", " "), defaultdict(set))
            values = names_in(cells.get(name), f"{path}, record {caption.record + 1}")
            for value in set(map(_plain, values)) - _UNKNOWN:
                column[caption.image].add(value)
    for name in _names(wanted, map(plain_name, seen)):
        if name not in map(plain_name, seen):
            raise InputError(f"{path} has no column {name}. It has: {', '.join(seen)}.\nName one with --attribute.")
        distinct = set().union(*found[name.replace("_", " ")].values())
        if len({value for value in distinct - _FLAGS if any(map(str.isalpha, value))}) < max(2, len(distinct) / 2):
            raise InputError(
                f"The column {name} of {path} does not hold two or more words that a query could use.\n"
                "Name a column of words, such as red and blue, with --attribute."
            )
    return {name: dict(values) for name, values in found.items()}


def _plain(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold().replace("_", " ").strip(" .")


def _names(wanted: Sequence[str], columns: Iterable[str]) -> list[str]:
    """A form has one field for them all, with commas between."""
    known = set(columns)
    return [plain_name(part) for name in wanted for part in ([name] if plain_name(name) in known else name.split(","))]
