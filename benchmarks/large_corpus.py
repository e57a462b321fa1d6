"""A made-up corpus of COCO's size, in which many captions differ from another by a word or two."""

import argparse
import json
import random
from pathlib import Path
from typing import NamedTuple

from common import captions

FAMILY_SIZE = 40
_CAPTIONS_A_PHOTO = 5


class Families(NamedTuple):
    texts: list[str]
    # For each text, the number of the caption that it was made from.
    families: list[int]


def captions_in_families(arguments: argparse.Namespace, count: int) -> Families:
    """Each is a caption with one to three words exchanged for other captions' words. A few come out equal."""
    rng, pool = random.Random(0), [text.split() for text in captions(arguments)]
    words = [word for text in pool for word in text]
    originals = rng.sample(pool, count // FAMILY_SIZE + 1)
    families = [number // FAMILY_SIZE for number in range(count)]
    rng.shuffle(families)
    texts = []
    for family in families:
        text = list(originals[family])
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(words)
        texts.append(" ".join(text))
    return Families(texts, families)


def write_corpus(path: Path, texts: list[str]) -> None:
    """As lines or, for a .json file, in the layout of COCO's annotations."""
    if path.suffix != ".json":
        path.write_text("\n".join(texts), encoding="utf-8")
        return
    photos = range(len(texts) // _CAPTIONS_A_PHOTO + 1)
    images = [{"file_name": f"{number:012}.jpg", "id": number} for number in photos]
    annotations = [
        {"image_id": number // _CAPTIONS_A_PHOTO, "id": number, "caption": text} for number, text in enumerate(texts)
    ]
    path.write_text(json.dumps({"images": images, "annotations": annotations}), encoding="utf-8")
