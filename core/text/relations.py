"""How two words are related in WordNet: as synonyms, as opposites, or as two sorts of one thing."""

from itertools import product

from multimon_core.text.lexicon import (
    NounClass,
    Part,
    Sense,
    ancestry,
    antonyms,
    base_form,
    noun_class,
    parts_of_speech,
    senses,
)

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
