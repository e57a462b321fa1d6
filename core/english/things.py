"""The things that a caption is about, and the caption with another thing in the place of one.

A control has its main thing swapped for an unrelated one, which no sound encoder should miss.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.grammar import Phrase, Relation, class_of, is_animate, is_concrete, parse, word_at
from multimon_core.english.kinds import kind_of
from multimon_core.english.lexicon import Inflection, NounClass, Part
from multimon_core.english.people import marks_a_person
from multimon_core.english.tagging import NOUNS, Tag, tag
from multimon_core.english.wording import replace_span
from multimon_core.text.edits import Edit
from multimon_core.text.words import content_words, spelling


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
_OBJECTS = (NounClass.ANIMAL, NounClass.PLANT, NounClass.FOOD, NounClass.ARTIFACT)
# Made things that a caption's main thing is in or on, and which would add little to its picture.
_PLACES = frozenset({"way", "opening", "area", "facility", "surface", "obstruction"})
# No photo could tell a "person" from a "man".
_BROAD = frozenset({"person", "people", "child", "kid", "player", "animal"})


class Thing(NamedTuple):
    """A noun or a compound, with its characters' range in the text."""

    start: int
    end: int
    noun: str
    plural: bool
    # Within the text and without an article or the like, as in "stuck in traffic".
    bare: bool
    # Whether it is the subject of a verb.
    acts: bool

    def replaced(self, text: str, noun: str) -> str:
        """Its text with that noun in its place, in the same number."""
        new = lexicon.inflect(noun, Part.NOUN, Inflection.S) if self.plural else noun
        return replace_span(text, self.start, self.end, new)


def main_things(text: str) -> list[Thing]:
    """What the text is about. Things that can be seen come first, and the subject first among them."""
    sentence = parse(text)
    tokens = sentence.tokens
    subjects = {link.positions[0] for link in sentence.links if link.relation == Relation.SUBJECT}

    def rank(phrase: Phrase) -> tuple[bool, bool]:
        head = tokens[phrase.head]
        # "A photo of a dog" and "a group of dogs" are about dogs.
        holds_another = word_at(tokens, phrase.head + 1) == "of" and not is_animate(head.base)
        counts = is_concrete(head.base) or phrase.head in subjects
        return holds_another or not counts, holds_another

    return [
        Thing(
            start=tokens[phrase.compound].start,
            end=tokens[phrase.head].end,
            noun=tokens[phrase.head].base,
            plural=tokens[phrase.head].tag == Tag.PLURAL,
            bare=phrase.first > 0 and tokens[phrase.first].tag not in (Tag.DETERMINER, Tag.NUMBER),
            acts=phrase.head in subjects,
        )
        for phrase in sorted(sentence.phrases, key=rank)
    ]


def things_named(texts: Sequence[str]) -> list[str]:
    """The noun of each text's every thing."""
    return [thing.noun for text in texts for thing in main_things(text)]


def nouns_in(text: str) -> list[str]:
    """In lower case, and in the form that the text has them in."""
    return [token.text for token in tag(text) if token.tag in NOUNS]


def can_name_a_class(noun: str) -> bool:
    """Whether photos could be sorted by it."""
    return is_concrete(noun) and noun not in _BROAD


def is_an_object(noun: str) -> bool:
    """Whether it plainly names an animal, a plant, a food or a made thing. A "well" or an "exit" mostly does not."""
    is_mostly_a_noun = next(iter(lexicon.parts_of_speech(noun)), None) == Part.NOUN
    return is_mostly_a_noun and class_of(noun) in _OBJECTS and _PLACES.isdisjoint([noun, *lexicon.hypernyms(noun)])


def can_stand_in(noun: str, other: str) -> bool:
    """Whether they are different things of one sort, as a bus and a truck are."""
    return class_of(noun) == class_of(other) and kind_of(Edit(noun, other)) is not None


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
    present = set(spelling(text))
    nouns = [noun for noun in _stand_ins(thing, rng) if noun not in present]
    if thing.start and not text.isupper():
        # A name's capital must not pass to the thing that replaces it.
        text = f"{text[: thing.start]}{text[thing.start].lower()[0]}{text[thing.start + 1 :]}"
    return [thing.replaced(text, noun) for noun in nouns]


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
