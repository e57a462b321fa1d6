"""The shallow grammar of a caption: its noun phrases, its clauses, and which words belong together."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.lexicon import NounClass, Part
from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, Token, tag

_BEFORE_A_NOUN = frozenset({Tag.DETERMINER, Tag.NUMBER, Tag.ADJECTIVE})
_MODIFIERS = NOUNS | {Tag.NUMBER, Tag.ADJECTIVE}
_CONCRETE = frozenset(map(NounClass, ("person", "animal", "artifact", "food", "plant", "object", "substance", "body")))
_BROADEST = {
    **dict.fromkeys(("person", "people", "adult"), NounClass.PERSON),
    **{"animal": NounClass.ANIMAL, "food": NounClass.FOOD, "plant": NounClass.PLANT},
}
_LONGEST_COMPOUND = 3
_SHORTEST_STATEMENT = 4
_REASON_WORDS = frozenset({"because", "since", "as", "due", "so"})
_BACK_REFERENCES = frozenset("it its it's they them their he him his she her that this other another".split())  # noqa: SIM905


class Phrase(NamedTuple):
    """A noun phrase, by the positions of its words: "a (first) red traffic (compound) light (head)"."""

    first: int
    compound: int
    head: int


class Relation(StrEnum):
    MODIFIER = auto()
    NEIGHBOURING_MODIFIER = auto()
    SUBJECT = auto()
    OBJECT = auto()
    PREPOSITION = auto()
    # A preposition without an object, as in "slows down".
    PARTICLE = auto()
    MANNER = auto()
    NEXT_VERB = auto()


class Link(NamedTuple):
    """Words that belong together, by their positions."""

    relation: Relation
    positions: tuple[int, ...]


class Sentence(NamedTuple):
    text: str
    tokens: tuple[Token, ...]
    phrases: tuple[Phrase, ...]
    clauses: tuple[range, ...]
    links: tuple[Link, ...]

    def span(self, first: int, last: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[last].end]


@lru_cache(maxsize=32_768)
def parse(text: str) -> Sentence:
    tokens = tag(text)
    phrases, clauses = tuple(_noun_phrases(tokens)), _clauses(tokens)
    links = [link for phrase in phrases for link in _links_in_phrase(tokens, phrase)]
    return Sentence(text, tokens, phrases, clauses, (*links, *_links_between(tokens, phrases, clauses)))


@lru_cache(maxsize=16_384)
def statements(text: str) -> tuple[str, ...]:
    """The parts of "this happens because that is so" that can stand alone."""
    sentence = parse(text)
    tokens = sentence.tokens
    starts = [clause.start for clause in sentence.clauses[1:] if _opens_statement(tokens[clause.start])]
    found = []
    for start, stop in zip([0, *starts], [*starts, len(tokens)], strict=True) if starts else ():
        first = start + 1 if tokens[start].text in _REASON_WORDS else start
        own = tokens[first:stop]
        has_subject = any(phrase.first == first for phrase in sentence.phrases) or word_at(tokens, first) == "there"
        refers_back = start > 0 and any(token.text in _BACK_REFERENCES for token in own)
        is_whole = any(token.tag in FINITE for token in own) and own[-1].tag not in (Tag.CONJUNCTION, Tag.AUXILIARY)
        if len(own) >= _SHORTEST_STATEMENT and has_subject and is_whole and not refers_back:
            statement = sentence.span(first, stop - 1)
            found.append(f"{statement[0].upper()}{statement[1:]}.")
    return tuple(found)


def is_torn(text: str, start: int, end: int) -> bool:
    """Whether these characters make no phrase alone: "a man in a [hat sits]", "a [man dressed] in red"."""
    sentence = parse(text)
    inside = [at for at, token in enumerate(sentence.tokens) if start <= token.start < end]
    tags = [sentence.tokens[at].tag for at in inside]
    following = word_at(sentence.tokens, inside[-1] + 1) if inside else ""
    if (following == "of" and Tag.PREPOSITION in tags) or (following and tags[-1] == Tag.VERB_ED):
        return True
    if not tags or tags[0] not in NOUNS or VERBS.isdisjoint(tags[1:]):
        return False
    clause = next((one for one in sentence.clauses if inside[0] in one), range(0))
    return any(phrase.head in clause and phrase.head < inside[0] for phrase in sentence.phrases)


def is_animate(noun: str) -> bool:
    return class_of(noun) in (NounClass.PERSON, NounClass.ANIMAL)


def is_concrete(noun: str) -> bool:
    """Whether it can be seen. A word that the lexicon lacks is taken to be the name of something that can."""
    classes = {class_of(noun), *(sense.noun_class for sense in lexicon.senses(noun, Part.NOUN))}
    return not classes.isdisjoint(_CONCRETE) or not lexicon.parts_of_speech(noun)


def class_of(noun: str) -> NounClass | None:
    """WordNet files its broadest nouns apart from the classes that they head."""
    return _BROADEST.get(noun) or lexicon.noun_class(noun)


def word_at(tokens: Sequence[Token], position: int) -> str:
    return tokens[position].text if 0 <= position < len(tokens) else ""


def _opens_statement(token: Token) -> bool:
    return token.text in _REASON_WORDS or token.tag in (Tag.DETERMINER, Tag.PRONOUN)


def _noun_phrases(tokens: Sequence[Token]) -> Iterator[Phrase]:
    position = len(tokens) - 1
    found = []
    while position >= 0:
        if tokens[position].tag in NOUNS:
            compound = position
            earliest = max(position - _LONGEST_COMPOUND + 1, 0)
            while compound > earliest and not tokens[compound].after_break and tokens[compound - 1].tag == Tag.NOUN:
                compound -= 1
            if compound and _is_half_of_a_name(tokens[compound - 1], tokens[compound]):
                compound -= 1
            first = compound
            while first and tokens[first].tag != Tag.DETERMINER and _modifies(tokens, first - 1):
                first -= 1
            found.append(Phrase(first, compound, position))
            position = first
        position -= 1
    return reversed(found)


def _is_half_of_a_name(word: Token, noun: Token) -> bool:
    """As in "hot dog", "swimming pool" and "sports car"."""
    if noun.after_break or word.tag not in (Tag.ADJECTIVE, Tag.PLURAL):
        return False
    is_listed = bool(lexicon.parts_of_speech(f"{word.text} {noun.base}")) and class_of(noun.base) != NounClass.PERSON
    return is_listed or word.tag == Tag.PLURAL


def _modifies(tokens: Sequence[Token], position: int) -> bool:
    """Whether a word belongs to the noun phrase that follows it."""
    own, following = tokens[position], tokens[position + 1]
    if own.tag == Tag.CONJUNCTION:
        return position > 0 and tokens[position - 1].tag == following.tag == Tag.ADJECTIVE
    if own.tag == Tag.ADVERB:
        return position > 0 and tokens[position - 1].tag == Tag.DETERMINER
    return own.tag in _BEFORE_A_NOUN and (not following.after_break or following.tag == Tag.ADJECTIVE)


def _clauses(tokens: Sequence[Token]) -> tuple[range, ...]:
    """A reason, a purpose, a relative clause and a further sentence each start one."""
    starts, has_verb = [0], False
    for position, token in enumerate(tokens):
        purpose = token.tag == Tag.TO and any(later.tag in FINITE for later in tokens[position + 1 : position + 3])
        sentence = has_verb and token.after_break and token.tag in (Tag.DETERMINER, Tag.PRONOUN)
        if position and (token.tag == Tag.SUBORDINATOR or token.text == "due" or purpose or sentence):
            starts.append(position)
            has_verb = False
        has_verb = has_verb or token.tag in FINITE
    return tuple(range(start, stop) for start, stop in zip(starts, [*starts[1:], len(tokens)], strict=True))


def _links_in_phrase(tokens: Sequence[Token], phrase: Phrase) -> Iterator[Link]:
    modifiers = [at for at in range(phrase.first, phrase.head) if tokens[at].tag in _MODIFIERS]
    yield from (Link(Relation.MODIFIER, (modifier, phrase.head)) for modifier in modifiers)
    for earlier, later in pairwise(modifiers):
        yield Link(Relation.NEIGHBOURING_MODIFIER, tuple(range(earlier, later + 1)))


def _links_between(tokens: Sequence[Token], phrases: Sequence[Phrase], clauses: Sequence[range]) -> Iterator[Link]:
    """One pass from left to right, which remembers the subject, the verb, and what a preposition would hang on."""
    phrase_at = {position: phrase for phrase in phrases for position in range(phrase.first, phrase.head + 1)}
    openings = {clause.start for clause in clauses if clause and tokens[clause.start].tag != Tag.TO}
    subject = verb = anchor = None
    prepositions: list[int] = []
    adverbs: list[int] = []
    for position, token in enumerate(tokens):
        if position in openings:
            subject = verb = anchor = None
            prepositions, adverbs = [], []
        if phrase := phrase_at.get(position):
            if position < phrase.head:
                continue
            if prepositions:
                yield Link(Relation.PREPOSITION, (*prepositions, position))
                if anchor is not None:
                    yield Link(Relation.PREPOSITION, (anchor, *prepositions, position))
            elif subject is None or _starts_new_subject(tokens, phrase, verb):
                subject, verb = position, None
            elif anchor is not None:
                yield Link(Relation.OBJECT, (anchor, position))
            anchor, prepositions = position, []
        elif token.tag in VERBS:
            if subject is not None:
                yield Link(Relation.SUBJECT, (subject, position))
            if verb is not None:
                yield Link(Relation.NEXT_VERB, (verb, position))
            yield from (Link(Relation.MANNER, (position, adverb)) for adverb in adverbs)
            verb = anchor = position
            prepositions, adverbs = [], []
        elif token.tag in (Tag.PREPOSITION, Tag.TO):
            prepositions.append(position)
            if verb is not None:
                has_object = position + 1 in phrase_at
                yield Link(Relation.PREPOSITION if has_object else Relation.PARTICLE, (verb, *prepositions))
        elif token.tag in (Tag.ADVERB, Tag.ADJECTIVE):
            if prepositions:
                yield Link(Relation.PREPOSITION, (*prepositions, position))
            elif verb is not None:
                yield Link(Relation.MANNER, (verb, position))
            elif token.tag == Tag.ADVERB:
                adverbs.append(position)
            if token.tag == Tag.ADJECTIVE and subject is not None and not prepositions:
                yield Link(Relation.MODIFIER, (position, subject))


def _starts_new_subject(tokens: Sequence[Token], phrase: Phrase, verb: int | None) -> bool:
    """As "the light" does in "the car stops and the light is red"."""
    joined = tokens[phrase.first - 1].tag == Tag.CONJUNCTION
    return joined and verb is not None and any(token.tag in FINITE for token in tokens[phrase.head + 1 :][:1])
