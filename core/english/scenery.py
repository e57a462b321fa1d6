"""The setting of a scene: its time, weather or place. A setting can be added to a caption that has no other."""

import tomllib
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from multimon_core.english import lexicon
from multimon_core.english.data import STEERING_WORDS
from multimon_core.english.lexicon import Part
from multimon_core.english.mentions import denotes
from multimon_core.english.tagging import FINITE, NOUNS, VERBS, Tag, Token, tag

_PREPOSITIONS_OF_TIME = frozenset({"at", "in", "on", "during", "by", "under", "through"})
_PREPOSITIONS_OF_PLACE = frozenset({"at", "in", "on", "inside", "near", "by", "beside", "under"})
_OPENS_A_CLAUSE = frozenset({"because", "since", "while", "whilst", "when", "due", "as", "so", "until", "although"})
_SHORTEST_CLAUSE, _LONGEST_CLAUSE = 3, 12
_INDOORS = ("room", "building", "furniture", "indoors", "inside", "carpet", "floor", "tunnel")
_CLOSING_MARKS = " .!"


class SettingKind(StrEnum):
    TIME = auto()
    WEATHER = auto()
    SEASON = auto()
    PLACE = auto()


class Setting(NamedTuple):
    # As it is added to a caption: "at night".
    phrase: str
    kind: SettingKind
    # Any of these words says that a time or a weather holds.
    names: tuple[str, ...] = ()
    modifiers: tuple[str, ...] = ()
    clashes: tuple[str, ...] = ()


class _Known(NamedTuple):
    settings: list[Setting]
    place_classes: frozenset[str]
    place_words: frozenset[str]
    ties_to_a_place: tuple[str, ...]


@cache
def _known() -> _Known:
    listed = tomllib.loads(STEERING_WORDS.read_text(encoding="utf-8"))
    settings = [
        Setting(
            row["phrase"],
            SettingKind(row["kind"]),
            names=tuple(row["names"].split()),
            modifiers=tuple(row.get("modifiers", "").split()),
            clashes=tuple(row["clashes"].split()),
        )
        for row in listed["settings"]
    ]
    places = listed["places"]
    return _Known(
        settings, frozenset(places["classes"]), frozenset(places["words"].split()), tuple(places["ties"].split())
    )


def modifier_setting(word: str) -> Setting | None:
    """`in the snow` for `snowy`."""
    return next((setting for setting in _known().settings if word in setting.modifiers), None)


def setting_of(phrase: Sequence[str]) -> Setting | None:
    """The setting that these words give, as `in heavy rain`, `on a beach` and the bare `night` do."""
    text, noun = " ".join(phrase), phrase[-1]
    for setting in _known().settings:
        if text == setting.phrase:
            return setting
    for setting in _known().settings:
        if noun.removesuffix("s") in setting.names or noun in setting.names:
            if len(phrase) == 1:
                return setting
            if phrase[0] in _PREPOSITIONS_OF_TIME:
                return setting._replace(phrase=text)
    if phrase[0] in _PREPOSITIONS_OF_PLACE and "of" not in phrase and _is_place(noun):
        return Setting(_for_one_scene(phrase), SettingKind.PLACE, clashes=_known().ties_to_a_place)
    return None


def _for_one_scene(phrase: Sequence[str]) -> str:
    """`on a highway` for `on highways`. `in the mountains` is right as it is."""
    preposition, *middle, noun = phrase
    singular = lexicon.base_form(noun, Part.NOUN) or noun
    if singular == noun or "the" in middle:
        return " ".join(phrase)
    article = "an" if [*middle, noun][0].startswith(tuple("aeiou")) else "a"
    return " ".join([preposition, article, *middle, singular])


@lru_cache(maxsize=50_000)
def _is_place(noun: str) -> bool:
    known = _known()
    is_listed = (lexicon.base_form(noun, Part.NOUN) or noun) in known.place_words
    return is_listed or not known.place_classes.isdisjoint(lexicon.hypernyms(noun))


def clashes(text: str, setting: Setting) -> bool:
    """Whether the text speaks of another setting of this kind, or of something that rules this one out."""
    tokens = tag(text)
    unwanted = [*setting.clashes]
    unwanted += [name for other in _known().settings if other.kind == setting.kind for name in other.names]
    if setting.kind == SettingKind.WEATHER:
        unwanted += _INDOORS
    if setting.kind == SettingKind.PLACE and any(token.tag in NOUNS and _is_place(token.text) for token in tokens):
        return True
    return any(denotes(token.text, name) for token in tokens for name in unwanted)


def with_setting(text: str, phrase: str) -> str | None:
    """The setting goes at the end of the main clause or, where that end is far off or in doubt, in front.

    Returns None for a text that does not read as one English sentence or phrase.
    """
    body = text.rstrip(_CLOSING_MARKS)
    tokens = tag(body)
    if not _is_plain_english(body, tokens):
        return None
    end = next((at for at, token in enumerate(tokens) if _opens_clause(tokens, at)), len(tokens))
    clause = tokens[:end]
    fits_at_end = len(clause) >= min(_SHORTEST_CLAUSE, len(tokens)) and _is_simple(clause)
    fits_in_front = tokens[0].tag in (Tag.DETERMINER, Tag.NUMBER)
    if fits_at_end and (len(clause) <= _LONGEST_CLAUSE or not fits_in_front):
        return f"{text[: clause[-1].end]} {phrase}{text[clause[-1].end :]}"
    if not fits_in_front:
        return None
    opening = phrase[0].upper() + phrase[1:] if text[0].isupper() else phrase
    return f"{opening}, {text[0].lower()}{text[1:]}"


def _is_plain_english(text: str, tokens: Sequence[Token]) -> bool:
    if not tokens or text.isupper() or not text[0].isalnum() or any(mark in text for mark in '.?!;:"()'):
        return False
    unknown = sum(token.tag in (*NOUNS, Tag.OTHER) and not lexicon.parts_of_speech(token.text) for token in tokens)
    return unknown <= len(tokens) / 4


def _opens_clause(tokens: Sequence[Token], position: int) -> bool:
    """`as` opens one in "as the light is red", but not in "dressed as a pirate"."""
    word = tokens[position].text
    if word in ("as", "so"):
        return any(token.tag in FINITE for token in tokens[position + 1 :])
    return word in _OPENS_A_CLAUSE


def _is_simple(clause: Sequence[Token]) -> bool:
    """Whether a phrase after it would be read as belonging to all of it."""
    has_a_break = any(token.after_break or token.tag == Tag.SUBORDINATOR for token in clause[1:])
    last = clause[-1]
    ends_well = last.tag in (*NOUNS, *VERBS, Tag.ADVERB, Tag.ADJECTIVE, Tag.PRONOUN) or last.text in ("up", "down")
    return ends_well and not has_a_break
