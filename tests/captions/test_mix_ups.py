"""A detector that takes one animal for another must not be blamed on the captioner, nor hide one that does."""

import csv
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from multimon_core.captions.inputs import load_vocabulary
from multimon_core.media.outputs import Box
from support.captioned import write_lines

CLIP = "open_clip:ViT-B-32-quickgelu/openai"
CLASSES = ["dog", "horse", "cow", "clock", "bus", "cup", "kite", "pizza", "bed", "oven", "book", "tie", "vase", "tv"]


def photos_of(shared, animal, count):
    """Those whose five captions all name it, and no other animal."""
    vocabulary, named = load_vocabulary(), defaultdict(Counter)
    with (shared / "flickr8k/captions.csv").open() as stream:
        for row in csv.DictReader(stream):
            if animal in row["caption"]:
                named[row["image"]].update({mention.object for mention in vocabulary.mentions(row["caption"])})
    clear = [image for image, own in named.items() if own[animal] == 5 and len(own.keys() & {"dog", "horse"}) == 1]
    return [str(shared / "flickr8k" / image) for image in clear[:count]]


@pytest.mark.parametrize(
    ("animal", "caption", "findings"),
    [
        ("dog", "A dog.", []),
        ("dog", "Two dogs.", []),
        ("horse", "A dog.", ["dog ← horse"]),
        ("dog", "A dog and a horse.", ["dog ← horse"]),
        ("dog", "A clock.", ["clock ← horse"]),
    ],
)
def test_the_detector_sees_a_horse(cli, shared, captioned, tmp_path, monkeypatch, animal, caption, findings):
    photos = photos_of(shared, animal, 8)

    def detect(_, images):
        boxes = [{"horse": Box("horse", 0.9, 0, 0, 1, 1)} if image.picture.path in photos else {} for image in images]
        scores, counts = [dict.fromkeys(own, 0.9) for own in boxes], [Counter(list(own)) for own in boxes]
        return SimpleNamespace(classes=CLASSES, scores=scores, counts=counts, boxes=boxes)

    monkeypatch.setattr("multimon_core.captions.contents.detect_objects", detect)
    rows = [{"image": photo, "caption": caption} for photo in photos]
    rows += [{"image": str(captioned / f"{number}.png"), "caption": "A street."} for number in range(100)]
    # Vectors that tell nothing, as where the encoder does not make out the animal in the whole image.
    np.save(tmp_path / "vectors.npy", np.random.default_rng(0).normal(size=(len(rows), 512)))
    flags = "--embeddings", tmp_path / "vectors.npy", "--encoder", CLIP, "--vlm", "none"
    found = cli("captions", "audit", write_lines(tmp_path / "c.jsonl", rows), *flags)["findings"]
    assert [finding["name"] for finding in found] == findings
