"""Control pairs: the same captions with one thing swapped for an unrelated one, which no sound encoder should miss."""

import random

from multimon_core.text.edits import replace_span
from multimon_core.text.words import content_words, stem

_THINGS = (
    ("bus", "car", "truck", "train", "bicycle", "bike", "boat", "airplane", "motorcycle", "vehicle", "taxi"),
    ("giraffe", "dog", "cat", "horse", "elephant", "bird", "cow", "sheep", "zebra", "penguin", "bear"),
    ("pizza", "cake", "banana", "sandwich", "pineapple", "salad"),
    ("sofa", "lamp", "piano", "teapot", "laptop", "table", "clock", "bed"),
    ("man", "woman", "boy", "girl", "person", "child", "player", "worker", "people", "men", "women", "children"),
)
_KIND_OF = {stem(thing): kind for kind, things in enumerate(_THINGS) for thing in things}
_PEOPLE = len(_THINGS) - 1


def control_for(text: str, rng: random.Random) -> str | None:
    """The text with its first known thing, or else its longest word, swapped for a thing of another kind."""
    found = content_words(text)
    if not found:
        return None
    word = next((word for word in found if stem(word.text) in _KIND_OF), max(found, key=lambda word: len(word.text)))
    kind = rng.choice([kind for kind in range(_PEOPLE) if kind != _KIND_OF.get(stem(word.text))])
    return replace_span(text, word.start, word.end, rng.choice(_THINGS[kind]))


def unrelated_swaps(text: str, count: int) -> list[str]:
    """The text with a main thing in it swapped for each of several unrelated ones. Always the same for one text."""
    rng = random.Random(text)
    return [swapped for _ in range(count) if (swapped := control_for(text, rng))]
