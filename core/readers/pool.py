"""The images of a pool: folders, tables and WebDataset shards."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.columns import IMAGE_COLUMNS, Columns, plain_name
from multimon_core.readers.files import ending
from multimon_core.readers.image_files import is_collection, picture_at, walk
from multimon_core.readers.tables import TABLE_ENDINGS, checked_text, read_table


class PoolEntry(NamedTuple):
    picture: Picture
    label: str | None = None
    class_index: int | None = None


def read_pool(sources: Sequence[str], column: str | None = None, encoding: str = "utf-8") -> Iterator[PoolEntry]:
    """In a steady order: a table's or shard's own, and a folder's by path."""
    for source in map(Path, sources):
        if not source.exists():
            raise InputError(f"{source} does not exist. Check the path.")
        if is_collection(source):
            # A folder's table may describe one image in several rows.
            if not source.is_dir() or walk(source, (*ENDINGS, ".tar", ".parquet")):
                yield from {entry.picture: entry for entry in _read_table(source, None, encoding)}.values()
        elif source.suffix.lower() in ENDINGS:
            yield PoolEntry(Picture(str(source)))
        elif ending(source) in (*TABLE_ENDINGS, ".txt"):
            yield from _read_table(source, column, encoding)
        else:
            raise InputError(
                f"{source} is no pool. Give a folder, a table with the column image, or unzipped .tar shards."
            )


def _read_table(path: Path, column: str | None, encoding: str) -> Iterator[PoolEntry]:
    tiers = ((plain_name(column),),) if column else IMAGE_COLUMNS
    remedy = "Name the column of image paths with --column: by its name or, if there is no header, by its number."
    for record in read_table(path, Columns({"image": tiers}, remedy, ("label", "class_index")), encoding):
        image, label, index = (
            checked_text(record.fields.get(name), record.where).strip() for name in ("image", "label", "class_index")
        )
        if not image:
            raise InputError(f"{record.where}, names no image. Fill it in, or remove the row.")
        yield PoolEntry(picture_at(image, path), label or None, _class_index(index, record.where))


def _class_index(text: str, where: str) -> int | None:
    # A column with a gap in it is saved as floats.
    digits = text.removesuffix(".0")
    if digits and not (digits.isascii() and digits.isdigit() and len(digits) < 10):
        raise InputError(f"{where}, has the class index {text[:30]!r}. It must be a whole number from 0.")
    return int(digits) if digits else None
