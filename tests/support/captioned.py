"""A made-up data set whose captioner has known faults, with the lists and vectors that spare it the image models."""

import json
import random

import numpy as np
from PIL import Image

OBJECTS = ("bus", "dog", "pizza", "bench", "kite", "handbag", "clock")
FORMS = ("There is a {} here.", "A {} can be seen.", "One can make out a {}.")


def draw_captioned(folder, count=240):
    rng = random.Random(0)
    lists = []
    for number in range(count):
        Image.new("RGB", (16, 12), (number, 90, 200)).save(folder / f"{number}.png")
        lists.append({"image": f"{number}.png", "objects": [name for name in OBJECTS if rng.random() < 0.2]})
    write_lines(folder / "objects.jsonl", lists)
    np.save(folder / "vectors.npy", np.random.default_rng(0).normal(size=(count, 768)))
    return folder


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def captions(folder, faults=(), seed=0):
    """Each fault is a trigger or None, a phrase, and its chance. A row's `true` is its caption without them."""
    rng, rows = random.Random(seed), []
    for item in read_lines(folder / "objects.jsonl"):
        held = item["objects"]
        false = [
            rng.choice(FORMS).format(phrase)
            for trigger, phrase, chance in faults
            if trigger in (None, *held) and rng.random() < chance and phrase not in held
        ]
        true = ["A street.", *(rng.choice(FORMS).format(name) for name in held)]
        rows.append(
            {
                "image": str(folder / item["image"]),
                "caption": " ".join([true[0], *false, *true[1:]]),
                "true": " ".join(true),
            }
        )
    return rows


def audit_flags(folder):
    return "--objects", folder / "objects.jsonl", "--embeddings", folder / "vectors.npy", "--detector", "none"


def question_of(request):
    return request["messages"][-1]["content"][-1]["text"]


def image_count(request):
    return len(request["messages"][-1]["content"]) - 1
