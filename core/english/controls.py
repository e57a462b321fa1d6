"""Control pairs: captions with a main thing swapped for an unrelated one, which no sound encoder should miss."""

import random
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.grammar import Thing, is_animate, main_things
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.people import marks_a_person
from multimon_core.text.edits import replace_span
from multimon_core.text.words import content_words, words


class _Stock(NamedTuple):
    """Things of one class to swap in. The lists are model-written."""

    nouns: tuple[str, ...]
    # They are no stand-in for a thing that is a kind of one of these.
    related: tuple[str, ...]
    moves: bool


_STOCKS = (
    _Stock(("giraffe", "elephant", "penguin", "zebra", "camel", "turtle"), ("animal",), moves=True),
    _Stock(("tractor", "helicopter", "submarine", "bulldozer", "sailboat"), ("conveyance", "vehicle"), moves=True),
    _Stock(("clown", "astronaut", "pirate", "ballerina", "wizard"), ("person", "people"), moves=True),
    _Stock(("robot",), ("machine", "mechanism", "vehicle"), moves=True),
    _Stock(("pizza", "banana", "sandwich", "pineapple", "cupcake"), ("food", "fruit", "vegetable"), moves=False),
    _Stock(("sofa", "piano", "teapot", "bathtub", "umbrella"), ("furnishing", "vessel", "device"), moves=False),
)
# For a noun that has no article, as in "stuck in traffic".
_UNCOUNTED = ("spaghetti", "lava", "furniture", "confetti", "seaweed", "luggage")


def control_for(text: str, rng: random.Random) -> str | None:
    """The text with its main thing swapped for one of another class. None if no swap leaves people unmarked."""
    return next((swapped for swapped in _swaps(text, rng) if not marks_a_person(text, swapped)), None)


def unrelated_swaps(text: str, count: int) -> list[str]:
    """The text with its main thing swapped for each of several unrelated ones. Always the same for one text.

    They are only for an encoder to read. What is stored or shown comes from `control_for`.
    """
    return _swaps(text, random.Random(text.encode(errors="replace")))[:count]


def _swaps(text: str, rng: random.Random) -> list[str]:
    thing = next(iter(main_things(text)), None) or _longest_word(text)
    if thing is None:
        return []
    present = {word.text for word in words(text)}
    nouns = [noun for noun in _stand_ins(thing, rng) if noun not in present]
    if thing.plural:
        nouns = [lexicon.inflect(noun, Part.NOUN, Inflection.S) for noun in nouns]
    if thing.start and not text.isupper():
        # A name's capital must not pass to the thing that replaces it.
        text = f"{text[: thing.start]}{text[thing.start].lower()[0]}{text[thing.start + 1 :]}"
    return [replace_span(text, thing.start, thing.end, noun) for noun in nouns]


def _stand_ins(thing: Thing, rng: random.Random) -> list[str]:
    """One of each unrelated class, and then a second of each, and so on. For a subject, those that move come first."""
    is_a = {thing.noun, lexicon.noun_class(thing.noun), *lexicon.hypernyms(thing.noun)}
    if thing.bare and not thing.plural and not is_animate(thing.noun):
        return rng.sample(_UNCOUNTED, len(_UNCOUNTED))
    stocks = [stock for stock in _STOCKS if is_a.isdisjoint(stock.related)]
    rng.shuffle(stocks)
    if thing.acts:
        stocks.sort(key=lambda stock: not stock.moves)
    shuffled = [rng.sample(stock.nouns, len(stock.nouns)) for stock in stocks]
    return [nouns[turn] for turn in range(max(map(len, shuffled))) for nouns in shuffled if turn < len(nouns)]


def _longest_word(text: str) -> Thing | None:
    """What stands for the main thing of a text without a noun."""
    word = max(content_words(text), key=lambda word: len(word.text), default=None)
    return Thing(word.start, word.end, word.text, plural=False, bare=False, acts=False) if word else None
