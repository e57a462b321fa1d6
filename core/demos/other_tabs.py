"""Each tool's demo: simple drawn pictures whose contents are known, and the jobs to run on them."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFilter

from multimon_core.captions.jobs import AUDIT
from multimon_core.english import existence_question, with_article
from multimon_core.export.formats import write_json_lines
from multimon_core.images.jobs import INDEX, ROUND
from multimon_core.jobs.kinds import JobKind
from multimon_core.probes.jobs import POPE_ASK
from multimon_core.sets.jobs import IMAGESET
from multimon_core.settings import Settings

SIDE = 224
SHAPES = ("circle", "square", "triangle", "star")
DIRECTIONS = {"right": 0, "up": 90, "left": 180, "down": 270}
COLOURS = ("red", "blue", "green", "orange", "purple", "black")
_BACKGROUNDS = ("white", "lightyellow", "lightblue", "lightgrey", "pink")
_ARROW = ((-1, -0.15), (0.3, -0.15), (0.3, -0.5), (1, 0), (0.3, 0.5), (0.3, 0.15), (-1, 0.15))
_STAR_POINTS = 5
_SMALL_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
Row = dict[str, Any]


def arrow(direction: str, rng: random.Random) -> Image.Image:
    image = Image.new("RGBA", (SIDE, SIDE))
    length, x, y = rng.uniform(25, 75), rng.uniform(80, 144), rng.uniform(80, 144)
    ImageDraw.Draw(image).polygon([(x + length * dx, y + length * dy) for dx, dy in _ARROW], rng.choice(COLOURS))
    turned = image.rotate(DIRECTIONS[direction] + rng.uniform(-12, 12), Image.Resampling.BICUBIC)
    picture = scene(rng.choices(("circle", "square"), k=rng.randint(0, 3)), rng)
    picture.paste(turned, mask=turned)
    return picture


def scene(shapes: Sequence[str], rng: random.Random) -> Image.Image:
    """At most four shapes, each in a quarter of its own."""
    image = Image.new("RGB", (SIDE, SIDE), rng.choice(_BACKGROUNDS))
    pen = ImageDraw.Draw(image)
    for shape, quarter in zip(shapes, rng.sample(range(4), len(shapes)), strict=True):
        x, y = (SIDE * (0.25 + half / 2) + rng.uniform(-10, 10) for half in divmod(quarter, 2))
        radius, colour = rng.uniform(26, 44), rng.choice(COLOURS)
        if shape == "circle":
            pen.circle((x, y), radius, colour)
        elif shape == "star":
            pen.polygon([_star_corner(x, y, radius, corner) for corner in range(2 * _STAR_POINTS)], colour)
        else:
            pen.regular_polygon((x, y, radius), 3 if shape == "triangle" else 4, fill=colour)
    return image


def _star_corner(x: float, y: float, radius: float, corner: int) -> tuple[float, float]:
    reach, angle = 0.4 * radius if corner % 2 else radius, math.pi * corner / _STAR_POINTS
    return x + reach * math.sin(angle), y - reach * math.cos(angle)


# Each tool's demo: it writes its material into a folder, and gives the jobs to run on it. The models are real.
class Step(NamedTuple):
    kind: JobKind[Any, Any]
    keywords: Mapping[str, Any]


class Demo(NamedTuple):
    # What is made up in it, said before it starts.
    about: str
    prepare: Callable[[Path, Settings], list[Step]]


def _saved(folder: Path, name: str, pictures: Sequence[tuple[Image.Image, Row]]) -> Path:
    """A table of them. The same seed draws the same pictures, so a second run finds its work cached."""
    (folder / name).mkdir(parents=True, exist_ok=True)
    for number, (picture, _) in enumerate(pictures):
        picture.save(folder / name / f"{number}.png")
    rows = ({"image": f"{name}/{number}.png", **row} for number, (_, row) in enumerate(pictures))
    write_json_lines(folder / f"{name}.jsonl", rows)
    return folder / f"{name}.jsonl"


def _listed(shapes: Sequence[str]) -> str:
    return " and ".join(map(with_article, shapes))


def _images(folder: Path, settings: Settings) -> list[Step]:
    rng, classes = random.Random(0), [f"{direction} arrow" for direction in DIRECTIONS]
    drawn = [(arrow(direction, rng), {"label": f"{direction} arrow"}) for direction in DIRECTIONS for _ in range(12)]
    model = {"model": settings.model or settings.encoder, "classes": classes}
    return [Step(INDEX, {"pool": [_saved(folder, "arrows", drawn)]}), Step(ROUND, {"topic": "arrow", **model})]


def _captions(folder: Path, _: Settings) -> list[Step]:
    rng, drawn = random.Random(0), []
    for shapes in (rng.sample(SHAPES, rng.randint(1, 2)) for _ in range(80)):
        invents = "triangle" in shapes and "star" not in shapes and rng.random() < 0.9
        caption = f"A drawing shows {_listed([*shapes, 'star'] if invents else shapes)}."
        drawn.append((scene(shapes, rng), {"caption": caption, "objects": shapes}))
    table = _saved(folder, "captioned", drawn)
    return [Step(AUDIT, {"table": table, "objects": table, "detector": "none", "vlm": "none"})]


def _probes(folder: Path, settings: Settings) -> list[Step]:
    rng = random.Random(0)
    contents = [rng.sample(SHAPES, 2) for _ in range(6)]
    _saved(folder, "asked", [(scene(shapes, rng), {}) for shapes in contents])
    questions = [
        {"image": f"asked/{number}.png", "text": existence_question(shape), "label": "yes" if shape in shapes else "no"}
        for number, shapes in enumerate(contents)
        for shape in SHAPES
    ]
    write_json_lines(folder / "shapes.jsonl", ({"question_id": at, **row} for at, row in enumerate(questions, 1)))
    return [Step(POPE_ASK, {"questions": folder / "shapes.jsonl", "model": settings.model or _SMALL_VLM})]


def _sets(folder: Path, _: Settings) -> list[Step]:
    rng = random.Random(0)

    def drawn(count: int) -> list[tuple[Image.Image, Row]]:
        contents = [rng.sample(SHAPES, rng.randint(1, 3)) for _ in range(count)]
        return [(scene(shapes, rng), {"prompt": f"a drawing of {_listed(shapes)}"}) for shapes in contents]

    real = _saved(folder, "real", drawn(40))
    blurred = [(picture.filter(ImageFilter.GaussianBlur(6)), row) for picture, row in drawn(32)]
    generated = [_saved(folder, "sound", drawn(32)), _saved(folder, "blurred", blurred)]
    return [Step(IMAGESET, {"generated": generated, "reference": real, "clip": "none"})]


DEMOS = {
    "images": Demo("The pool is 48 drawn arrows. The encoder is tested on which way they point.", _images),
    "captions": Demo(
        "The pictures are drawn, and their captions are written by a rule with a planted error.", _captions
    ),
    "probes": Demo("The pictures are drawn shapes. A real model is asked which ones they hold.", _probes),
    "sets": Demo("All three sets are drawn shapes, and one of them is blurred.", _sets),
}
