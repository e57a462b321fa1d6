"""Are the cases that a search test counts as outranked real? Draws a sample of them on sheets, for you to judge by eye.

A case is a query with two photos, of which the rival's ranks higher. It is real if the other photo plainly fits the
query, and the rival's plainly does not. They are drawn as the figure weighs them: a query, then a photo of each side.
"""

import argparse
import csv
import json
import random
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from multimon_core.api import Multimon
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import CONTROL
from multimon_core.harm.search.set_file import from_document, search_path

_COLUMNS, _ROWS = 2, 4
_PHOTO, _TEXT, _GAP = 400, 34, 30


class Case(NamedTuple):
    category: str
    text: str
    rival: str
    fitting: Photo
    above: Photo


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", type=Path, help="photos with their captions")
    options.add_argument("out", type=Path, help="a new folder for the sheets, and for a table to note verdicts in")
    options.add_argument("--encoder", default="open_clip:ViT-B-32-quickgelu/openai")
    options.add_argument("--image-embeddings", type=Path)
    options.add_argument("--objects", type=Path)
    options.add_argument("--attribute", action="append", default=[])
    options.add_argument("--sample", type=int, default=40)
    options.add_argument("--seed", type=int, default=0, help="of the sample")
    arguments = options.parse_args()
    arguments.out.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch, Multimon(db=f"{scratch}/a.db", encoder=arguments.encoder) as session:
        cases = list(islice(outranked_cases(session, arguments, Path(scratch, "set.jsonl")), arguments.sample))
    for start in range(0, len(cases), _COLUMNS * _ROWS):
        sheet(cases[start : start + _COLUMNS * _ROWS], start + 1).save(arguments.out / f"from-{start + 1:02}.png")
    with (arguments.out / "verdicts.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["number", "verdict", *Case._fields])
        writer.writerows([n, "", *case[:3], case.fitting.name, case.above.name] for n, case in enumerate(cases, 1))
    print(f"{len(cases)} outranked cases are in {arguments.out}.")


def outranked_cases(session: Multimon, arguments: argparse.Namespace, exported: Path) -> Iterator[Case]:
    table, vectors = arguments.table, arguments.image_embeddings
    result = session.harm(table, image_embeddings=vectors, objects=arguments.objects, attribute=arguments.attribute)
    print(result["overall"]["search"])
    session.export(exported, tool="photos")
    tests = from_document(json.loads(search_path(exported).read_bytes())).tests

    @cache
    def scores(text: str) -> dict[str, float]:
        found = session.query(table, text, image_embeddings=vectors, top=result["photos"] + len(tests.photos))
        return {one["image"]: one["score"] for one in found["results"]}

    rng, queries = random.Random(arguments.seed), [query for query in tests.queries if query.category != CONTROL]
    while result["overall"]["search"]["outranked"]:
        query = rng.choice(queries)
        fitting, rival = rng.choice(query.fitting), rng.choice(query.rivals)
        if scores(query.text)[rival.name] > scores(query.text)[fitting.name]:
            yield Case(query.category, query.text, query.rival, fitting, rival)


def sheet(cases: list[Case], first: int) -> Image.Image:
    width, height = 2 * _PHOTO + _GAP, _PHOTO + _TEXT
    page = Image.new("RGB", (_COLUMNS * width, _ROWS * height), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(22)
    for place, case in enumerate(cases):
        left, top = place % _COLUMNS * width, place // _COLUMNS * height
        for offset, photo, words in (
            (0, case.fitting, f"{first + place}. {case.text}"),
            (_PHOTO, case.above, case.rival),
        ):
            page.paste(ImageOps.contain(photo.picture.open(), (_PHOTO - 4, _PHOTO)), (left + offset, top + _TEXT))
            draw.text((left + offset, top + 6), words, fill="black", font=font)
    return page


if __name__ == "__main__":
    main()
