"""A set of images with their prompts: a folder, a table, or a matrix of features."""

from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.cells import checked_text, filled, structure, texts_in
from multimon_core.readers.files import ending
from multimon_core.readers.image_files import is_collection, picture_at
from multimon_core.readers.kinds import IMAGE_SET
from multimon_core.readers.npy import read_matrix
from multimon_core.readers.pool import read_pool
from multimon_core.readers.precheck import is_quick
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.tables import TABLE_ENDINGS, read_table


class Member(NamedTuple):
    picture: Picture
    prompt: str = ""
    # Trusted captions of what the image should show, for RefCLIPScore.
    references: tuple[str, ...] = ()


def is_features(source: str) -> bool:
    return source.lower().endswith(".npy")


def read_members(
    source: str, column: str | None = None, reading: Reading = PLAINLY, prompts: bool = True
) -> list[Member]:
    """An image of a folder or a shard is in the set whether or not it has a prompt."""
    path = Path(source)
    if prompts and path.is_file() and ending(path) in (*TABLE_ENDINGS, ".txt"):
        members = _read_table(path, column, reading)
    else:
        members = [Member(entry.picture) for entry in read_pool([source], None, reading)]
        if prompts and members and is_collection(path):
            listed = {member.picture: member for member in _read_table(path, column, reading)}
            members = [listed.get(member.picture, member) for member in members]
    if not members:
        raise InputError(f"{source} holds no images. Give a folder of {', '.join(ENDINGS[:4])} files, or a table.")
    return members


def _read_table(path: Path, column: str | None, reading: Reading) -> list[Member]:
    members = []
    for record in read_table(path, IMAGE_SET.naming("prompt", column), reading):
        prompt = next(iter(texts_in(record.get("prompt"), record.where)), "").strip()
        given = structure(record.get("references"), record.where)
        references = (checked_text(text, record.where).strip() for text in (given if type(given) is list else [given]))
        members.append(Member(picture_at(filled(record, "image"), path), prompt, tuple(filter(None, references))))
    return members


def precheck_sets(args: Any) -> None:
    for source in args.generated:
        if is_features(source):
            read_matrix(Path(source))
        elif is_quick(Path(source)):
            read_members(source, args.column, args.reading)
