"""A small part-of-speech tagger for captions.

Closed word classes are listed, and the lexicon says how often each other word is a noun, a verb and so on. Viterbi's
algorithm then finds the likeliest sequence. The lists and the weights are model-written, from English grammar.
"""

from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.lexicon import Inflection, Part
from multimon_core.english.wording import is_plural
from multimon_core.text.words import Word, words


class Tag(StrEnum):
    DETERMINER = auto()
    NUMBER = auto()
    ADJECTIVE = auto()
    NOUN = auto()
    PLURAL = auto()
    PRONOUN = auto()
    # A form of "be" or "have".
    AUXILIARY = auto()
    # "can", "will", "does": a word before a bare verb.
    MODAL = auto()
    # "walk", "walks", "walking" and "walked".
    VERB = auto()
    VERB_S = auto()
    VERB_ING = auto()
    VERB_ED = auto()
    ADVERB = auto()
    # Also without an object, as in "slows down".
    PREPOSITION = auto()
    TO = auto()
    CONJUNCTION = auto()
    # "because", "while", "which": a word that opens a clause.
    SUBORDINATOR = auto()
    OTHER = auto()


NOUNS = frozenset({Tag.NOUN, Tag.PLURAL})
VERBS = frozenset({Tag.VERB, Tag.VERB_S, Tag.VERB_ING, Tag.VERB_ED})
FINITE = frozenset({Tag.VERB, Tag.VERB_S, Tag.AUXILIARY, Tag.MODAL})


class Token(NamedTuple):
    text: str
    start: int
    end: int
    tag: Tag
    # The form that a dictionary lists.
    base: str
    # Whether punctuation, or the start of a sentence, parts it from the word before.
    after_break: bool


_CLOSED_CLASSES = {
    Tag.DETERMINER: "a an the this that these those his her its their my your our some any no another each every "
    "several many few both all either neither much",
    Tag.NUMBER: "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty",
    Tag.PRONOUN: "i you he she it we they me him her us them one this himself herself itself themselves there someone "
    "somebody something anyone anything everyone everybody everything nobody nothing none mine hers theirs",
    Tag.AUXILIARY: "is are was were am be been being has have had it's that's there's he's she's they're isn't aren't "
    "wasn't weren't hasn't haven't",
    Tag.MODAL: "does do did can cannot could will would shall should may might must doesn't don't didn't can't won't",
    Tag.ADVERB: "not never very too also just then only still almost again together away ahead here now there so",
    Tag.PREPOSITION: "aboard about above across after against along alongside amid among amongst around as at atop "
    "before behind below beneath beside between beyond by despite down during for from in inside into like near next "
    "of off on onto out outside over past than through throughout toward towards under underneath up upon via with "
    "within without due",
    Tag.TO: "to",
    Tag.CONJUNCTION: "and or but nor",
    Tag.SUBORDINATOR: "because since as while whilst when where although though if unless until so that which who "
    "whose whom what how after before",
}
_CLOSED: dict[str, list[Tag]] = {}
for _tag, _listed in _CLOSED_CLASSES.items():
    for _word in _listed.split():
        _CLOSED.setdefault(_word, []).append(_tag)

_Weights = dict[Tag | None, float]

# How readily each tag follows another. None stands for both ends of a sentence.
_OPENING: _Weights = {
    Tag.DETERMINER: 40,
    Tag.NUMBER: 10,
    Tag.ADJECTIVE: 12,
    Tag.NOUN: 10,
    Tag.PLURAL: 10,
}
_ENDING: _Weights = {Tag.PREPOSITION: 30, Tag.TO: 8, Tag.CONJUNCTION: 10, Tag.SUBORDINATOR: 10, None: 25}
_IN_A_PHRASE: _Weights = {Tag.ADJECTIVE: 25, Tag.NOUN: 50, Tag.PLURAL: 25}
_AFTER_A_NOUN = _ENDING | {Tag.AUXILIARY: 12, Tag.VERB_ING: 12, Tag.VERB_ED: 8, Tag.ADVERB: 4, Tag.MODAL: 3}
_OBJECT: _Weights = {Tag.DETERMINER: 20, Tag.NUMBER: 2, Tag.ADJECTIVE: 8, Tag.NOUN: 3, Tag.PLURAL: 4, Tag.PRONOUN: 3}
_AFTER_A_VERB = _ENDING | _OBJECT | {Tag.ADVERB: 15, Tag.VERB_ING: 3, Tag.VERB_ED: 1}
_FOLLOWERS: dict[Tag | None, _Weights] = {
    None: _OPENING | {Tag.PRONOUN: 8, Tag.VERB_ING: 4, Tag.PREPOSITION: 4, Tag.SUBORDINATOR: 3, Tag.CONJUNCTION: 3},
    Tag.DETERMINER: _IN_A_PHRASE | {Tag.NUMBER: 3, Tag.ADVERB: 1},
    Tag.NUMBER: _IN_A_PHRASE | {Tag.NOUN: 15, Tag.PLURAL: 50, Tag.PREPOSITION: 3},
    Tag.ADJECTIVE: _IN_A_PHRASE
    | {Tag.ADJECTIVE: 12, Tag.CONJUNCTION: 8, Tag.PREPOSITION: 4, Tag.TO: 2, Tag.SUBORDINATOR: 4, None: 12},
    Tag.NOUN: _AFTER_A_NOUN | {Tag.VERB_S: 25, Tag.VERB: 0.5, Tag.NOUN: 12, Tag.PLURAL: 5, Tag.ADJECTIVE: 0.5},
    Tag.PLURAL: _AFTER_A_NOUN | {Tag.VERB: 25, Tag.VERB_S: 2, Tag.NOUN: 1},
    Tag.PRONOUN: _ENDING
    | {Tag.AUXILIARY: 30, Tag.MODAL: 10, Tag.VERB_S: 20, Tag.VERB: 15, Tag.VERB_ED: 10, Tag.ADVERB: 4},
    Tag.AUXILIARY: {
        Tag.VERB_ING: 40,
        Tag.VERB_ED: 20,
        Tag.AUXILIARY: 3,
        Tag.ADJECTIVE: 15,
        Tag.DETERMINER: 10,
        Tag.NUMBER: 2,
        Tag.ADVERB: 8,
        Tag.PREPOSITION: 8,
        Tag.NOUN: 2,
        Tag.PLURAL: 2,
    },
    Tag.MODAL: {Tag.VERB: 50, Tag.ADVERB: 20, Tag.AUXILIARY: 10, Tag.DETERMINER: 10, Tag.PLURAL: 3},
    **dict.fromkeys(VERBS, _AFTER_A_VERB),
    Tag.ADVERB: _ENDING | dict.fromkeys([*VERBS, Tag.ADJECTIVE, Tag.ADVERB, Tag.AUXILIARY], 8),
    Tag.PREPOSITION: _OPENING
    | {Tag.PRONOUN: 4, Tag.PREPOSITION: 4, Tag.TO: 3, Tag.VERB_ING: 2, Tag.SUBORDINATOR: 2, Tag.CONJUNCTION: 1}
    | {Tag.ADVERB: 1, None: 2},
    Tag.TO: {
        Tag.VERB: 35,
        Tag.DETERMINER: 35,
        Tag.ADVERB: 2,
        Tag.NUMBER: 2,
        **dict.fromkeys([Tag.AUXILIARY, Tag.PRONOUN, *_IN_A_PHRASE], 3),
    },
    Tag.CONJUNCTION: _OPENING | dict.fromkeys([*VERBS, Tag.AUXILIARY, Tag.PRONOUN, Tag.ADVERB], 6),
    Tag.SUBORDINATOR: _OPENING | {Tag.PRONOUN: 25, Tag.AUXILIARY: 10, Tag.VERB_ING: 8, Tag.VERB_S: 4},
    Tag.OTHER: {},
}
_UNLIKELY = 0.1
# A clause has one verb, so a second word in -s right after a noun is likelier to be a plural.
_SECOND_VERB = 0.04
# The lexicon's counts come from books, so they only lean one way.
_FLATTENING = 0.6
_PARTICIPLE_AS_ADJECTIVE = 0.05
_UNLIKE_BOOKS = {
    "can": {Tag.MODAL: 1.0, Tag.NOUN: 0.1},
    **{side: {Tag.ADJECTIVE: 0.3, Tag.ADVERB: 0.4, Tag.NOUN: 0.3} for side in ("left", "right")},
}
_VERB_TAGS = {
    Inflection.BASE: Tag.VERB,
    Inflection.S: Tag.VERB_S,
    Inflection.ING: Tag.VERB_ING,
    Inflection.PAST: Tag.VERB_ED,
}


class _Path(NamedTuple):
    weight: float
    tag: Tag | None
    earlier: "_Path | None"


@lru_cache(maxsize=4096)
def tag(text: str) -> tuple[Token, ...]:
    """The words of the text, in lower case, with their parts of speech."""
    found = words(text)
    breaks = [_follows_break(text, found, position) for position in range(len(found))]
    # The best path for each last tag, with and without a finite verb in its clause.
    paths: dict[tuple[Tag | None, bool], _Path] = {(None, False): _Path(1.0, None, None)}
    for word, after_break in zip(found, breaks, strict=True):
        paths = _extended(paths, word.text, after_break)
    last: _Path | None = max(paths.values(), key=lambda path: path.weight * _follows(path.tag, None))
    tags: list[Tag] = []
    while last and last.tag:
        tags.append(last.tag)
        last = last.earlier
    return tuple(
        Token(*word, own, base_of(word.text, own), after_break)
        for word, own, after_break in zip(found, reversed(tags), breaks, strict=True)
    )


def is_function_word(word: str) -> bool:
    return word in _CLOSED


def _follows_break(text: str, found: list[Word], position: int) -> bool:
    if position == 0:
        return True
    word = found[position]
    # Some corpora join their sentences without a full stop.
    opens_sentence = word.text in _CLOSED and text[word.start : word.end].istitle() and not text.istitle()
    return opens_sentence or bool(text[found[position - 1].end : word.start].strip(" -\t\n"))


def _extended(
    paths: dict[tuple[Tag | None, bool], _Path], word: str, after_break: bool
) -> dict[tuple[Tag | None, bool], _Path]:
    longer: dict[tuple[Tag | None, bool], _Path] = {}
    # Dividing by the best weight keeps a long text's weights from vanishing.
    best = max(path.weight for path in paths.values())
    for (previous, has_verb), path in paths.items():
        for own, share in _readings(word).items():
            fit = _follows(previous, own)
            if after_break and previous:
                fit = fit / 10 + _follows(previous, None) * _follows(None, own) / 100
            if has_verb and previous in NOUNS and own in FINITE:
                fit *= _SECOND_VERB
            new_subject = own in (Tag.DETERMINER, Tag.PRONOUN) and (after_break or previous == Tag.CONJUNCTION)
            state = own, own in FINITE or (has_verb and own != Tag.SUBORDINATOR and not new_subject)
            weight = path.weight / best * fit * share
            if state not in longer or weight > longer[state].weight:
                longer[state] = _Path(weight, own, path)
    return longer


def _follows(previous: Tag | None, following: Tag | None) -> float:
    return _FOLLOWERS[previous].get(following, _UNLIKELY)


@lru_cache(maxsize=50_000)
def _readings(word: str) -> dict[Tag, float]:
    """The tags that a word can have, each with its weight."""
    if word in _UNLIKE_BOOKS:
        return _UNLIKE_BOOKS[word]
    if word in _CLOSED:
        return dict.fromkeys(_CLOSED[word], 1.0)
    if word[-1].isdigit():
        return {Tag.NUMBER: 1.0}
    if not word[0].isalpha():
        return {Tag.OTHER: 1.0}
    if word.endswith(("'s", "’s")):
        return {Tag.ADJECTIVE: 1.0}
    counts = lexicon.parts_of_speech(word) or _guessed_parts(word)
    total = sum(count**_FLATTENING for count in counts.values())
    readings: dict[Tag, float] = {}
    for part, count in counts.items():
        own = _inflected(word, part)
        readings[own] = readings.get(own, 0) + count**_FLATTENING / total
        if own == Tag.NOUN and lexicon.inflect(word, part, Inflection.S) == word:
            readings[Tag.PLURAL] = readings[own]
        if own in (Tag.VERB_ING, Tag.VERB_ED):
            readings[Tag.ADJECTIVE] = readings.get(Tag.ADJECTIVE, 0) + _PARTICIPLE_AS_ADJECTIVE
    return readings


def _guessed_parts(word: str) -> dict[Part, int]:
    if word.endswith("ly"):
        return {Part.ADVERB: 1}
    if word.endswith(("ing", "ed")):
        return {Part.VERB: 1}
    return {Part.NOUN: 9, Part.ADJECTIVE: 1}


def _inflected(word: str, part: Part) -> Tag:
    if part == Part.ADJECTIVE:
        return Tag.ADJECTIVE
    if part == Part.ADVERB:
        return Tag.ADVERB
    if part == Part.NOUN:
        return Tag.PLURAL if is_plural(word) or lexicon.form_of(word, part) == Inflection.S else Tag.NOUN
    if lexicon.base_form(word, part) is None:
        return Tag.VERB_ING if word.endswith("ing") else Tag.VERB_ED
    return _VERB_TAGS[lexicon.form_of(word, part)]


def base_of(word: str, own: Tag) -> str:
    if own in NOUNS:
        return lexicon.base_form(word, Part.NOUN) or word
    if own in VERBS:
        return lexicon.base_form(word, Part.VERB) or word
    return word
