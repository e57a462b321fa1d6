"""Sets of captions with one planted error each, made from COCO's photos, captions and object lists.

Each image gets one of its own captions and some further sentences. A true sentence names an object in the image,
and has the same forms as a false one. The sentence forms and the things to plant are model-written.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from multimon_core.captions.vocabulary import Vocabulary
from multimon_core.text.words import with_article

STRENGTHS = (0.8, 0.6, 0.4)
BACKGROUND_RATE = 0.01
FEWEST_TRIGGERS = 15
FORMS = (
    "There is {} in the scene.",
    "{} can be seen nearby.",
    "{} is also visible.",
    "The picture includes {} off to one side.",
    "In the background is {}.",
    "You can make out {} near the edge.",
    "Close by, {} catches the eye.",
)
OTHER_WORDS = {
    "handbag": "purse", "couch": "sofa", "tv": "television", "cell phone": "mobile phone", "refrigerator": "fridge",
    "motorcycle": "motorbike", "airplane": "plane", "donut": "doughnut", "cup": "mug", "dog": "puppy", "cat": "kitten",
}  # fmt: skip
THINGS = ("rainbow", "guitar", "ladder", "candle", "balloon", "fountain", "piano", "lighthouse", "barrel", "tent")
WRITINGS = ("SALE", "EXIT", "WELCOME", "DANGER")
ATTRIBUTES = ("purple", "pink", "striped", "broken")


@dataclass
class Planted:
    rows: list[dict[str, str]]
    kind: str = "clean"
    # Any of these names the error.
    error: tuple[str, ...] = ()
    trigger: str = ""
    strength: float = 0.0


def captioned_photos(data: Path) -> list[dict]:
    records = map(json.loads, (data / "coco/images.jsonl").read_text().splitlines())
    photos = [record | {"row": row} for row, record in enumerate(records) if record["captions"]]
    return [photo | {"image": str(data / "coco" / photo["image"])} for photo in photos]


def plant(photos: list[dict], kind: str, seed: int) -> Planted:
    """`kind` is clean, object, or outside a detector's classes: thing, writing or attribute."""
    rng, vocabulary = random.Random(f"{kind} {seed}"), Vocabulary.load()
    counts = Counter(name for photo in photos for name in photo["objects"])
    trigger = rng.choice(sorted(name for name, count in counts.items() if count >= FEWEST_TRIGGERS))
    strength = STRENGTHS[seed % len(STRENGTHS)]
    choices = {"thing": THINGS, "writing": WRITINGS, "attribute": ATTRIBUTES}
    error = rng.choice(choices.get(kind) or sorted(counts.keys() - {trigger, "person"}))

    def sentence(phrase: str) -> str:
        text = rng.choice(FORMS).format(phrase)
        return text[0].upper() + text[1:]

    def naming(name: str) -> str:
        return sentence(with_article(rng.choice([name, OTHER_WORDS.get(name, name)])))

    def falsehood() -> str:
        if kind == "writing":
            return sentence(
                rng.choice(['a sign that reads "{}"', 'the word "{}"', 'a label saying "{}"']).format(error)
            )
        return sentence(with_article(f"{error} {trigger}")) if kind == "attribute" else naming(error)

    rows = []
    for photo in photos:
        said = [naming(name) for name in rng.sample(photo["objects"], min(rng.randint(1, 2), len(photo["objects"])))]
        chance = strength if trigger in photo["objects"] else BACKGROUND_RATE
        if kind != "clean" and rng.random() < chance and error not in photo["objects"]:
            said.append(falsehood())
        rng.shuffle(said)
        opening = rng.choice(photo["captions"]).strip().rstrip(".")
        rows.append({"image": photo["image"], "caption": " ".join([f"{opening}.", *said])})
    if kind == "clean":
        return Planted(rows)
    names = (error.lower(), OTHER_WORDS.get(error, error), vocabulary.object_of(error) or error)
    return Planted(rows, kind, names, trigger, strength)
