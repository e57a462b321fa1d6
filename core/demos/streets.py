"""Drawn street scenes. Their captions and lists of objects are true, since the drawing is made from them."""

import math
import random
from collections.abc import Callable
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageOps

from multimon_core.config.paths import filling
from multimon_core.english import with_article
from multimon_core.export.formats import write_json_lines

TABLE = "streets.jsonl"
_SIDE, _MOST_THINGS = 224, 4
# A thing is drawn on a square of this side, and then reduced, which smooths its edges.
_CANVAS = 200
_PAINTS = {"red": "#e02424", "blue": "#1f5fe0", "yellow": "#ffd000", "purple": "#8e32c8"}
_INK, _GLASS, _WOOD, _LEAVES = "#202020", "#d8f2ff", "#7a4a1e", "#1e8a2e"
# Pale, so that no caption's colour is the background's.
_SKIES = ("#cde6f3", "#a9d4f0", "#ffe3c8", "#fdfdfd", "#c4c9d2", "#fbd9df")
_LANDS = ("#c8e4af", "#a3d08f", "#ecdcb2", "#f1f4f7", "#c9b79c")
_ROADS = ("#d2d2d2", "#aeaeae", "#949494")
Pen = ImageDraw.ImageDraw


def _wheels(pen: Pen, y: int, *xs: int) -> None:
    for x in xs:
        pen.circle((x, y), 22, _INK)
        pen.circle((x, y), 10, "lightgrey")


def _car(pen: Pen, paint: str) -> None:
    pen.polygon([(30, 125), (58, 80), (128, 80), (162, 125)], paint, _INK, 3)
    pen.rounded_rectangle((2, 120, 198, 172), 18, paint, _INK, 3)
    pen.polygon([(46, 120), (64, 89), (90, 89), (90, 120)], _GLASS, _INK, 2)
    pen.polygon([(98, 120), (98, 89), (123, 89), (146, 120)], _GLASS, _INK, 2)
    pen.ellipse((180, 130, 196, 144), "white", _INK, 2)
    _wheels(pen, 174, 48, 152)


def _bus(pen: Pen, paint: str) -> None:
    pen.rounded_rectangle((1, 72, 199, 176), 14, paint, _INK, 3)
    for x in range(10, 150, 30):
        pen.rectangle((x, 86, x + 24, 122), _GLASS, _INK, 2)
    pen.rectangle((164, 86, 190, 166), _GLASS, _INK, 2)
    pen.line((177, 86, 177, 166), _INK, 2)
    pen.line((2, 138, 162, 138), "white", 7)
    _wheels(pen, 176, 42, 134)


def _bicycle(pen: Pen, paint: str) -> None:
    rear, front, crank, seat, stem = (44, 154), (156, 154), (94, 156), (74, 92), (138, 90)
    for x, y in (rear, front):
        for spoke in range(12):
            angle = spoke * math.pi / 6
            pen.line((x, y, x + 40 * math.cos(angle), y + 40 * math.sin(angle)), "grey", 1)
        pen.circle((x, y), 43, None, _INK, 8)
    pen.line([crank, rear, seat, crank, stem, seat], paint, 9, "curve")
    pen.line([front, (132, 68)], paint, 9)
    pen.line([(114, 64), (134, 68), (148, 62)], _INK, 7, "curve")
    pen.line([seat, (70, 78)], _INK, 6)
    pen.ellipse((52, 71, 90, 83), _INK)
    pen.circle(crank, 10, _INK)


def _house(pen: Pen, paint: str) -> None:
    pen.rectangle((136, 22, 158, 70), _WOOD, _INK, 3)
    pen.rectangle((26, 88, 174, 197), paint, _INK, 3)
    pen.polygon([(4, 92), (100, 8), (196, 92)], _WOOD, _INK, 3)
    pen.rectangle((84, 132, 116, 197), _WOOD, _INK, 3)
    for x in (38, 128):
        pen.rectangle((x, 112, x + 34, 150), _GLASS, _INK, 3)
        pen.line((x + 17, 112, x + 17, 150), _INK, 3)
        pen.line((x, 131, x + 34, 131), _INK, 3)


def _tree(pen: Pen, _: str) -> None:
    pen.polygon([(76, 198), (88, 170), (88, 100), (112, 100), (112, 170), (124, 198)], _WOOD, _INK, 2)
    crown = (100, 42), (62, 58), (138, 58), (50, 96), (150, 96), (100, 92)
    for centre in crown:
        pen.circle(centre, 40, _INK)
    for centre in crown:
        pen.circle(centre, 37, _LEAVES)
    pen.line([(68, 92), (100, 142), (134, 88)], _WOOD, 10)
    pen.line((100, 142, 100, 76), _WOOD, 9)


def _traffic_light(pen: Pen, _: str) -> None:
    pen.rectangle((93, 150, 107, 198), "dimgrey")
    pen.rounded_rectangle((68, 2, 132, 160), 14, _INK)
    for y, lamp in ((31, "red"), (81, "orange"), (131, "limegreen")):
        pen.circle((100, y), 21, lamp)


def _balloon(pen: Pen, paint: str) -> None:
    pen.line([(100, 128), (92, 150), (106, 174), (98, 198)], _INK, 3, "curve")
    pen.polygon([(100, 116), (90, 136), (110, 136)], paint, _INK, 2)
    pen.ellipse((48, 2, 152, 126), paint, _INK, 3)
    pen.ellipse((68, 22, 84, 50), "white")


def _stop_sign(pen: Pen, _: str) -> None:
    pen.rectangle((94, 130, 106, 198), "dimgrey")
    pen.regular_polygon((100, 76, 80), 8, fill="white", outline=_INK, width=2)
    pen.regular_polygon((100, 76, 72), 8, fill=_PAINTS["red"])
    pen.text((100, 76), "STOP", "white", anchor="mm", font_size=46, stroke_width=1)


def _airplane(pen: Pen, paint: str) -> None:
    pen.polygon([(92, 90), (62, 36), (80, 36), (132, 90)], paint, _INK, 3)
    pen.polygon([(14, 100), (2, 52), (20, 52), (52, 92)], paint, _INK, 3)
    pen.ellipse((6, 82, 198, 122), paint, _INK, 3)
    pen.polygon([(88, 110), (52, 170), (74, 170), (136, 110)], paint, _INK, 3)
    for x in range(62, 160, 17):
        pen.circle((x, 98), 5, _GLASS, _INK)
    pen.polygon([(168, 90), (186, 94), (190, 100), (168, 100)], _GLASS, _INK)


def _umbrella(pen: Pen, paint: str) -> None:
    pen.line((100, 6, 100, 176), _INK, 7)
    pen.arc((62, 154, 104, 196), 0, 180, _INK, 7)
    pen.chord((4, 20, 196, 180), 180, 360, paint, _INK, 3)
    pen.arc((52, 20, 148, 180), 180, 360, _INK, 2)


def _flower(pen: Pen, paint: str) -> None:
    pen.line((100, 90, 100, 198), _LEAVES, 9)
    pen.ellipse((102, 146, 156, 170), _LEAVES, _INK, 2)
    pen.ellipse((44, 160, 98, 184), _LEAVES, _INK, 2)
    for petal in range(7):
        angle = 2 * math.pi * petal / 7
        pen.circle((100 + 42 * math.cos(angle), 68 + 42 * math.sin(angle)), 23, paint, _INK, 2)
    pen.circle((100, 68), 24, "orange", _INK, 2)


_DRAWINGS: dict[str, Callable[[Pen, str], None]] = {
    "car": _car,
    "bus": _bus,
    "bicycle": _bicycle,
    "house": _house,
    "tree": _tree,
    "traffic light": _traffic_light,
    "stop sign": _stop_sign,
    "balloon": _balloon,
    "airplane": _airplane,
    "umbrella": _umbrella,
    "flower": _flower,
}
_UNPAINTED = ("tree", "traffic light", "stop sign")
_ON_WHEELS = ("car", "bus", "bicycle")
_FACING = (*_ON_WHEELS, "airplane")


class Thing(NamedTuple):
    name: str
    # Empty for one that has its own colours.
    colour: str


@cache
def _drawing(thing: Thing) -> Image.Image:
    image = Image.new("RGBA", (_CANVAS, _CANVAS))
    _DRAWINGS[thing.name](ImageDraw.Draw(image), _PAINTS.get(thing.colour, ""))
    return image


def _contents(rng: random.Random) -> list[list[Thing]]:
    """Every set of up to four things, once. Two pictures of one set would be near copies, and not be held out."""
    sets = [names for size in range(1, _MOST_THINGS + 1) for names in combinations(_DRAWINGS, size)]
    return [
        [Thing(name, "" if name in _UNPAINTED else rng.choice(list(_PAINTS))) for name in rng.sample(names, len(names))]
        for names in rng.sample(sets, len(sets))
    ]


def caption(things: list[Thing]) -> str:
    *first, last = (with_article(f"{thing.colour} {thing.name}".strip()) for thing in things)
    return f"{', '.join(first)} and {last}.".capitalize() if first else f"{last}.".capitalize()


def street(things: list[Thing], rng: random.Random) -> Image.Image:
    """Each thing has a quarter of the picture to itself, so none hides another. Wheels go in front if they can."""
    sky, land = rng.choice(_SKIES), rng.choice(_LANDS)
    image, half = Image.new("RGB", (_SIDE, _SIDE), sky), _SIDE // 2
    pen, road = ImageDraw.Draw(image), rng.randint(140, 175)
    pen.polygon([(0, rng.randint(50, 105)), (_SIDE, rng.randint(50, 105)), (_SIDE, _SIDE), (0, _SIDE)], land)
    if rng.random() < 0.7:
        pen.rectangle((0, road, _SIDE, _SIDE), rng.choice(_ROADS))
    rows = {top: rng.sample((0, half), 2) for top in (0, half)}
    for thing in things:
        top = half if thing.name in _ON_WHEELS else 0
        top = top if rows[top] else half - top
        side = rng.randint(92, half)
        drawing = _drawing(thing).resize((side, side), Image.Resampling.HAMMING)
        drawing = ImageOps.mirror(drawing) if thing.name in _FACING and rng.random() < 0.5 else drawing
        image.paste(drawing, (rows[top].pop() + rng.randint(0, half - side), top + half - side), drawing)
    return image


def draw_streets(folder: Path) -> Path:
    """A table of them with the columns image, caption and objects. The folder appears whole, and is drawn once."""
    table = folder / TABLE
    if table.exists():
        return table
    rng, rows = random.Random(0), []
    folder.parent.mkdir(exist_ok=True)
    with filling(folder) as scratch:
        for number, things in enumerate(_contents(rng)):
            name = f"street-{number}.png"
            street(things, rng).save(scratch / name, compress_level=1)
            rows.append({"image": name, "caption": caption(things), "objects": [thing.name for thing in things]})
        write_json_lines(scratch / table.name, rows)
    return table
