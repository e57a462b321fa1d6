"""A set of images with their prompts: a folder, a table, or a matrix of features."""

import os
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.cells import filled, structure, text_of
from multimon_core.readers.columns import Columns, plain_name
from multimon_core.readers.files import ending, read_document
from multimon_core.readers.pool import IMAGE_COLUMNS, located, read_pool
from multimon_core.readers.tables import TABLE_ENDINGS, checked_text, read_table

# The likeliest first.
_PROMPT_COLUMNS = ("prompt", "prompts", "caption", "text")
_METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")


class Member(NamedTuple):
    picture: Picture
    prompt: str = ""
    # Trusted captions of what the image should show, for RefCLIPScore.
    references: tuple[str, ...] = ()


def is_features(source: str) -> bool:
    return source.lower().endswith(".npy")


def read_members(source: str, column: str | None = None, encoding: str = "utf-8", prompts: bool = True) -> list[Member]:
    """A folder's prompts come from its metadata table, as Hugging Face keeps them, or from a .txt beside each image."""
    path = Path(source)
    if prompts and path.is_file() and ending(path) in (*TABLE_ENDINGS, ".txt"):
        members = _read_table(path, column, encoding)
    else:
        members = [Member(entry.picture) for entry in read_pool([source], None, encoding)]
        if prompts and path.is_dir():
            tables = [path / name for name in _METADATA if (path / name).is_file()]
            listed = {member.picture: member for member in _read_table(tables[0], column, encoding)} if tables else {}
            members = [listed.get(member.picture) or _with_sidecar(member, encoding) for member in members]
    if not members:
        raise InputError(f"{source} holds no images. Give a folder of {', '.join(ENDINGS[:4])} files, or a table.")
    return members


def _read_table(path: Path, column: str | None, encoding: str) -> list[Member]:
    required = {"image": IMAGE_COLUMNS} | ({"prompt": ((plain_name(column),),)} if column else {})
    remedy = "Give a table with the columns image and prompt, or name the prompts' with --column."
    members = []
    for record in read_table(path, Columns(required, remedy, (*_PROMPT_COLUMNS, "references")), encoding):
        prompt = text_of(record, next((name for name in _PROMPT_COLUMNS if name in record.fields), ""))
        given = structure(record.fields.get("references"), record.where)
        references = (checked_text(text, record.where).strip() for text in (given if type(given) is list else [given]))
        members.append(Member(Picture(located(filled(record, "image"), path)), prompt, tuple(filter(None, references))))
    return members


def _with_sidecar(member: Member, encoding: str) -> Member:
    sidecar = Path(member.picture.path).with_suffix(".txt")
    if member.picture.member or not os.path.isfile(sidecar):
        return member
    return member._replace(prompt=checked_text(read_document(sidecar, encoding), str(sidecar)).strip())
