"""The images of a pool: folders, tables and WebDataset shards."""

import os
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.columns import Columns, plain_name
from multimon_core.readers.files import ending, opened
from multimon_core.readers.tables import TABLE_ENDINGS, checked_text, read_table

IMAGE_COLUMNS = (("image",), ("image_path", "file_name", "filename", "filepath", "file_path", "path", "file"))


class Entry(NamedTuple):
    picture: Picture
    label: str | None = None
    class_index: int | None = None


def read_pool(sources: Sequence[str], column: str | None = None, encoding: str = "utf-8") -> Iterator[Entry]:
    """In a steady order: a table's or shard's own, and a folder's by path."""
    for source in map(Path, sources):
        if source.is_dir():
            for path in walk(source):
                yield from _read_shard(path) if path.suffix.lower() == ".tar" else [Entry(Picture(str(path)))]
        elif not source.exists():
            raise InputError(f"{source} does not exist. Check the path.")
        elif source.suffix.lower() == ".tar":
            yield from _read_shard(source)
        elif source.suffix.lower() in ENDINGS:
            yield Entry(Picture(str(source)))
        elif ending(source) in (*TABLE_ENDINGS, ".txt"):
            yield from _read_table(source, column, encoding)
        else:
            raise InputError(
                f"{source} is no pool. Give a folder, a table with the column image, or unzipped .tar shards."
            )


def walk(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        found += [Path(parent, name) for name in files if _is_wanted(name, (*ENDINGS, ".tar"))]
    return sorted(found)


def _is_wanted(name: str, endings: tuple[str, ...]) -> bool:
    return not Path(name).name.startswith(".") and name.lower().endswith(endings)


def _read_table(path: Path, column: str | None, encoding: str) -> Iterator[Entry]:
    tiers = ((plain_name(column),),) if column else IMAGE_COLUMNS
    columns = Columns({"image": tiers}, "Name the column of image paths with --column.", ("label", "class_index"))
    for record in read_table(path, columns, encoding):
        image, label, index = (
            checked_text(record.fields.get(name), record.where).strip() for name in ("image", "label", "class_index")
        )
        if not image:
            raise InputError(f"{record.where}, names no image. Fill it in, or remove the row.")
        yield Entry(Picture(located(image, path)), label or None, _class_index(index, record.where))


def located(image: str, table: Path) -> str:
    """A relative path is relative to its table."""
    return image if "://" in image else os.path.abspath(table.parent / os.path.expanduser(image))


def _class_index(text: str, where: str) -> int | None:
    # A column with a gap in it is saved as floats.
    digits = text.removesuffix(".0")
    if digits and not (digits.isascii() and digits.isdigit() and len(digits) < 10):
        raise InputError(f"{where}, has the class index {text[:30]!r}. It must be a whole number from 0.")
    return int(digits) if digits else None


def _read_shard(path: Path) -> Iterator[Entry]:
    """Nothing is unpacked: a member is later read from its place in the shard."""
    pictures, classes = [], {}
    try:
        with opened(path) as stream, tarfile.open(fileobj=stream, mode="r:") as shard:
            for member in filter(tarfile.TarInfo.isfile, shard):
                if _is_wanted(member.name, ENDINGS):
                    pictures.append(Picture(str(path), member.name, member.offset_data, member.size))
                elif _is_wanted(member.name, (".cls",)) and (content := shard.extractfile(member)):
                    text = content.read(40).decode(errors="replace").strip()
                    classes[_sample_key(member.name)] = _class_index(text, f"{path}, member {member.name}")
    except tarfile.TarError as error:
        raise InputError(f"{path} is not a whole, unzipped tar file: {first_line(error)}. Copy it again.") from None
    return (Entry(picture, None, classes.get(_sample_key(picture.member))) for picture in pictures)


def _sample_key(name: str) -> Path:
    return Path(name).with_name(Path(name).name.partition(".")[0] or "_")
