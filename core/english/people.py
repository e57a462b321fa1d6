"""What no edit may do to a person: give or take a colour, an ethnicity, a nationality, a religion or a disability.

There are always other captions to edit, so a doubtful case counts as one of these.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from multimon_core.english import lexicon
from multimon_core.english.data import PEOPLE_WORDS
from multimon_core.english.grammar import Sentence, class_of, parse, word_at
from multimon_core.english.lexicon import NounClass, Part
from multimon_core.english.tagging import NOUNS, VERBS, Tag, Token, is_function_word
from multimon_core.english.wording import substitute
from multimon_core.text.edits import Edit
from multimon_core.text.words import spelling, words

_IDENTITIES = ("ethnicity", "nationality", "religion", "disability")
_POSSESSIVE = re.compile(r"['’]s$")
# As in "kayaker" and "stuntwoman", which the lexicon lacks.
_ENDING_OF_A_PERSON = re.compile(r"(er|ist|ian|m[ae]n|person|people|girl|boy)s?$")
# Many animals and things are also slang for a person, as "dog" and "pig" are.
_THINGS = frozenset({NounClass.ANIMAL, NounClass.ARTIFACT, NounClass.FOOD, NounClass.PLANT, NounClass.OBJECT})
_WEARING = frozenset({"wear", "sport", "don"})


def marks_a_person(original: str, edited: str) -> bool:
    """Whether the edit changes how a person is so described, or changes any noun in a text that has such a person.

    The order of the texts does not matter. A description that the caption came with may stay while a coat turns blue.
    """
    marks = _marks(original)
    if marks != _marks(edited):
        return True
    has_ape = any(_is_listed(word, "apes") for text in (original, edited) for word in spelling(text))
    if not marks and not has_ape:
        return False
    before, after = _nouns(original), _nouns(edited)
    return before != after and (bool(marks) or any(map(is_person, (*before, *after))))


def apply_edit(edit: Edit, text: str) -> str | None:
    """The edited text, or None where the edit does not fit or would mark a person. Whatever is shown goes by this."""
    edited = substitute(edit, text)
    return None if edited is None or marks_a_person(text, edited) else edited


def may_offend(captions: Sequence[str], edit: Edit) -> bool:
    """The edited caption is shown under a photo, which tells what that caption leaves unsaid about a person.

    `captions` are all that the photo has.
    """
    if calls_a_person_an_animal(edit.before, edit.after):
        return True
    return is_person(edit.before) and any(map(_marks, captions))


def calls_a_person_an_animal(old: str, new: str) -> bool:
    """Whether that is what putting one phrase in the place of the other does."""
    return any(is_person(word.text) for word in words(old)) and any(_is_animal(word.text) for word in words(new))


@lru_cache(maxsize=50_000)
def is_person(word: str) -> bool:
    """Whether a word in lower case can well stand for a person, or for several."""
    word = _POSSESSIVE.sub("", word)
    if _is_listed(word, "people"):
        return True
    if _is_listed(word, "not_people", "colours") or is_function_word(word):
        return False
    if not lexicon.parts_of_speech(word):
        return bool(_ENDING_OF_A_PERSON.search(word))
    classes = [sense.noun_class for sense in lexicon.senses(word, Part.NOUN)]
    commonest = class_of(lexicon.base_form(word, Part.NOUN) or word)
    return commonest == NounClass.PERSON or (NounClass.PERSON in classes and commonest not in _THINGS)


def _is_animal(word: str) -> bool:
    return class_of(lexicon.base_form(word, Part.NOUN) or word) == NounClass.ANIMAL and not is_person(word)


@cache
def _lists() -> dict[str, frozenset[str]]:
    listed = tomllib.loads(PEOPLE_WORDS.read_text(encoding="utf-8"))
    return {name: frozenset(text.split()) for name, text in listed.items()}


@lru_cache(maxsize=100_000)
def _is_listed(word: str, *names: str) -> bool:
    word = _POSSESSIVE.sub("", word)
    return any(word in _lists()[name] or word.removesuffix("s") in _lists()[name] for name in names)


def _nouns(text: str) -> list[str]:
    return [token.base for token in parse(text).tokens if token.tag in NOUNS or _POSSESSIVE.search(token.text)]


@lru_cache(maxsize=16_384)
def _marks(text: str) -> tuple[tuple[str, str], ...]:
    """Each describing word, with the word that it describes."""
    if not any(_is_listed(word, "colours", *_IDENTITIES) for word in spelling(text)):
        return ()
    sentence = parse(text)
    tokens, found = sentence.tokens, []
    for position, token in enumerate(tokens):
        if _is_listed(token.text, *_IDENTITIES):
            noun = next((later.base for later in _rest_of_phrase(tokens, position) if later.tag in NOUNS), "")
            # "A Persian rug" is about nobody, but "a woman in an Indian dress" is about her.
            is_of_a_thing = class_of(noun) in _THINGS and not any(is_person(other.text) for other in tokens)
            if not is_of_a_thing and not _is_listed(word_at(tokens, position + 1), "named_things"):
                found.append((token.text, noun))
        elif token.text in _lists()["colours"] and (bearer := _bearer(sentence, position)):
            found.append((token.text, bearer.base))
    return tuple(found)


def _bearer(sentence: Sentence, position: int) -> Token | None:
    """The person, or the part of one, that has the colour at this position."""
    tokens = sentence.tokens
    following = list(_rest_of_phrase(tokens, position))
    for token in following:
        if _is_listed(token.text, "worn"):
            return None
        if _is_human(token, tokens):
            return token
    if any(token.tag in NOUNS and not _is_listed(token.text, "colours") for token in following):
        return None
    return next((token for token in _said_of(sentence, position) if _is_human(token, tokens)), None)


def _is_human(token: Token, tokens: Sequence[Token]) -> bool:
    if not _is_listed(token.text, "body"):
        return is_person(token.text)
    # "A dog with a black face" is about no person.
    nouns = [other.text for other in tokens if other.tag in NOUNS]
    return any(map(is_person, nouns)) or not any(map(_is_animal, nouns))


def _rest_of_phrase(tokens: Sequence[Token], position: int) -> Iterator[Token]:
    """The words after an adjective, up to the end of its noun phrase. The tagger can take a noun for a verb."""
    has_noun = False
    for at in range(position + 1, len(tokens)):
        token = tokens[at]
        if token.text in ("and", "or", "&", "/") and not has_noun:
            continue
        is_joined = token.after_break or tokens[at - 1].text in ("and", "or", "&")
        is_adjective = token.tag == Tag.ADJECTIVE or _is_listed(token.text, "colours")
        if is_function_word(token.text) or (is_joined and not is_adjective and not is_person(token.text)):
            return
        if has_noun and (token.tag in VERBS or token.after_break):
            return
        yield token
        has_noun = has_noun or (token.tag in NOUNS and not is_adjective)


def _said_of(sentence: Sentence, position: int) -> Sequence[Token]:
    """What a colour without a noun can be said of, as in "the man is black" and "two men, one of them white"."""
    tokens, at = sentence.tokens, position - 1
    while at >= 0 and (
        tokens[at].tag in (Tag.ADJECTIVE, Tag.ADVERB, Tag.CONJUNCTION)
        or _is_listed(tokens[at].text, "colours")
        or tokens[at].text in ("all", "&", "/")
    ):
        at -= 1
    if at < 0:
        return ()
    before = tokens[at]
    if word_at(tokens, position + 1) in ("one", "ones"):
        return tokens[:at]
    if before.tag == Tag.DETERMINER or before.base in _WEARING:
        return ()
    if before.tag == Tag.PREPOSITION:
        # "A woman of colour", but "a woman in black".
        return tokens[max(at - 1, 0) : at] if before.text == "of" else ()
    if word_at(tokens, at - 1) in ("that", "which"):
        return tokens[max(at - 2, 0) : at - 1]
    return tokens[next(clause.start for clause in sentence.clauses if position in clause) : position]
