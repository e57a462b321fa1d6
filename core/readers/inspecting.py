"""How a file would be read, with no model and no session."""

import re
from collections import deque
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.progress import SILENT
from multimon_core.readers import kinds
from multimon_core.readers.files import ending
from multimon_core.readers.image_files import is_collection
from multimon_core.readers.json_files import json_values
from multimon_core.readers.reading import Reading, TableRead, UnclearRole, reports
from multimon_core.readers.records import Record
from multimon_core.readers.roles import TableKind
from multimon_core.readers.tables import TABLE_ENDINGS, read_table
from multimon_core.readers.texts import TextChoice, texts_of

# Of two that use as many of a file's columns, the earlier is taken.
KINDS = {
    "corpus": kinds.CORPUS,
    "captions": kinds.CAPTIONS,
    "images": kinds.POOL,
    "objects": kinds.OBJECTS,
    "queries": kinds.QUERIES,
    "drawings": kinds.DRAWINGS,
    "pairs": kinds.PAIRS,
    "paraphrases": kinds.PARAPHRASES,
    "exam": kinds.EXAM,
    "answers": kinds.ANSWERS,
    "questions": kinds.QUESTIONS,
    "prompts": kinds.IMAGE_SET,
    "tree": kinds.TREE,
}
_YES_OR_NO = re.compile(r"\b(?:yes|no)\b|^(?:true|false|0|1)$", re.IGNORECASE)


class Inspected(TableRead):
    kind: str


def inspect_file(path: Path, reading: Reading, kind: str | None = None) -> Inspected:
    """Without a `kind`, as the one that explains most of the file. It is refused as a command would refuse it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    kind = kind or _likeliest_kind(path, reading)
    if unknown := [one.role for one in reading.roles if not KINDS[kind].has(one.role)]:
        raise InputError(f"A file of {kind} has no role {unknown[0]}. Name another kind with --as.")
    with reports() as reads:
        if kind == "corpus":
            deque(texts_of(path, TextChoice(), reading, SILENT), maxlen=0)
        else:
            deque(read_table(path, KINDS[kind], reading), maxlen=0)
    return {"kind": kind, **reads[-1]}


def _likeliest_kind(path: Path, reading: Reading) -> str:
    if not (is_collection(path) or (path.is_file() and ending(path) in TABLE_ENDINGS)):
        return "corpus"
    named = {one.role for one in reading.roles}
    possible = [name for name, kind in KINDS.items() if all(map(kind.has, named))] or ["corpus"]
    if is_collection(path):
        possible = [name for name in possible if name in ("captions", "corpus", "images", "exam")] or possible
    # A JSON document can only be parsed whole, so that is done once for all the kinds.
    values = json_values(path, reading.encoding) if path.is_file() and ending(path) == ".json" else None
    return max(possible, key=lambda name: _fit(path, KINDS[name], reading, values))


def _fit(path: Path, kind: TableKind, reading: Reading, values: list[Any] | None) -> tuple[bool, int]:
    """Whether a known layout is of this kind, and how many roles are filled. One that is in doubt counts."""
    try:
        with reports():
            first = next(read_table(path, kind, reading, values), None)
    except UnclearRole as doubt:
        return False, doubt.roles_found
    except InputError:
        return False, -1
    if not first or not _is_plausible(kind, first):
        return False, 0
    return any(role.name in first.roles.by_layout for role in kind.roles if role.name != "id"), len(first.roles.columns)


def _is_plausible(kind: TableKind, first: Record) -> bool:
    """These kinds need so little that most tables would pass for them."""
    if kind is kinds.EXAM:
        return any(first.get(role) for role in ("options", "option", "question_type"))
    if kind is kinds.QUESTIONS:
        return bool(_YES_OR_NO.fullmatch(str(first.get("key")).strip())) and bool(
            first.get("question") or first.roles.layout
        )
    if kind is kinds.ANSWERS:
        return any(_YES_OR_NO.search(str(first.get(role) or "")) for role in ("reply", "key"))
    return kind is not kinds.DRAWINGS or not first.roles.layout
