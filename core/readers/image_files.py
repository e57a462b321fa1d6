"""Image files in a folder or a WebDataset shard, and where a name for one leads."""

import os
import re
import tarfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import ENDINGS, REGION_MARK, Picture
from multimon_core.readers.files import opened


def shard_members(path: Path) -> dict[str, Picture]:
    """Every file's place in a WebDataset shard, in its order. An image is read from there, so nothing is unpacked."""
    return _members(path, file_stamp(str(path)))


@lru_cache(maxsize=64)
def _members(path: Path, _stamp: str) -> dict[str, Picture]:
    try:
        with opened(path) as stream, tarfile.open(fileobj=stream, mode="r:") as shard:
            files = (one for one in shard if one.isfile() and not Path(one.name).name.startswith("."))
            return {one.name: Picture(str(path), one.name, one.offset_data, one.size) for one in files}
    except tarfile.TarError as error:
        raise InputError(f"{path} is not a whole, unzipped tar file: {first_line(error)}. Copy it again.") from None


def is_collection(path: Path) -> bool:
    """Whether it holds image files, as a folder or a shard does."""
    return path.is_dir() or path.suffix.lower() == ".tar"


def pictures_in(source: Path) -> Iterator[Picture]:
    """A shard's in its own order, and a folder's by path, with those of its shards."""
    for path in walk(source) if source.is_dir() else [source]:
        if path.suffix.lower() == ".tar":
            yield from (member for name, member in shard_members(path).items() if name.lower().endswith(ENDINGS))
        else:
            yield Picture(str(path))


def walk(folder: Path, endings: tuple[str, ...] = (*ENDINGS, ".tar")) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        found += [Path(parent, name) for name in files if not name.startswith(".") and name.lower().endswith(endings)]
    return sorted(found)


def located(image: str, table: Path) -> str:
    """A relative path is relative to its table."""
    return image if "://" in image else os.path.abspath(table.parent / os.path.expanduser(image))


def picture_at(image: str, table: Path) -> Picture:
    """The inverse of a picture's name, so `FILE::MEMBER` leads into a shard or a Parquet file."""
    whole, mark, box = image.partition(REGION_MARK)
    if mark:
        return with_region(picture_at(whole.removesuffix("::"), table), box)
    container, _, member = image.partition("::")
    path = Path(located(container, table))
    if member and path.suffix.lower() == ".parquet":
        return Picture(str(path), member)
    if member and path.suffix.lower() == ".tar" and path.is_file() and (found := shard_members(path).get(member)):
        return found
    return Picture(located(image, table))


def with_region(picture: Picture, box: str) -> Picture:
    if not re.fullmatch(r"-?\d{1,6}(,-?\d{1,6}){3}", box):
        raise InputError(f"The region of {picture.name} must be four whole numbers, and not {box[:40]!r}.")
    return picture._replace(member=f"{picture.member}{REGION_MARK}{box}")
