"""The small files that lie beside an image under its name: its caption, its class and its other facts."""

import os
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture
from multimon_core.readers.files import MAX_LINE_CHARACTERS, decoded
from multimon_core.readers.json_files import values_in
from multimon_core.readers.shards import sample_key, shard_members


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
        file = shard_members(Path(picture.path)).get(f"{sample_key(picture.member)}{ending}")
        file = file or shard_members(Path(picture.path)).get(f"./{sample_key(picture.member)}{ending}")
    else:
        path = str(Path(picture.path).with_suffix(ending))
        file = Picture(path, size=os.path.getsize(path)) if os.path.isfile(path) else None
    if file and file.size > MAX_LINE_CHARACTERS:
        raise InputError(f"{file.name} has over {MAX_LINE_CHARACTERS:,} bytes, too many for one image. Remove it.")
    return decoded(file.read(), file.name, encoding).strip() if file else ""
