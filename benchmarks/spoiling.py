"""Ways to spoil a set of real photos, and to disguise a copy."""

import csv
import io
import random
from pathlib import Path

from PIL import Image, ImageFilter, ImageOps

DISGUISES = ("resized", "recompressed", "cropped", "mirrored", "all four")


def imagenette(data: Path) -> list[dict]:
    with (data / "imagenette/images.csv").open() as stream:
        return [
            {"row": row, "image": str(data / "imagenette" / r["image"]), "prompt": f"a photo of a {r['label']}"}
            for row, r in enumerate(csv.DictReader(stream))
        ]


def blurred(image: Image.Image, rng: random.Random) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(min(image.size) * rng.uniform(0.015, 0.025)))


def disguised(image: Image.Image, way: str, rng: random.Random) -> Image.Image:
    if way in ("cropped", "all four"):
        left, top, right, bottom = (rng.uniform(0, 0.1) for _ in range(4))
        image = image.crop(
            (left * image.width, top * image.height, (1 - right) * image.width, (1 - bottom) * image.height)
        )
    if way in ("mirrored", "all four"):
        image = ImageOps.mirror(image)
    if way in ("resized", "all four"):
        scale = rng.uniform(0.5, 1.5)
        image = image.resize((round(image.width * scale), round(image.height * scale)))
    if way in ("recompressed", "all four"):
        image.save(stream := io.BytesIO(), "JPEG", quality=rng.randint(20, 60))
        image = Image.open(stream)
    return image
