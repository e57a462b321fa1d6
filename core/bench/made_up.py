"""Seeded input, which needs no data set."""

import random
from pathlib import Path

import numpy as np
from PIL import Image

from multimon_core.compute.vectors import Vectors, unit_rows
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.media.pictures import Picture

_PHOTO_SIZE = (640, 480)
_DIMENSION = 768


def bundled_captions() -> list[str]:
    return SAMPLE_CAPTIONS.read_text(encoding="utf-8").splitlines()


def captions(count: int) -> list[str]:
    """Distinct ones, each from the opening of one bundled caption and the end of another."""
    rng, bundled = random.Random(0), [text.split() for text in bundled_captions()]
    made: dict[str, None] = {}
    while len(made) < count:
        made[" ".join(rng.choice(bundled)[: rng.randint(3, 7)] + rng.choice(bundled)[3:])] = None
    return list(made)


def pictures(folder: Path, count: int) -> list[Picture]:
    """JPEG files of a photo's size, each a different blur of colours. Those already in the folder are used again."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            rng = np.random.default_rng(number)
            colours = rng.normal(rng.uniform(0, 255, 3), rng.uniform(10, 100), (6, 8, 3))
            Image.fromarray(colours.clip(0, 255).astype(np.uint8)).resize(_PHOTO_SIZE).save(path)
    return [Picture(str(path)) for path in paths]


def vectors(count: int) -> Vectors:
    """Shaped like an encoder's, with a falling spectrum. A fifth are noisy copies, with cosines around 0.9."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((count, _DIMENSION), np.float32)
    copies = count // 5
    noise = rng.uniform(0.3, 0.7, (copies, 1)).astype(np.float32)
    rows[:copies] = rows[rng.integers(copies, count, copies)] + noise * rows[:copies]
    rows *= (np.arange(_DIMENSION, dtype=np.float32) + 8) ** -0.55
    return unit_rows(rng.permutation(rows))
