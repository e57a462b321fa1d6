"""Finding the names of objects in a caption."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_WORD = re.compile(r"[^\W_]+")
_IRREGULAR = {"child": "children", "mouse": "mice", "goose": "geese", "ox": "oxen", "tooth": "teeth", "foot": "feet"}
# Before another object's name these only describe it: a baby elephant is no person.
_DESCRIBING = ("baby", "adult", "male", "female", "mother", "passenger")
_PARTS = ("toilet seat", "toilet bowl")
# The published CHAIR's exemptions: a bow tie is one tie, two phrases name no object, and a toilet has a seat.
_WHOLES = {"bow tie": "tie"}
_NO_OBJECTS = {("train", "track"), ("train", "tracks"), ("home", "plate"), ("home", "plates")}
_SEATS, _TOILETS = {"seat", "seats"}, {"toilet", "toilets"}


class Mention(NamedTuple):
    object: str
    start: int
    end: int
    # The word often means something else, as `table` for a dining table.
    loose: bool


def _forms(word: str) -> set[str]:
    plurals = {f"{word}es" if word.endswith(("s", "x", "ch", "sh", "o")) else f"{word}s", _IRREGULAR.get(word, word)}
    for ending, plural in (("y", "ies"), ("fe", "ves"), ("f", "ves"), ("man", "men"), ("o", "os")):
        if word.endswith(ending):
            plurals.add(word.removesuffix(ending) + plural)
    return plurals


def _joins(text: str, found: list[re.Match[str]], position: int) -> bool:
    """Whether this word and the next make one phrase."""
    return text[found[position].end() : found[position + 1].start()].strip() in ("", "-")


class Vocabulary:
    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        """Each row is an object's name and its synonyms."""
        self._names: dict[tuple[str, ...], tuple[str, bool]] = {}
        self._longest = 0
        for row in rows:
            for name in row:
                self._add(name.lstrip("~"), row[0], name.startswith("~"))
        for part in _PARTS:
            if owner := self.object_of(part.split()[0]):
                self._add(part, owner, False)
        for phrase, head in _WHOLES.items():
            if (owner := self.object_of(head)) and not self.object_of(phrase):
                self._add(phrase, owner, False)

    def _add(self, name: str, subject: str, loose: bool) -> None:
        if words := _WORD.findall(name):
            # A name's own spelling beats another's plural: glasses are not two of a glass.
            if self.object_of(name) != name:
                self._names[tuple(words)] = subject, loose
            for form in _forms(words[-1]):
                if self._names.get(plural := (*words[:-1], form), ("", True))[1]:
                    self._names[plural] = subject, loose
            self._longest = max(len(words), self._longest)

    def object_of(self, name: str) -> str | None:
        found = self._names.get(tuple(_WORD.findall(name.casefold())))
        return found[0] if found else None

    def adopt(self, names: Iterable[str]) -> dict[str, str]:
        """Each of a list's or detector's names as an object here. One that is unknown or loose becomes an object."""
        names = sorted(names)
        for name in names:
            if self._names.get(tuple(_WORD.findall(name.casefold())), ("", True))[1]:
                self._add(name.casefold(), name.casefold(), False)
        return {name: self.object_of(name) or name for name in names}

    def mentions(self, text: str) -> Iterator[Mention]:
        """The longest name wins, so a hot dog is no dog."""
        found = list(_WORD.finditer(text))
        spelled = [word[0].casefold() for word in found]
        has_toilet, position = not _TOILETS.isdisjoint(spelled), 0
        while position < len(found):
            length, entry = self._name_at(text, found, position)
            if length == 1 and tuple(spelled[position : position + 2]) in _NO_OBJECTS and _joins(text, found, position):
                length, entry = 2, None
            elif length == 1 and has_toilet and spelled[position] in _SEATS:
                entry = None
            describes = found[position][0].casefold() in _DESCRIBING and self._describes(text, found, position)
            if entry and not describes:
                yield Mention(entry[0], found[position].start(), found[position + length - 1].end(), entry[1])
            position += length

    def _describes(self, text: str, found: list[re.Match[str]], position: int) -> bool:
        following = found[position + 1 : position + 2]
        return bool(
            following
            and text[found[position].end() : following[0].start()].isspace()
            and (self._name_at(text, found, position + 1)[1] or following[0][0].casefold() in ("animal", "cub"))
        )

    def _name_at(self, text: str, found: list[re.Match[str]], position: int) -> tuple[int, tuple[str, bool] | None]:
        for length in range(min(self._longest, len(found) - position), 0, -1):
            words = found[position : position + length]
            entry = self._names.get(tuple(word[0].casefold() for word in words))
            if entry and not re.search(r"[.,;!?]", text[words[0].start() : words[-1].end()]):
                return length, entry
        return 1, None
