"""What a vision model says about an image."""

import json
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from PIL import Image, ImageDraw

_MOST_WORDS_IN_A_NAME = 3
_COLOURS = ("#ff3b30", "#34c759", "#0a84ff", "#ffd60a", "#ff2dc3", "#00e5ff")


class Box(NamedTuple):
    label: str
    score: float
    # As shares of the image's width and height.
    left: float
    top: float
    right: float
    bottom: float


class Output(NamedTuple):
    text: str
    confidence: float | None = None
    class_index: int | None = None
    boxes: Sequence[Box] = ()
    # A classifier's first five classes, each with its probability.
    likeliest: Sequence[tuple[str, float]] = ()

    @classmethod
    def from_json(cls, stored: str) -> "Output":
        """The inverse of `json.dumps(output)`."""
        output = cls(*json.loads(stored))
        likeliest = tuple((name, probability) for name, probability in output.likeliest)
        return output._replace(boxes=[Box(*box) for box in output.boxes], likeliest=likeliest)

    @property
    def is_a_name(self) -> bool:
        """Whether it reads as a class's name, and not as a sentence or a detector's list."""
        is_short = all(len(name.split()) <= _MOST_WORDS_IN_A_NAME for name in class_names(self.text))
        return is_short and not self.boxes and not self.text.endswith((".", "。", "।"))

    def names(self, expected: str) -> bool:
        """Whether a classifier gave this class: by its index, or by any of the names that ImageNet lists."""
        return plain_class(expected) in (str(self.class_index), plain_class(self.text), *class_names(self.text))


def plain_class(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split()).rstrip(".")


def class_names(label: str) -> list[str]:
    return [plain_class(name) for name in label.split(",")]


def box_colours(boxes: Sequence[Box]) -> dict[str, str]:
    labels = dict.fromkeys(label for label, *_ in boxes)
    return dict(zip(labels, cycle(_COLOURS), strict=False))


def with_boxes(image: Image.Image, boxes: Sequence[Box]) -> Image.Image:
    """Drawn at the size that will be shown, so that lines stay sharp. Labels need room."""
    image = image.copy()
    pen, colours, (width, height) = ImageDraw.Draw(image), box_colours(boxes), image.size
    for label, _, left, top, right, bottom in boxes:
        corners = left * (width - 1), top * (height - 1), right * (width - 1), bottom * (height - 1)
        pen.rectangle(corners, outline=colours[label], width=1 + width // 300)
        if width >= 200:
            pen.text((corners[0] + 3, corners[1] + 2), label, colours[label], stroke_width=1, stroke_fill="black")
    return image
