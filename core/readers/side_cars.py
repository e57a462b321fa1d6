"""The files that lie beside an image, and say what it shows."""

import os
from collections.abc import Sequence
from pathlib import Path

from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture
from multimon_core.readers.files import MAX_LINE_CHARACTERS, decoded
from multimon_core.readers.image_files import shard_members
from multimon_core.readers.json_files import values_in
from multimon_core.readers.reading import UnclearRole
from multimon_core.readers.records import Cells

_SENTENCE_ENDS = tuple('.!?。！？"”')


def captions_in_side_car(source: Path, cells: Cells, named: Sequence[str]) -> Cells:
    """Several lines are a caption each, as kohya's scripts take them, or else one caption that is wrapped or long.

    The user settles a doubt by naming the column `lines` or `whole`.
    """
    if not isinstance(whole := cells.get("caption"), str):
        return cells
    lines = [line.strip() for line in whole.splitlines()]
    ways = {"lines": list(filter(None, lines)), "whole": whole}
    if way := next((name for name in named if name in ways), None):
        return {name: cell for name, cell in cells.items() if name != "caption"} | {way: ways[way]}
    if len(lines) < 2:
        return cells
    # Captions of one image are alike: all are sentences, or all are tags. A paragraph or a list has other lines too.
    shapes = {(line.endswith(_SENTENCE_ENDS), line[:1].isupper(), line[:1].isalnum()) for line in lines}
    if len(shapes) > 1 or lines[0].endswith((":", ",")):
        cause = f"The side-car of {cells['image']} has {len(lines):,} lines, which could be one caption or one each."
        raise UnclearRole(source, "caption", cause, ways, list(ways))
    return cells | {"caption": lines}


def side_car_cells(picture: Picture, encoding: str, with_texts: bool) -> Cells:
    """As the cells of a table's row."""
    cells: Cells = {}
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
        file = shard_members(Path(picture.path)).get(f"{_sample_key(picture.member)}{ending}")
        file = file or shard_members(Path(picture.path)).get(f"./{_sample_key(picture.member)}{ending}")
    else:
        path = str(Path(picture.path).with_suffix(ending))
        file = Picture(path, size=os.path.getsize(path)) if os.path.isfile(path) else None
    if file and file.size > MAX_LINE_CHARACTERS:
        raise InputError(f"{file.name} has over {MAX_LINE_CHARACTERS:,} bytes, too many for one image. Remove it.")
    return decoded(file.read(), file.name, encoding).strip() if file else ""


def _sample_key(name: str) -> Path:
    return Path(name).with_name(Path(name).name.partition(".")[0] or "_")
