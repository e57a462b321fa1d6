"""The bundled lists of contrasting words, each under a known kind of difference."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple, NotRequired, TypedDict

from multimon_core.english.data import CONTRASTS
from multimon_core.english.lexicon import Inflection, Part, base_form, form_of, inflect
from multimon_core.text.edits import Edit

_INFLECTED = {"verb": Part.VERB, "noun": Part.NOUN}
_ARTICLES = ("a", "an", "the")


@dataclass(frozen=True)
class KnownKind:
    name: str
    description: str

    @property
    def is_listed(self) -> bool:
        """Whether it is in the bundled lists, and not one that only WordNet names."""
        return self.name in kinds_by_alias()


@dataclass(frozen=True, eq=False)
class ContrastSet:
    kind: KnownKind
    # Its place in the file. An earlier set has the first claim on an edit.
    rank: int
    # None if its words are not inflected.
    part: Part | None
    # Each with its words, the plainest first.
    meanings: list[list[str]]
    interchangeable: bool


class Listing(NamedTuple):
    """Where a phrase stands in the lists, and in which form it was found."""

    within: ContrastSet
    meaning: int
    form: Inflection

    def rivals(self) -> list[str]:
        """The plainest word for each other meaning, inflected alike."""
        part = self.within.part
        others = [found[0] for meaning, found in enumerate(self.within.meanings) if meaning != self.meaning]
        if part is None:
            return others if self.form == Inflection.BASE else []
        return [_inflected(phrase, part, self.form) for phrase in others]

    def synonyms(self) -> list[str]:
        """The other words for its own meaning, inflected alike. It is among them itself."""
        own, part = self.within.meanings[self.meaning], self.within.part
        if part is None:
            return own if self.form == Inflection.BASE else []
        return [_inflected(phrase, part, self.form) for phrase in own]


class _ListedKind(TypedDict):
    """A table of the bundled file, whose opening comment describes each key."""

    description: str
    aliases: NotRequired[list[str]]
    swaps: NotRequired[list[str]]
    families: NotRequired[list[str]]
    wordnet: NotRequired[list[str]]


@cache
def _file() -> dict[str, _ListedKind]:
    return tomllib.loads(CONTRASTS.read_text(encoding="utf-8"))


def kind_called(name: str) -> KnownKind:
    return KnownKind(name, f"The texts differ in {_file()[name]['description']}.")


@cache
def kinds_by_alias() -> dict[str, str]:
    return {alias: name for name, kind in _file().items() for alias in (name, *kind.get("aliases", ()))}


@cache
def kinds_by_sense() -> dict[str, str]:
    """The kinds' names, by the names of the senses in WordNet that they cover."""
    return {sense: name for name, kind in _file().items() for sense in kind.get("wordnet", ())}


@cache
def _index() -> dict[str, list[tuple[ContrastSet, int]]]:
    index = defaultdict(list)
    lines = [
        (name, interchangeable, line)
        for name, kind in _file().items()
        for interchangeable, listed_sets in ((True, kind.get("swaps", [])), (False, kind.get("families", [])))
        for line in listed_sets
    ]
    for rank, (name, interchangeable, line) in enumerate(lines):
        label, _, listed = line.rpartition(": ")
        meanings = [meaning.split(", ") for meaning in listed.split(" | ")]
        contrasts = ContrastSet(kind_called(name), rank, _INFLECTED.get(label), meanings, interchangeable)
        for meaning, phrases in enumerate(meanings):
            for phrase in phrases:
                index[_plain(phrase)].append((contrasts, meaning))
    return dict(index)


def _plain(phrase: str) -> str:
    return " ".join(word for word in phrase.lower().replace("-", " ").split() if word not in _ARTICLES)


def _head(found: list[str], part: Part) -> int:
    """Which word of a phrase is inflected: `slows down`, but `parking lots`."""
    return len(found) - 1 if part == Part.NOUN else 0


def _inflected(phrase: str, part: Part, form: Inflection) -> str:
    found = phrase.split()
    head = _head(found, part)
    found[head] = inflect(found[head], part, form)
    return " ".join(found)


@lru_cache(50_000)
def listings(phrase: str) -> tuple[Listing, ...]:
    """Every place that the phrase has in the lists, in their order."""
    found = _plain(phrase).split()
    if not found:
        return ()
    places = [Listing(within, meaning, Inflection.BASE) for within, meaning in _index().get(" ".join(found), ())]
    for part in (Part.VERB, Part.NOUN, Part.ADJECTIVE):
        head = _head(found, part)
        base = base_form(found[head], part)
        if base and base != found[head]:
            listed_as = None if part == Part.ADJECTIVE else part
            places += [
                Listing(within, meaning, form_of(found[head], part))
                for within, meaning in _index().get(" ".join([*found[:head], base, *found[head + 1 :]]), ())
                if within.part == listed_as
            ]
    return tuple(sorted(places, key=lambda place: place.within.rank))


def synonyms(phrase: str) -> list[str]:
    """The listed words that can stand in its place and mean the same."""
    places = [listing for listing in listings(phrase) if listing.within.interchangeable]
    return list(dict.fromkeys(word for listing in places for word in listing.synonyms() if word != phrase))


def shared_sets(first: str, second: str) -> list[tuple[Listing, Listing]]:
    """The sets that hold both phrases, whether as rivals or as words for one meaning."""
    return [(one, other) for one in listings(first) for other in listings(second) if one.within is other.within]


def is_listed(edit: Edit) -> bool:
    """Whether one set holds both of its phrases."""
    return bool(shared_sets(edit.before, edit.after))


def is_many(word: str) -> bool:
    """Whether it is a number other than one."""
    return any(
        one.meaning != other.meaning and one.within.kind.name == "number" for one, other in shared_sets(word, "one")
    )


def listed_contrasts() -> list[Edit]:
    """Every two words of one set that can stand in each other's place. Verbs come as in "is walking"."""
    sets = {within for places in _index().values() for within, _ in places if within.interchangeable}
    found: list[Edit] = []
    for within in sorted(sets, key=lambda within: within.rank):
        plainest = [meaning[0] for meaning in within.meanings]
        if within.part == Part.VERB:
            plainest = [_inflected(phrase, Part.VERB, Inflection.ING) for phrase in plainest]
        found += (Edit(*both) for both in combinations(plainest, 2))
    return found


@cache
def words_by_kind() -> dict[KnownKind, list[str]]:
    """Every kind's listed phrases."""
    found = defaultdict(list)
    for phrase, places in _index().items():
        for kind in dict.fromkeys(within.kind for within, _ in places):
            found[kind].append(phrase)
    return dict(found)
