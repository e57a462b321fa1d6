"""Simple drawn pictures whose contents are known."""

import math
import random
from collections.abc import Sequence

from PIL import Image, ImageDraw

SIDE = 224
SHAPES = ("circle", "square", "triangle", "star")
DIRECTIONS = {"right": 0, "up": 90, "left": 180, "down": 270}
COLOURS = ("red", "blue", "green", "orange", "purple", "black")
_BACKGROUNDS = ("white", "lightyellow", "lightblue", "lightgrey", "pink")
_ARROW = ((-1, -0.15), (0.3, -0.15), (0.3, -0.5), (1, 0), (0.3, 0.5), (0.3, 0.15), (-1, 0.15))
_STAR_POINTS = 5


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
