"""A small part-of-speech tagger for captions.

Closed word classes are listed, and the lexicon says how often each other word is a noun, a verb and so on. Viterbi's
algorithm then finds the likeliest sequence, in which articles and verbs agree with their nouns. The lists and the
weights are model-written, from English grammar. benchmarks/tagger.py compares it with spaCy's.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.contrasts import is_many, listings
from multimon_core.english.lexicon import Inflection, NounClass, Part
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
    Tag.MODAL: "does do did can cannot could will would shall should may might must doesn't don't didn't can't won't "
    "couldn't wouldn't shouldn't",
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
_Readings = dict[Tag, float]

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
_NOUN_AND_VERB = frozenset({Tag.NOUN, Tag.VERB})
# A clause has one verb, so a second word in -s right after a noun is likelier to be a plural.
_SECOND_VERB = 0.04
# For a word whose number does not fit, as a plural in "a man surfs" or a verb in "a sink and shower".
_DISAGREEING = 0.04
# How readily a bare verb follows a singular noun where the subject is several: in "a man and a woman walk", and in
# "two men in a park walk". Things are often the first half of a name, as in "two men at a skate park".
_AFTER_A_CREATURE, _AFTER_A_THING = 25, 4
# And how readily it follows a comma, as in "two boys, both in shorts, climb".
_AFTER_AN_ASIDE = 3
_OF_ONE = frozenset({"a", "an", "one", "another", "each", "every"})
_OF_SEVERAL = frozenset({"these", "those", "several", "many", "few", "both"})
# After these "to" is a preposition.
_BEFORE_TO = frozenset({"due", "next", "close", "closer"})
# The lexicon's counts come from books, so they only lean one way.
_FLATTENING = 0.6
_PARTICIPLE_AS_ADJECTIVE = 0.05
_UNLIKE_BOOKS = {
    "can": {Tag.MODAL: 1.0, Tag.NOUN: 0.1},
    "building": {Tag.NOUN: 1.0, Tag.VERB_ING: 0.1},
    "sink": {Tag.NOUN: 1.0, Tag.VERB: 0.1},
    "sinks": {Tag.PLURAL: 1.0, Tag.VERB_S: 0.1},
    **{side: {Tag.ADJECTIVE: 0.3, Tag.ADVERB: 0.4, Tag.NOUN: 0.3} for side in ("left", "right")},
}
_VERB_TAGS = {
    Inflection.BASE: Tag.VERB,
    Inflection.S: Tag.VERB_S,
    Inflection.ING: Tag.VERB_ING,
    Inflection.PAST: Tag.VERB_ED,
}


class _Number(StrEnum):
    UNKNOWN = auto()
    ONE = auto()
    SEVERAL = auto()


@dataclass(frozen=True, eq=False)
class _State:
    """What the words so far mean for the next."""

    tag: Tag | None = None
    # What the article or numeral of the present noun phrase says.
    phrase: _Number = _Number.UNKNOWN
    # That of the clause's subject.
    subject: _Number = _Number.UNKNOWN
    # Whether the present noun phrase follows an "and" that stands before the verb.
    is_joined: bool = False
    # The clause's last finite verb.
    verb: Tag | None = None


@dataclass(frozen=True, eq=False)
class _Cues:
    """What a word and the one before it tell, whatever their tags."""

    after_break: bool
    number: _Number
    is_creature: bool
    after_creature: bool
    after_preposition_to: bool


# Each state and each set of cues is made only once, so that they can be told apart by identity, which is much faster.
_state, _cues = cache(_State), cache(_Cues)
_START = _State()
# For each state that a word can lead to: the weight of the best way there, and the state before it on that way.
_Paths = dict[_State, tuple[float, _State]]
_WEIGHT = itemgetter(0)


@lru_cache(maxsize=4096)
def tag(text: str) -> tuple[Token, ...]:
    """The words of the text, in lower case, with their parts of speech."""
    found = words(text)
    cues = _cues_of(text, found)
    steps: list[_Paths] = [{_START: (1.0, _START)}]
    for position, cue in enumerate(cues):
        steps.append(_extended(steps[-1], _readings_at(found, position, cue), cue))
    state = max(steps[-1], key=lambda last: steps[-1][last][0] * _follows(last.tag, None))
    tokens = []
    while own := state.tag:
        (word, start, end), cue = found.pop(), cues.pop()
        tokens.append(Token(word, start, end, own, base_of(word, own), cue.after_break))
        _, state = steps.pop()[state]
    return tuple(reversed(tokens))


def is_function_word(word: str) -> bool:
    return word in _CLOSED


def _cues_of(text: str, found: list[Word]) -> list[_Cues]:
    cues = []
    earlier, previous, after_creature = "", "", False
    for position, (word, _, _) in enumerate(found):
        after_break, is_creature = _follows_break(text, found, position), _is_creature(word)
        after_preposition_to = previous == "to" and earlier in _BEFORE_TO
        cues.append(_cues(after_break, _number_said_by(word), is_creature, after_creature, after_preposition_to))
        earlier, previous, after_creature = previous, word, is_creature
    return cues


@lru_cache(maxsize=50_000)
def _number_said_by(word: str) -> _Number:
    if word in _OF_ONE:
        return _Number.ONE
    return _Number.SEVERAL if word in _OF_SEVERAL or is_many(word) else _Number.UNKNOWN


@lru_cache(maxsize=50_000)
def _is_creature(word: str) -> bool:
    return word in ("person", "adult", "animal") or lexicon.noun_class(word) in (NounClass.PERSON, NounClass.ANIMAL)


@lru_cache(maxsize=50_000)
def _is_colour(word: str) -> bool:
    is_listed = any(one.within.kind.name == "colour" and one.form == Inflection.BASE for one in listings(word))
    return is_listed and Part.NOUN in lexicon.parts_of_speech(word)


def _readings_at(found: list[Word], position: int, cues: _Cues) -> _Readings:
    """A word's readings, less those that its neighbours rule out."""
    word = found[position].text
    readings = _readings(word)
    if _is_colour(word) and _opens_colours(found, position):
        return {Tag.ADJECTIVE: 1.0}
    # The lexicon lists "bus stop" and "gas pump". It has "dog race" too, where the dog may well be racing.
    may_end_a_name = readings.keys() >= _NOUN_AND_VERB and not (cues.after_break or cues.after_creature)
    if may_end_a_name and lexicon.base_form(f"{found[position - 1].text} {word}", Part.NOUN):
        return {Tag.NOUN: 1.0}
    return readings


def _opens_colours(found: list[Word], position: int) -> bool:
    """As "orange" does in "an orange and white cat", and not in "an orange and a pear"."""
    following = [word.text for word in found[position + 1 : position + 3] if word.text not in ("and", "or", "&")]
    return bool(following) and _is_colour(following[0])


def _follows_break(text: str, found: list[Word], position: int) -> bool:
    if position == 0:
        return True
    word = found[position]
    # Some corpora join their sentences without a full stop.
    opens_sentence = word.text in _CLOSED and text[word.start : word.end].istitle() and not text.istitle()
    return opens_sentence or bool(text[found[position - 1].end : word.start].strip(" -\t\n"))


def _extended(paths: _Paths, readings: _Readings, cues: _Cues) -> _Paths:
    """One word further."""
    longer: _Paths = {}
    # Dividing by the best weight keeps a long text's weights from vanishing.
    best, _ = max(paths.values(), key=_WEIGHT)
    for before, (so_far, _) in paths.items():
        for own, share in readings.items():
            fit, state = _step(before, own, cues)
            weight = so_far / best * fit * share
            if state not in longer or weight > longer[state][0]:
                longer[state] = weight, before
    return longer


@cache
def _step(before: _State, own: Tag, cues: _Cues) -> tuple[float, _State]:
    return _fit(before, own, cues), _next_state(before, own, cues)


def _fit(before: _State, own: Tag, cues: _Cues) -> float:
    previous = before.tag
    fit = _follows(previous, own)
    is_awaited = own == Tag.VERB and before.subject == _Number.SEVERAL and not before.verb
    if cues.after_break and previous:
        fit = _AFTER_AN_ASIDE if is_awaited else fit / 10 + _follows(previous, None) * _follows(None, own) / 100
    elif is_awaited and previous == Tag.NOUN:
        fit = _AFTER_A_CREATURE if cues.after_creature else _AFTER_A_THING
    if before.verb and previous in NOUNS and own in FINITE:
        fit *= _SECOND_VERB
    return fit * _DISAGREEING if _disagrees(before, own, cues) else fit


def _disagrees(before: _State, own: Tag, cues: _Cues) -> bool:
    if own == Tag.PLURAL:
        return before.phrase == _Number.ONE and before.tag == Tag.NOUN and not cues.after_break
    if own == Tag.VERB_S:
        return before.tag == Tag.NOUN and _Number.SEVERAL in (before.phrase, before.subject)
    if own == Tag.VERB and before.tag == Tag.CONJUNCTION:
        return before.verb not in (Tag.VERB, Tag.MODAL)
    if own == Tag.VERB and before.tag == Tag.NOUN:
        return before.subject == _Number.ONE
    return own == Tag.VERB and cues.after_preposition_to


def _next_state(before: _State, own: Tag, cues: _Cues) -> _State:
    new_subject = own in (Tag.DETERMINER, Tag.PRONOUN) and (cues.after_break or before.tag == Tag.CONJUNCTION)
    if own == Tag.SUBORDINATOR or (new_subject and before.verb):
        before = _START
    if own in (Tag.DETERMINER, Tag.NUMBER):
        phrase = cues.number
    elif own in (Tag.ADJECTIVE, Tag.NOUN) and not cues.after_break:
        phrase = before.phrase
    else:
        phrase = _Number.UNKNOWN
    verb = own if own in FINITE else before.verb
    subject = _subject_with(before, own, cues) if own in NOUNS and not verb else before.subject
    is_joined = not verb and (own == Tag.CONJUNCTION or (before.is_joined and own in _OPENING))
    # The "and" of "a black and white dog" joins no subjects.
    is_joined = is_joined and (before.is_joined or before.tag != Tag.ADJECTIVE)
    return _state(own, phrase, subject, is_joined, verb)


def _subject_with(before: _State, noun: Tag, cues: _Cues) -> _Number:
    """The first noun tells, unless "and" brings in someone else. In "a man in a hat and coat" it does not."""
    if before.subject == _Number.UNKNOWN:
        return _Number.SEVERAL if noun == Tag.PLURAL or before.phrase == _Number.SEVERAL else _Number.ONE
    return _Number.SEVERAL if before.is_joined and cues.is_creature else before.subject


def _follows(previous: Tag | None, following: Tag | None) -> float:
    return _FOLLOWERS[previous].get(following, _UNLIKELY)


@lru_cache(maxsize=50_000)
def _readings(word: str) -> _Readings:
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
    if _is_colour(word):
        # Even "orange" and "silver" mostly describe something, and nothing greens or tans.
        counts = {
            Part.ADJECTIVE: max(counts.get(Part.ADJECTIVE, 0), 2 * counts[Part.NOUN]),
            Part.NOUN: counts[Part.NOUN],
        }
    total = sum(count**_FLATTENING for count in counts.values())
    readings: _Readings = {}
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


@lru_cache(maxsize=50_000)
def base_of(word: str, own: Tag) -> str:
    if own in NOUNS:
        return lexicon.base_form(word, Part.NOUN) or word
    if own in VERBS:
        return lexicon.base_form(word, Part.VERB) or word
    return word


def names_nothing(word: str) -> bool:
    """As "of" and "some" name nothing that a photo could show. A number does."""
    return word in _CLOSED and _CLOSED[word] != [Tag.NUMBER]


def is_preposition(word: str) -> bool:
    return word != "without" and not {Tag.PREPOSITION, Tag.TO}.isdisjoint(_CLOSED.get(word, ()))
