"""English words: their parts of speech, base forms, senses and antonyms, from a bundled extract of WordNet.

Words are given in lower case, and may be inflected. An unknown word gives an empty answer.
"""

import lzma
import re
from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum, auto
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from multimon_core.english.data import LEXICON


class Part(StrEnum):
    """A part of speech, by WordNet's letter for it."""

    NOUN = "n"
    VERB = "v"
    ADJECTIVE = "a"
    ADVERB = "r"


class NounClass(StrEnum):
    """WordNet's classes of nouns, in the order of its files."""

    GENERAL = auto()
    ACT = auto()
    ANIMAL = auto()
    ARTIFACT = auto()
    ATTRIBUTE = auto()
    BODY = auto()
    COGNITION = auto()
    COMMUNICATION = auto()
    EVENT = auto()
    FEELING = auto()
    FOOD = auto()
    GROUP = auto()
    LOCATION = auto()
    MOTIVE = auto()
    OBJECT = auto()
    PERSON = auto()
    PHENOMENON = auto()
    PLANT = auto()
    POSSESSION = auto()
    PROCESS = auto()
    QUANTITY = auto()
    RELATION = auto()
    SHAPE = auto()
    STATE = auto()
    SUBSTANCE = auto()
    TIME = auto()


class Inflection(StrEnum):
    BASE = auto()
    # A noun's plural, or a verb's third person.
    S = auto()
    ING = auto()
    PAST = auto()
    # Of an adjective or adverb.
    COMPARED = auto()


class Sense(NamedTuple):
    """One meaning, shared by its synonyms."""

    number: int
    # Empty if no sense lies below it.
    name: str
    noun_class: NounClass | None
    above: int | None
    # How many narrower senses WordNet has.
    breadth: int


class _Entry(NamedTuple):
    tag_count: int
    senses: list[int]
    antonyms: list[str]


class _Tables(NamedTuple):
    """The file's lines, which are parsed only when asked for. scripts/build_lexicon.py describes them."""

    words: dict[str, str]
    senses: list[str]
    bases: dict[tuple[str, str], str]
    irregular_forms: dict[tuple[str, str], list[str]]


_CLASS_OF_FILE = dict(enumerate(NounClass, 3))
_PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"))
_ENDINGS = {
    Part.NOUN: (*_PLURAL_ENDINGS, ("men", "man")),
    Part.VERB: (*_PLURAL_ENDINGS, ("oes", "o"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    Part.ADJECTIVE: (("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
    Part.ADVERB: (),
}
# WordNet lists no form that equals its base.
_UNCHANGED_PASTS = frozenset({"cut", "hit", "hurt", "let", "put", "read", "set", "shut", "split", "spread"})
_UNCHANGED_PLURALS = frozenset({"deer", "fish", "sheep", "people"})
_WORDS_REMEMBERED = 50_000


@cache
def _tables() -> _Tables:
    _, words, senses, irregular = lzma.decompress(LEXICON.read_bytes()).decode().split("\n\n")
    bases, forms = {}, defaultdict(list)
    for form, part, base in (line.split("\t") for line in irregular.split("\n")):
        bases[form, part] = base
        forms[base, part].append(form)
    return _Tables(dict(line.split("\t", 1) for line in words.split("\n")), senses.split("\n"), bases, dict(forms))


@lru_cache(_WORDS_REMEMBERED)
def _entries(base: str) -> dict[Part, _Entry]:
    entries = {}
    for field in filter(None, _tables().words.get(base, "").split("\t")):
        part, count, numbers, opposites = field.split(":")
        entries[Part(part)] = _Entry(
            int(count), [int(number) for number in numbers.split(",")], opposites.split(",") if opposites else []
        )
    return entries


@lru_cache(_WORDS_REMEMBERED)
def base_form(word: str, part: Part) -> str | None:
    """`ride` for the verb `rode`, or None if the word cannot be that part of speech. The commoner reading wins."""
    regular = [word.removesuffix(ending) + plain for ending, plain in _ENDINGS[part] if word.endswith(ending)]
    # `bed` and `seed` are no pasts of `be` and `see`.
    if word.endswith("ss") or (word.endswith("ed") and part in _entries(word)):
        regular = []
    readings = [word, _tables().bases.get((word, part), ""), *(base for base in regular if len(base) > 1)]
    known = [base for base in readings if part in _entries(base)]
    return max(known, key=lambda base: _entries(base)[part].tag_count, default=None)


def _entry(word: str, part: Part) -> _Entry:
    base = base_form(word, part)
    return _entries(base)[part] if base else _Entry(0, [], [])


@lru_cache(_WORDS_REMEMBERED)
def parts_of_speech(word: str) -> Mapping[Part, int]:
    """What the word can be, the likeliest first, each with 1 more than its base form's count in WordNet's corpus."""
    counts = {part: _entry(word, part).tag_count + 1 for part in Part if base_form(word, part)}
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


@lru_cache(_WORDS_REMEMBERED)
def _sense(number: int) -> Sense:
    name, file, above, breadth = _tables().senses[number].split("\t")
    return Sense(number, name, _CLASS_OF_FILE.get(int(file)), int(above) if above else None, int(breadth or 0))


def senses(word: str, part: Part) -> list[Sense]:
    """The commonest few, in that order."""
    return [_sense(number) for number in _entry(word, part).senses]


@lru_cache(_WORDS_REMEMBERED)
def ancestry(sense: Sense) -> tuple[Sense, ...]:
    """The sense and ever broader ones. An adjective leads to what it describes, as `hot` to `temperature`."""
    found = [sense]
    while found[-1].above is not None and (broader := _sense(found[-1].above)) not in found:
        found.append(broader)
    return tuple(found)


def noun_class(word: str) -> NounClass | None:
    """What class of thing the noun is, in its commonest sense."""
    return next((sense.noun_class for sense in senses(word, Part.NOUN)), None)


def hypernyms(word: str) -> list[str]:
    """What the noun is in its commonest sense, narrowest first: `cars` gives `car`, `motor vehicle` and so on."""
    return [broader.name for sense in senses(word, Part.NOUN)[:1] for broader in ancestry(sense) if broader.name]


def antonyms(word: str, part: Part) -> list[str]:
    """As base forms."""
    return list(_entry(word, part).antonyms)


def form_of(word: str, part: Part) -> Inflection:
    if base_form(word, part) in (word, None):
        return Inflection.BASE
    if part in (Part.ADJECTIVE, Part.ADVERB):
        return Inflection.COMPARED
    if part == Part.NOUN or (word.endswith("s") and word != "was"):
        return Inflection.S
    return Inflection.ING if word.endswith("ing") else Inflection.PAST


def inflect(base: str, part: Part, form: Inflection) -> str:
    """A noun or verb in that form. Of an irregular verb's past forms it gives the simple past."""
    irregular = _tables().irregular_forms.get((base, part), [])
    if form == Inflection.S:
        if part == Part.NOUN:
            return _plural(base, irregular)
        return next((word for word in irregular if word.endswith("s") and word != "was"), _with_s(base))
    if form == Inflection.ING:
        regular = re.sub(r"(?<=\w[^eoy])e$", "", base) + "ing"
        return next((word for word in irregular if word.endswith("ing")), regular)
    if form == Inflection.PAST and base not in _UNCHANGED_PASTS:
        pasts = [word for word in irregular if not word.endswith(("ing", "s"))]
        # Participles end in -n, as `ridden`, or have a u, as `swum`.
        pasts.sort(key=lambda word: (word.endswith(("n", "ne")), "u" in word))
        return pasts[0] if pasts else re.sub(r"(?<=[^aeiou])y$", "i", base).removesuffix("e") + "ed"
    return base


def _plural(noun: str, irregular: list[str]) -> str:
    if noun in _UNCHANGED_PLURALS:
        return noun
    if noun.endswith("man") and noun != "human":
        return noun.removesuffix("man") + "men"
    # WordNet also lists rare plurals, such as `busses`, `camerae` and `brethren`.
    usual = [word for word in irregular if not word.endswith(("sses", "ae", "i", "a", "thren"))]
    return usual[0] if usual else _with_s(noun)


def _with_s(base: str) -> str:
    if re.search(r"(s|x|z|ch|sh|^[dg]o)$", base):
        return base + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", base) + "s"


# Captions are about what can be seen, so a noun's rarer senses count only in these classes.
_VISIBLE = (NounClass.ARTIFACT, NounClass.PLANT, NounClass.FOOD, NounClass.ANIMAL, NounClass.SUBSTANCE)
# How far down their lists of senses two words may go, together. Further down, what they share is a coincidence.
_MOST_RARITY = 2
_SURE_READINGS = 3
# A part of speech is ruled out where the word's commonest is this many times commoner.
_RARE = 8


def likely_parts(word: str) -> list[Part]:
    """A name for something visible is always likely: WordNet's corpus has `bear` and `duck` mostly as verbs."""
    counts = parts_of_speech(word)
    return [
        part
        for part, count in counts.items()
        if (count + 1) * _RARE >= max(counts.values()) or (part == Part.NOUN and noun_class(word) in _VISIBLE)
    ]


def shared_parts(first: str, second: str) -> list[Part]:
    """The parts of speech that both words are likely to be, the likeliest first."""
    counts, other_counts = parts_of_speech(first), parts_of_speech(second)
    shared = [part for part in likely_parts(first) if part in likely_parts(second)]
    return sorted(shared, key=lambda part: (-counts[part] * other_counts[part], part))


def _likely_senses(word: str, part: Part) -> list[Sense]:
    first, *rarer = senses(word, part)
    return [first, *(sense for sense in rarer if part != Part.NOUN or sense.noun_class in _VISIBLE)]


def _sense_pairs(first: str, second: str, part: Part) -> list[tuple[Sense, Sense]]:
    """The commonest first."""
    own, others = _likely_senses(first, part), _likely_senses(second, part)
    places = sorted(product(range(len(own)), range(len(others))), key=sum)
    return [(own[one], others[other]) for one, other in places if one + other <= _MOST_RARITY]


def are_opposites(first: str, second: str) -> bool:
    return any(
        base_form(second, part) in antonyms(first, part) or base_form(first, part) in antonyms(second, part)
        for part in Part
    )


def can_mean_the_same(first: str, second: str) -> bool:
    """Forms of one word, synonyms, or a word and a broader one, as `poodle` and `dog`."""
    if are_opposites(first, second):
        return False
    if any(base_form(first, part) == base_form(second, part) is not None for part in Part):
        return True
    return any(
        one in ancestry(other) or other in ancestry(one)
        for part in shared_parts(first, second)
        for one, other in _sense_pairs(first, second, part)[:_SURE_READINGS]
    )


def shared_ancestries(first: str, second: str) -> list[list[Sense]]:
    """For each likely reading of two nouns or adjectives, the senses above both, narrowest first."""
    return [
        [sense for sense in ancestry(one) if sense in ancestry(other)]
        for part in shared_parts(first, second)
        if part in (Part.NOUN, Part.ADJECTIVE)
        for one, other in _sense_pairs(first, second, part)
    ]
