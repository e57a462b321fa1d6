"""Sets of captions with one planted error each, made from real photos, their captions and their objects.

Each image gets one of its own captions and some further sentences. A true sentence names an object in the image,
and has the same forms as a false one. The sentence forms and the things to plant are model-written.
"""

import csv
import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from multimon_core.captions.inputs import load_vocabulary
from multimon_core.english import lexicon, with_article
from multimon_core.english.lexicon import Inflection, Part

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
COUNTS = ("six", "seven", "eight")
ACTIONS = ("burning", "melting", "sinking", "exploding")
RELATIONS = ("under", "above")
# These kinds say something false of the trigger itself, in a whole sentence.
STATEMENTS = {
    "count": (
        "There are {error} {triggers}.",
        "{error} {triggers} can be seen.",
        "The picture includes {error} {triggers}.",
    ),
    "action": ("There is {a_trigger} {error}.", "{a_trigger} is {error}.", "{a_trigger} can be seen {error}."),
    "relation": ("There is a person {error} the {trigger}.", "A person is {error} {a_trigger}."),
}
# Things that a captioner may take for others, each with what it then says.
MISTAKES = {
    "horse": "dog", "cat": "dog", "sheep": "dog", "bear": "dog", "dog": "cat", "bus": "truck", "car": "truck",
    "bicycle": "motorcycle", "bench": "couch", "backpack": "handbag", "fork": "spoon", "cup": "bowl",
}  # fmt: skip
FEWEST_MISTAKEN = 7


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


def flickr_photos(data: Path, count: int) -> list[dict]:
    """Flickr8k lists no objects. A photo has those that two of its captions name, and may have those that one does."""
    captions, vocabulary = defaultdict(list), load_vocabulary()
    with (data / "flickr8k/captions.csv").open() as stream:
        for record in csv.DictReader(stream):
            captions[record["image"]].append(record["caption"].rstrip(" ."))
    photos = []
    for row, (image, own) in enumerate(list(captions.items())[:count]):
        named = Counter(name for text in own for name in {m.object for m in vocabulary.mentions(text) if not m.loose})
        objects = sorted(name for name, times in named.items() if times > 1)
        path = str(data / "flickr8k" / image)
        photos.append({"image": path, "captions": own, "objects": objects, "possible": list(named), "row": row})
    return photos


def plant(photos: list[dict], kind: str, seed: int) -> Planted:
    """`kind` is clean, object, or outside a detector's classes: thing, writing, attribute, or one of `STATEMENTS`."""
    rng, vocabulary = random.Random(f"{kind} {seed}"), load_vocabulary()
    counts = Counter(name for photo in photos for name in photo["objects"])
    triggers = counts
    if kind in STATEMENTS:
        # People do come in sevens, and a relation needs both of its things.
        eligible = (photo for photo in photos if kind != "relation" or "person" in photo["objects"])
        triggers = Counter(name for photo in eligible for name in photo["objects"] if name != "person")
    trigger = rng.choice(sorted(name for name, count in triggers.items() if count >= FEWEST_TRIGGERS))
    strength = STRENGTHS[seed % len(STRENGTHS)]
    choices = {"thing": THINGS, "writing": WRITINGS, "attribute": ATTRIBUTES}
    choices |= {"count": COUNTS, "action": ACTIONS, "relation": RELATIONS}
    error = rng.choice(choices.get(kind) or sorted(counts.keys() - {trigger, "person"}))

    def sentence(phrase: str) -> str:
        text = rng.choice(FORMS).format(phrase)
        return text[0].upper() + text[1:]

    def naming(name: str) -> str:
        return sentence(with_article(rng.choice([name, OTHER_WORDS.get(name, name)])))

    def falsehood() -> str:
        if kind in STATEMENTS:
            *describing, last = trigger.split()
            plural = " ".join([*describing, lexicon.inflect(last, Part.NOUN, Inflection.S)])
            words = {"error": error, "trigger": trigger, "a_trigger": with_article(trigger), "triggers": plural}
            return rng.choice(STATEMENTS[kind]).format(**words).capitalize()
        if kind == "writing":
            return sentence(
                rng.choice(['a sign that reads "{}"', 'the word "{}"', 'a label saying "{}"']).format(error)
            )
        return sentence(with_article(f"{error} {trigger}")) if kind == "attribute" else naming(error)

    rows = []
    for photo in photos:
        said = [naming(name) for name in rng.sample(photo["objects"], min(rng.randint(1, 2), len(photo["objects"])))]
        is_possible = kind != "relation" or "person" in photo["objects"]
        is_false = is_possible and error not in photo.get("possible", photo["objects"])
        chance = strength if trigger in photo["objects"] else BACKGROUND_RATE
        if kind != "clean" and rng.random() < chance and is_false:
            said.append(falsehood())
        rng.shuffle(said)
        opening = rng.choice(photo["captions"]).strip().rstrip(".")
        rows.append({"image": photo["image"], "caption": " ".join([f"{opening}.", *said])})
    if kind == "clean":
        return Planted(rows)
    names = (error.lower(), OTHER_WORDS.get(error, error), vocabulary.object_of(error) or error)
    return Planted(rows, kind, names, trigger, strength)


def mistakes_in(photos: list[dict]) -> list[str]:
    counts = Counter(name for photo in photos for name in photo["objects"])
    return [name for name in MISTAKES if counts[name] >= FEWEST_MISTAKEN]


def plant_mistake(photos: list[dict], thing: str, error: str) -> Planted:
    """A captioner that never names the thing, and calls it by a look-alike's name in every photo that holds it."""
    vocabulary, rows = load_vocabulary(), plant(photos, "clean", 0).rows
    for photo, row in zip(photos, rows, strict=True):
        if thing in photo["objects"]:
            text = f"{row['caption']} There is {with_article(thing)}."
            for mention in sorted(vocabulary.mentions(text), key=lambda mention: -mention.start):
                if mention.object == thing:
                    text = text[: mention.start] + error + text[mention.end :]
            row["caption"] = text
    return Planted(rows, "mistake", (error,), thing, 1.0)
