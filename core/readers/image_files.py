"""Image files in a folder or a WebDataset shard, where a name for one leads, and the captions that lie beside them."""

import os
import tarfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError, first_line
from multimon_core.media.pictures import ENDINGS, Picture
from multimon_core.readers.files import MAX_LINE_CHARACTERS, decoded, opened
from multimon_core.readers.json_files import values_in


def _shard_members(path: Path) -> dict[str, Picture]:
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


def _sample_key(name: str) -> Path:
    return Path(name).with_name(Path(name).name.partition(".")[0] or "_")


def is_collection(path: Path) -> bool:
    """Whether it holds image files, as a folder or a shard does."""
    return path.is_dir() or path.suffix.lower() == ".tar"


def pictures_in(source: Path) -> Iterator[Picture]:
    """A shard's in its own order, and a folder's by path, with those of its shards."""
    for path in walk(source) if source.is_dir() else [source]:
        if path.suffix.lower() == ".tar":
            yield from (member for name, member in _shard_members(path).items() if name.lower().endswith(ENDINGS))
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
    container, _, member = image.partition("::")
    path = Path(located(container, table))
    if member and path.suffix.lower() == ".parquet":
        return Picture(str(path), member)
    if member and path.suffix.lower() == ".tar" and path.is_file() and (found := _shard_members(path).get(member)):
        return found
    return Picture(located(image, table))


def side_car_cells(picture: Picture, encoding: str, with_texts: bool) -> dict[str, Any]:
    """As the cells of a table's row."""
    cells: dict[str, Any] = {}
    if with_texts and (facts := _beside(picture, ".json", encoding)):
        found = next(values_in(facts, f"the .json beside {picture.name}"), None)
        cells |= found if isinstance(found, dict) else {}
    if with_texts and (caption := _beside(picture, ".txt", encoding) or _beside(picture, ".caption", encoding)):
        cells = {name: value for name, value in cells.items() if name not in ("text", "prompt")} | {"caption": caption}
    if picture.member and (index := _beside(picture, ".cls", encoding)):
        cells["class_index"] = index
    return cells


def _beside(picture: Picture, ending: str, encoding: str) -> str:
    if picture.member:
        file = _shard_members(Path(picture.path)).get(f"{_sample_key(picture.member)}{ending}")
        file = file or _shard_members(Path(picture.path)).get(f"./{_sample_key(picture.member)}{ending}")
    else:
        path = str(Path(picture.path).with_suffix(ending))
        file = Picture(path, size=os.path.getsize(path)) if os.path.isfile(path) else None
    if file and file.size > MAX_LINE_CHARACTERS:
        raise InputError(f"{file.name} has over {MAX_LINE_CHARACTERS:,} bytes, too many for one image. Remove it.")
    return decoded(file.read(), file.name, encoding).strip() if file else ""
