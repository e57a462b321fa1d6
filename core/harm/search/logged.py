"""The queries of a team's own log, each with the photos that fit it and those that fit its strongest rival."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from multimon_core.harm.photos import Photo
from multimon_core.harm.search.inventories import Inventory, denial_of, in_order
from multimon_core.harm.search.phrases import Contrast, Phrases
from multimon_core.harm.search.search_set import NEGATION, PRESENCE, SearchQuery
from multimon_core.models.query_correction import Parts


class LogMatcher:
    def __init__(
        self, phrases: Phrases, contrasts: Mapping[str, Sequence[Contrast]], inventories: Sequence[Inventory]
    ) -> None:
        """`contrasts` has each category's, by its name."""
        self._phrases, self._reading = phrases, phrases.reading
        self._by_word: defaultdict[str, list[tuple[str, Contrast]]] = defaultdict(list)
        for category, own in contrasts.items():
            for way in (way for contrast in own for way in (contrast, contrast.reversed())):
                for word in {self._reading.split(form)[0].text for form in way.own}:
                    self._by_word[word].append((category, way))
        # Each object or value by its stems, the longest first, so that a hot dog is not read as a dog.
        values = [(self._reading.telling_stems(value), value, one) for one in inventories for value in one.having]
        self._values = sorted((one for one in values if one[0]), key=lambda one: -len(one[0]))

    def query(self, text: str) -> SearchQuery | None:
        """None where nothing tells which photos do not fit it."""
        parts = self._reading.language.split(text)
        left = self._reading.split(" ".join([parts.affirmed, *parts.denied]))
        if any(self._reading.is_negator(word.text) for word in left):
            # It is part of a name, as in "a no entry sign", or what it denies is not clear.
            return None
        if parts.denied:
            candidates = list(self._denying(text, parts))
        else:
            candidates = [*self._by_inventory(text), *self._by_phrase(text)]
        usable = [one for one in candidates if one.has_enough_photos]
        return max(usable, key=lambda one: min(len(one.fitting), len(one.rivals)), default=None)

    def _by_phrase(self, text: str) -> Iterator[SearchQuery]:
        for one in dict.fromkeys(word.text for word in self._reading.split(text)):
            yield from filter(None, (self._phrases.as_asked(text, *known) for known in self._by_word.get(one, ())))

    def _by_inventory(self, text: str) -> Iterator[SearchQuery]:
        values, rest = self._read(text)
        for value, inventory in values:
            others = [one for one in values if one != (value, inventory)]
            if (among := self._having(others, rest)) is not None:
                lacking = inventory.lacking(value, self._phrases)
                sides = in_order(among & inventory.having[value]), in_order(among & lacking)
                context = " ".join([*(other for other, _ in others), *rest])
                contrast, category = denial_of(value).reversed(), inventory.column or PRESENCE
                yield SearchQuery(text, f"{context}, {contrast.after}", category, contrast, context, *sides)

    def _denying(self, text: str, parts: Parts) -> Iterator[SearchQuery]:
        """Only where something is wanted, and one listed thing is not."""
        said = parts.affirmed
        values, rest = self._read(", ".join(parts.denied))
        among = self._having(*self._read(said))
        if len(values) == 1 and not rest and among is not None:
            ((value, inventory),) = values
            lacking = inventory.lacking(value, self._phrases)
            sides = in_order(among & lacking), in_order(among & inventory.having[value])
            yield SearchQuery(text, f"{said}, {value}", NEGATION, denial_of(value), said, *sides)

    def _read(self, text: str) -> tuple[list[tuple[str, Inventory]], list[str]]:
        """The objects and values that a text names, and its other words."""
        left = [word.text for word in self._reading.split(text) if not self._reading.names_nothing(word.text)]
        own, found = list(map(self._reading.stem, left)), []
        for wanted, value, inventory in self._values:
            for start in [at for at in range(len(own)) if own[at : at + len(wanted)] == wanted][:1]:
                found.append((value, inventory))
                del left[start : start + len(wanted)], own[start : start + len(wanted)]
        return found, left

    def _having(self, values: Sequence[tuple[str, Inventory]], rest: Sequence[str]) -> set[Photo] | None:
        sets = [inventory.having[value] for value, inventory in values]
        if (named := self._phrases.naming(*rest)) is not None:
            sets.append(named)
        return set.intersection(*sets) if sets else None
