"""Drawn photos with true captions, and a session whose categories have edits for them."""

import csv
import itertools
import random

import numpy as np

from multimon_core.pairs.pair import NAME
from multimon_core.pairs.queries import save_pairs
from multimon_core.store.findings import add_finding
from support.made_up import pair
from support.pictures import drawn

CLIP = "open_clip:ViT-B-32-quickgelu/openai"
COLOURS, SIDES, THINGS = ("red", "blue"), ("left", "right"), ("ball", "box")
_PLACES = ("floor", "table", "wall", "shelf", "street", "beach", "roof", "bed", "desk", "lawn", "rug", "bench")


def write_table(path, rows):
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def scenes(count):
    """A photo shows its colour and its thing. Nothing in it tells the side."""
    rng, kinds = random.Random(0), itertools.cycle(itertools.product(COLOURS, THINGS))
    for number, (colour, thing) in enumerate(itertools.islice(kinds, count)):
        caption = f"A {colour} {thing} on the {rng.choice(SIDES)} side of a {rng.choice(_PLACES)}"
        yield {"image": f"{colour}-{thing}-{number}.png", "caption": caption, "video": f"v{number // 4}"}


def draw_photos(folder, count=24):
    """Gives their table."""
    rows = list(scenes(count))
    for number, row in enumerate(rows):
        colour, thing, _ = row["image"].split("-")
        drawn("circle" if thing == "ball" else "square", colour, size=(90 + number, 96)).save(folder / row["image"])
    return write_table(folder / "photos.csv", rows)


def vectors_only(folder, count, dimension, telling=True):
    """A table whose photos are not on disk, and their vectors. Unless they are `telling`, they are noise."""
    rows, rng = list(scenes(count)), np.random.default_rng(0)
    vectors = rng.normal(size=(count, dimension))
    if telling:
        vectors[:, 0] += [4 if row["image"].startswith("red") else -4 for row in rows]
    np.save(folder / "vectors.npy", vectors)
    return write_table(folder / "photos.csv", rows), "--image-embeddings", folder / "vectors.npy"


def trust_rows(monkeypatch):
    """A tower with seeded weights finds no photo by its caption, so it cannot vouch for `vectors_only`."""
    monkeypatch.setattr("multimon_core.harm.photo_vectors.check_rows", lambda *_: None)


def add_categories(session, encoder, **edits):
    """By default colour and side, each with one pair."""
    session.remember({"encoder": str(encoder)})
    for name, (old, new) in (edits or {"colour": COLOURS, "side": SIDES}).items():
        category = add_finding(session, NAME, name, f"About {name}.", "test")
        texts = f"A {old} car stops", f"A {new} car stops"
        save_pairs(session, [pair(*texts, finding_id=category, edit=f"{old} → {new}")])


def trust_control(monkeypatch):
    """A tower with seeded weights fails any control, after which no figure is shown."""
    monkeypatch.setattr("multimon_core.harm.figures._blindness", lambda _: [])
