"""Images that were drawn elsewhere from the texts of pairs."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture
from multimon_core.readers.cells import filled, text_of
from multimon_core.readers.files import ending
from multimon_core.readers.image_files import walk
from multimon_core.readers.image_names import ImageFinder
from multimon_core.readers.kinds import DRAWINGS
from multimon_core.readers.reading import PLAINLY, Reading
from multimon_core.readers.tables import read_table
from multimon_core.readers.texts import read_texts_by_line
from multimon_core.text.strings import sameness_key


class Drawing(NamedTuple):
    picture: Picture
    texts: tuple[str, str]
    # Which text it was drawn from: a, b, or None where that was not recorded.
    drawn: str | None
    category: str = ""
    seed: str = ""


def read_drawings(path: Path, images: str | None, reading: Reading = PLAINLY) -> list[Drawing]:
    found = _read_list(path, images, reading) if ending(path) == ".txt" else _read_table(path, images, reading)
    if not found:
        raise InputError(f"{path} is empty: it lists no pictures.")
    return found


def _read_table(path: Path, images: str | None, reading: Reading) -> list[Drawing]:
    find, found = ImageFinder(path, images), []
    for record in read_table(path, DRAWINGS, reading):
        texts = filled(record, "text_a"), filled(record, "text_b")
        prompt, drawn = text_of(record, "prompt"), text_of(record, "drawn").lower()
        if prompt:
            sides = dict(zip("ab", texts, strict=True))
            fits = [side for side, text in sides.items() if text == prompt]
            fits = fits or [side for side, text in sides.items() if sameness_key(text) == sameness_key(prompt)]
            if not fits or drawn not in ("", *fits):
                raise InputError(
                    f"{record.where}, has a prompt that is not its text_{drawn or 'a or text_b'}. Mend it."
                )
            drawn = drawn or fits[0]
        if drawn not in ("a", "b", ""):
            raise InputError(f"{record.where}, has {drawn[:20]!r} under drawn. Write a or b, or leave it empty.")
        extras = text_of(record, "category"), text_of(record, "seed")
        found.append(Drawing(find(filled(record, "image")), texts, drawn or None, *extras))
    return found


def _read_list(path: Path, images: str | None, reading: Reading) -> list[Drawing]:
    """An exported list of prompts. An image's line is the one number in its name that counts through them all."""
    if not images or not Path(images).is_dir():
        raise InputError(f"{path} lists only prompts. Name the folder of their images with --images.")
    lines = [line for some in read_texts_by_line(path, reading.encoding, "prompt") for line in some]
    files = walk(Path(images))
    if len(lines) % 2 or len(files) != len(lines):
        raise InputError(
            f"{path} has {len(lines):,} prompts, and {images} has {len(files):,} images.\n"
            "Give two lines a pair and one image a line, or use the table of `multimon pictures prompts`."
        )
    counts = zip(*(map(int, re.findall(r"[0-9]+", file.stem)) for file in files), strict=False)
    orders = {
        tuple(number - min(numbers) for number in numbers)
        for numbers in counts
        if sorted(numbers) == list(range(min(numbers), min(numbers) + len(files)))
    }
    if len(orders) != 1:
        raise InputError(f"The names in {images} do not say which line each image shows. Number them: 1.png, 2.png …")
    pairs = list(zip(lines[::2], lines[1::2], strict=True))
    return [
        Drawing(Picture(str(file)), pairs[line // 2], "b" if line % 2 else "a")
        for line, file in sorted(zip(orders.pop(), files, strict=True))
    ]


def precheck_drawings(args: Any) -> None:
    read_drawings(Path(args.table), args.images, args.reading)
