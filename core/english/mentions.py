"""Whether a text names a thing: in any inflection, by a synonym or a narrower word, and without denying it."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from multimon_core.english import lexicon
from multimon_core.english.data import STEERING_WORDS
from multimon_core.english.lexicon import Part
from multimon_core.text.words import Word, stem, words

_DENIALS = frozenset({"no", "without", "neither", "nor", "zero"})
_DENIALS_BEFORE_OF = frozenset({"free", "clear", "empty", "devoid", "lack", "absence", "none"})
# A denial reaches over a list, as in "no other cars or people", but not past these words.
_ENDS_A_DENIAL = frozenset(
    "and but so as because since while when that who is are was were in on at to by for from with near".split()  # noqa: SIM905
)
_ARTICLES = frozenset({"a", "an", "the"})
_REACH = 5
_WORDS_REMEMBERED = 100_000


@cache
def _other_names() -> dict[str, list[str]]:
    listed = tomllib.loads(STEERING_WORDS.read_text(encoding="utf-8"))["also_named_by"]
    return {name: others.split() for name, others in listed.items()}


@lru_cache(_WORDS_REMEMBERED)
def _forms(word: str) -> frozenset[str]:
    """Two inflections of one word have one of these in common."""
    word = re.sub(r"['’]s$", "", word)
    bases = {base for part in (Part.NOUN, Part.VERB) if (base := lexicon.base_form(word, part))}
    return frozenset(bases or {stem(word)}) | {word}


@lru_cache(_WORDS_REMEMBERED)
def _classes(word: str) -> tuple[int, ...]:
    """The commonest sense of a word that is chiefly a noun, and then the broader ones."""
    if next(iter(lexicon.parts_of_speech(word)), None) != Part.NOUN:
        return ()
    return tuple(sense.number for first in lexicon.senses(word, Part.NOUN)[:1] for sense in lexicon.ancestry(first))


def _is_a_way_of(word: str, action: str) -> bool:
    if next(iter(lexicon.parts_of_speech(word)), None) != Part.VERB:
        return False
    broader = {sense for own in lexicon.senses(word, Part.VERB)[:2] for sense in lexicon.ancestry(own)}
    return not broader.isdisjoint(lexicon.senses(action, Part.VERB)[:3])


@lru_cache(_WORDS_REMEMBERED)
def denotes(word: str, name: str) -> bool:
    """`dogs`, `terrier` and `puppy` all denote `dog`, and `baking` denotes `cooking`."""
    if name.endswith("ing") and _is_a_way_of(word, name):
        return True
    others = [other for form in _forms(name) for other in _other_names().get(form, ())]
    return any(
        _forms(word) & _forms(one) or (_classes(one) and _classes(one)[0] in _classes(word)) for one in (name, *others)
    )


def is_denied(found: Sequence[Word], position: int) -> bool:
    """As "cars" is in "no other cars", "clear of cars" and "there aren't any cars"."""
    before = [word.text for word in found[max(0, position - _REACH) : position]]
    nearest = next((word for word in reversed(before) if word not in ("a", "an", "any", "other")), "")
    if nearest in ("not", "never") or nearest.endswith(("n't", "n’t")):
        return True
    if before and before[-1] in _ARTICLES:
        # "without a bus" denies the bus, but "with no hat feeds a dog" does not deny the dog.
        return len(before) > 1 and before[-2] == "without"
    for word, following in reversed(list(pairwise([*before, ""]))):
        if word in _DENIALS or (word in _DENIALS_BEFORE_OF and following == "of"):
            return True
        if word in _ARTICLES or word in _ENDS_A_DENIAL:
            return False
    return False


class Mentions:
    """The words of one text, to be asked about several things."""

    def __init__(self, text: str) -> None:
        self.words = words(text)

    def positions(self, names: Iterable[str]) -> list[int]:
        """Of the words that denote any of the names."""
        return [at for name in names for at, word in enumerate(self.words) if denotes(word.text, name)]

    def affirms(self, *names: str) -> bool:
        return any(not is_denied(self.words, position) for position in self.positions(names))

    def denies(self, *names: str) -> bool:
        """Whether it mentions them only to say that there are none."""
        positions = self.positions(names)
        return bool(positions) and all(is_denied(self.words, position) for position in positions)
