"""Whether a text names a thing: in any inflection, by a synonym or a narrower word, and without denying it."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from multimon_core.english import lexicon
from multimon_core.english.data import STEERING_WORDS
from multimon_core.english.lexicon import Part
from multimon_core.english.tagging import NOUNS, Tag, Token, names_nothing, tag
from multimon_core.text.words import Word, stem, words

_DENIALS = frozenset({"no", "without", "neither", "nor", "zero"})
_DENIALS_BEFORE_OF = frozenset({"free", "clear", "empty", "devoid", "lack", "absence", "none"})
# A denial reaches over a list, as in "no other cars or people", but not past these words.
_ENDS_A_DENIAL = frozenset(
    "and but so as because since while when that who is are was were in on at to by for from with near".split()  # noqa: SIM905
)
_ARTICLES = frozenset({"a", "an", "the"})
_REACH = 5
_ENDS_A_PHRASE = frozenset(
    {Tag.DETERMINER, Tag.PREPOSITION, Tag.TO, Tag.SUBORDINATOR, Tag.AUXILIARY, Tag.VERB_S, Tag.PRONOUN}
)
_ENDS_A_STATEMENT = NOUNS | {Tag.CONJUNCTION, Tag.SUBORDINATOR}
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
    if next(iter(lexicon.parts_of_speech(word)), None) != Part.VERB or names_nothing(word):
        return False
    _, *broader = lexicon.ancestry(lexicon.senses(word, Part.VERB)[0])
    return not set(broader).isdisjoint(lexicon.senses(action, Part.VERB)[:3])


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


def _describes(tokens: Sequence[Token], word: int, head: int) -> bool:
    """Whether one word is said of the other, as in "a red traffic light", "the light is red" and "turns left"."""
    between = tokens[min(word, head) + 1 : max(word, head)]
    if word == head or len(between) >= _REACH:
        return False
    if word < head:
        # "A red and white shirt" is one thing, and "a red hat and shirt" two.
        starts_another = any(
            before.tag in NOUNS and (token.tag in (Tag.CONJUNCTION, Tag.VERB_ING) or token.after_break)
            for before, token in pairwise(tokens[word + 1 : head + 1])
        )
        return not starts_another and _ENDS_A_PHRASE.isdisjoint(token.tag for token in between)
    if any(token.after_break for token in tokens[head + 1 : word + 1]):
        return False
    describes_the_next = any(token.tag in NOUNS and not token.after_break for token in tokens[word + 1 : word + 2])
    # In "a man in red" and "a car behind the police", the later word is a thing of its own.
    is_placed = tokens[head].tag in NOUNS and any(token.tag == Tag.PREPOSITION for token in between)
    return not describes_the_next and not is_placed and _ENDS_A_STATEMENT.isdisjoint(token.tag for token in between)


class Mentions:
    """The words of one text, to be asked about several things."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.words = words(text)

    def positions(self, names: Iterable[str]) -> list[int]:
        """Of the words that denote any of the names."""
        return [at for name in names for at, word in enumerate(self.words) if denotes(word.text, name)]

    def affirms(self, *names: str) -> bool:
        return any(not is_denied(self.words, position) for position in self.positions(names))

    def affirms_a_kind_of(self, name: str) -> bool:
        """Whether it has a narrower word, as "cow" is for "animal"."""
        narrower = [at for at in self.positions([name]) if _forms(name).isdisjoint(_forms(self.words[at].text))]
        return any(not is_denied(self.words, position) for position in narrower)

    def affirms_together(self, modifiers: Sequence[str], head: str) -> bool:
        """Whether it has them as one thing: "a police car", but not "the car stops for the police"."""
        if not all(map(self.affirms, (head, *modifiers))):
            return False
        return any(
            all(any(_describes(tag(self._text), word, at) for word in self.positions([one])) for one in modifiers)
            for at in self.positions([head])
            if not is_denied(self.words, at)
        )

    def denies(self, *names: str) -> bool:
        """Whether it mentions them only to say that there are none."""
        positions = self.positions(names)
        return bool(positions) and all(is_denied(self.words, position) for position in positions)
