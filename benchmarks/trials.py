"""Are the trials that `harm` shows as wrong really wrong? Draws a sample of them on sheets, for you to judge by eye.

Give a session that was scraped and categorized. A trial is real if its photo plainly shows that the true caption's word
is right and that the edited caption is false. Otherwise the edited caption is true too, or the photo cannot tell.
"""

import argparse
import csv
import random
import textwrap
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from multimon_core.api import Multimon

_COLUMNS, _ROWS = 4, 2
_PHOTO, _TEXT, _GAP = 448, 170, 12
_LETTERS_A_LINE = 48
_FIELDS = ("number", "verdict", "category", "edit", "image_a", "text_a", "text_b")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", type=Path, help="photos with their captions")
    options.add_argument("out", type=Path, help="a new folder for the sheets, and for a table to note verdicts in")
    options.add_argument("--db", type=Path, required=True)
    options.add_argument("--session")
    options.add_argument("--image-embeddings", type=Path)
    options.add_argument("--sample", type=int, default=40, help="how many wrong trials to draw")
    options.add_argument("--seed", type=int, default=0, help="of the sample")
    options.add_argument("--first", action="store_true", help="take those that are listed first, not a random sample")
    options.add_argument("--unseen", type=Path, nargs="*", default=[], help="leave out these earlier folders' photos")
    arguments = options.parse_args()
    arguments.out.mkdir(parents=True)
    with Multimon(arguments.session, db=arguments.db) as session:
        result = session.harm(arguments.table, image_embeddings=arguments.image_embeddings)
        wrong = [trial for trial in session.photos() if trial["category"] in _names(result)]
    for row in (
        *result["categories"],
        {"name": "overall", **result["overall"]},
        {"name": "control", **result["control"]},
    ):
        print(f"{row['name']:24} n={row['n']:<5} wrong {'-' if row['wrong'] is None else format(row['wrong'], '.1%')}")
    seen = {photo for folder in arguments.unseen for photo in _photos_in(folder)}
    wrong = [trial for trial in wrong if trial["image_a"] not in seen]
    if not arguments.first:
        random.Random(arguments.seed).shuffle(wrong)
    sample = [trial | {"number": number} for number, trial in enumerate(wrong[: arguments.sample], 1)]
    for start in range(0, len(sample), _COLUMNS * _ROWS):
        sheet(sample[start : start + _COLUMNS * _ROWS]).save(arguments.out / f"from-{start + 1:02}.png")
    with (arguments.out / "verdicts.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, _FIELDS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(sample)
    print(f"{len(sample)} of {len(wrong)} wrong trials are in {arguments.out}.")


def _names(result: dict[str, Any]) -> set[str]:
    """Of the categories, which the control is not among."""
    return {category["name"] for category in result["categories"]}


def _photos_in(folder: Path) -> list[str]:
    with (folder / "verdicts.csv").open(encoding="utf-8", newline="") as stream:
        return [row["image_a"] for row in csv.DictReader(stream)]


def sheet(trials: list[dict[str, Any]]) -> Image.Image:
    page = Image.new("RGB", (_COLUMNS * (_PHOTO + _GAP), _ROWS * (_PHOTO + _TEXT)), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(19)
    for place, trial in enumerate(trials):
        left, top = place % _COLUMNS * (_PHOTO + _GAP), place // _COLUMNS * (_PHOTO + _TEXT)
        with Image.open(trial["image_a"]) as photo:
            page.paste(ImageOps.contain(photo.convert("RGB"), (_PHOTO, _PHOTO)), (left, top))
        lines = [
            f"{trial['number']}. {trial['edit'].replace('→', '->').replace('⇄', '<->')}",
            *textwrap.wrap(f"True: {trial['text_a']}", _LETTERS_A_LINE),
            *textwrap.wrap(f"Edited: {trial['text_b']}", _LETTERS_A_LINE),
        ]
        draw.multiline_text((left, top + _PHOTO), "\n".join(lines), fill="black", font=font)
    return page


if __name__ == "__main__":
    main()
