"""The images of a pool: folders, tables and WebDataset shards."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.cells import text_of
from multimon_core.readers.files import ending
from multimon_core.readers.image_files import is_collection, picture_at, walk
from multimon_core.readers.kinds import IMAGE, POOL
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.roles import TableKind
from multimon_core.readers.tables import TABLE_ENDINGS, read_table


class PoolEntry(NamedTuple):
    picture: Picture
    label: str | None = None
    class_index: int | None = None


def read_pool(
    sources: Sequence[str], column: str | None = None, reading: Reading = PLAINLY, with_ids: bool = False
) -> Iterator[PoolEntry]:
    """In a steady order: a table's or shard's own, and a folder's by path.

    `with_ids` takes a table that gives only ids, which a folder of images has to turn into files.
    """
    for source in map(Path, sources):
        if not source.exists():
            raise InputError(f"{source} does not exist. Check the path.")
        if is_collection(source):
            # A folder's table may describe one image in several rows.
            if not source.is_dir() or walk(source, (*ENDINGS, ".tar", ".parquet")):
                yield from {entry.picture: entry for entry in _read_table(source, POOL, reading)}.values()
        elif source.suffix.lower() in ENDINGS:
            yield PoolEntry(Picture(str(source)))
        elif ending(source) in (*TABLE_ENDINGS, ".txt"):
            kind = POOL.changed("image", usual=IMAGE.usual) if with_ids else POOL
            yield from _read_table(source, kind.naming("image", column), reading)
        else:
            raise InputError(
                f"{source} is no pool. Give a folder, a table with the column image, or unzipped .tar shards."
            )


def _read_table(path: Path, kind: TableKind, reading: Reading) -> Iterator[PoolEntry]:
    for record in read_table(path, kind, reading):
        image, label, index = (text_of(record, role) for role in ("image", "label", "class_index"))
        if not image:
            raise InputError(f"{record.where}, names no image. Fill it in, or remove the row.")
        yield PoolEntry(picture_at(image, path), label or None, _class_index(index, record.where))


def _class_index(text: str, where: str) -> int | None:
    # A column with a gap in it is saved as floats.
    digits = text.removesuffix(".0")
    if digits and not (digits.isascii() and digits.isdigit() and len(digits) < 10):
        raise InputError(f"{where}, has the class index {text[:30]!r}. It must be a whole number from 0.")
    return int(digits) if digits else None
