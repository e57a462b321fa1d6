"""Queries from object lists and attribute columns. Unlike captions, these can say what a photo does not show."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, permutations
from pathlib import Path
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.harm.jobs import WithQueries
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.phrases import Phrases
from multimon_core.harm.search.reading import Reading
from multimon_core.harm.search.search_set import ENOUGH_PHOTOS, NEGATION, PRESENCE, SearchQuery
from multimon_core.progress import Progress
from multimon_core.readers.attributes import read_attributes
from multimon_core.readers.image_names import ImageNames
from multimon_core.readers.objects import read_objects
from multimon_core.text.edits import Edit
from multimon_core.text.words import stems

# Only the commonest are paired, which bounds the time.
_MOST_OBJECTS, _MOST_VALUES, _MOST_THINGS = 300, 40, 60
# To deny one of two or three values is only to ask for another.
_FEWEST_VALUES_TO_DENY = 4


class Inventory(NamedTuple):
    """A photo that it does not list is on no side of any query."""

    # The attribute's column. Empty for lists of objects.
    column: str
    # The photos that have each object or value, the commonest first.
    having: dict[str, set[Photo]]
    listed: set[Photo]

    def lacking(self, value: str, phrases: Phrases) -> set[Photo]:
        """Navy blue does not count as "not blue". A hot dog is no dog, though."""
        alike = [other for other in self.having if other == value or (self.column and _share_a_word(other, value))]
        # The title may tell of a second colour that the column leaves out.
        named = phrases.naming(value) or ()
        return self.listed.difference(named, *(self.having.get(other, ()) for other in alike))


def read_inventories(args: WithQueries, photos: Sequence[Photo], progress: Progress) -> list[Inventory]:
    found = []
    if args.objects:
        lists = read_objects(Path(args.objects), args.reading)
        names = ImageNames(lists, args.objects)
        listed = {photo: lists[name] for photo in photos if (name := names.find(photo.name)) is not None}
        if not listed:
            raise InputError(f"{args.objects} lists none of the table's photos, such as {photos[0].name}. Check both.")
        if unlisted := len(photos) - len(listed):
            progress.note(f"{args.objects} lacks {unlisted:,} of the photos, so these test no query about objects.")
        found.append(_inventory("", listed))
    if args.attribute:
        for column, values in read_attributes(Path(args.table), args.attribute, args.column, args.reading).items():
            found.append(_inventory(column, {photo: values[photo.name] for photo in photos if photo.name in values}))
    return found


def _inventory(column: str, listed: dict[Photo, set[str]]) -> Inventory:
    having: defaultdict[str, set[Photo]] = defaultdict(set)
    for photo, values in listed.items():
        for value in values:
            having[value].add(photo)
    return Inventory(column, dict(sorted(having.items(), key=lambda item: (-len(item[1]), item[0]))), set(listed))


def in_order(photos: set[Photo]) -> tuple[Photo, ...]:
    return tuple(sorted(photos, key=lambda photo: photo.row or 0))


def inventory_queries(inventories: Sequence[Inventory], phrases: Phrases, count: int) -> list[SearchQuery]:
    """At most `count` for each category, those with the most photos first."""
    drafts = chain(
        *(_of_attribute(one, phrases) if one.column else _of_objects(one, phrases.reading) for one in inventories)
    )
    ranked = sorted(drafts, key=lambda both: -min(len(both[0].fitting), len(both[0].rivals)))
    taken: Counter[str] = Counter()
    queries: list[SearchQuery] = []
    for together in ranked:
        after = taken + Counter(query.category for query in together)
        fits = all(after[query.category] <= count for query in together)
        if fits and not phrases.reading.marks_a_person(together[0].text, together[0].rival):
            taken = after
            queries += together
    return queries


def _of_objects(inventory: Inventory, reading: Reading) -> Iterator[tuple[SearchQuery, ...]]:
    for thing, other in permutations(list(inventory.having)[:_MOST_OBJECTS], 2):
        both = inventory.having[thing] & inventory.having[other]
        is_tested = min(len(both), len(inventory.having[thing]) - len(both)) >= ENOUGH_PHOTOS
        if is_tested and (texts := reading.of_objects(thing, other)):
            sides = in_order(inventory.having[thing] - both), in_order(both)
            denial = SearchQuery(*texts, NEGATION, denial_of(other), thing, *sides)
            yield denial, denial.reversed()._replace(category=PRESENCE)


def _of_attribute(inventory: Inventory, phrases: Phrases) -> Iterator[tuple[SearchQuery, ...]]:
    values, things = list(inventory.having)[:_MOST_VALUES], phrases.things()
    telling_stems = phrases.reading.telling_stems
    thing_stems = {one for thing in things for one in telling_stems(thing)}
    # A column of kinds of product names the things themselves. Any other describes those that the captions name.
    names_things = 2 * sum(bool(thing_stems.intersection(telling_stems(value)[-1:])) for value in values) > len(values)
    own_stems = {one for value in values for one in telling_stems(value)}
    lacking = {value: inventory.lacking(value, phrases) for value in values}
    for thing in (
        [""] if names_things else [one for one in things if own_stems.isdisjoint(telling_stems(one))][:_MOST_THINGS]
    ):
        among = (phrases.naming(thing) or set()) if thing else inventory.listed
        own = {value: found for value in values if len(found := inventory.having[value] & among) >= ENOUGH_PHOTOS}
        without = {value: lacking[value] & among for value in own}
        for value, other in combinations(own, 2):
            fitting, rivals = own[value] & without[other], own[other] & without[value]
            if min(len(fitting), len(rivals)) >= ENOUGH_PHOTOS:
                texts = f"{value} {thing}".strip(), f"{other} {thing}".strip()
                sides = in_order(fitting), in_order(rivals)
                query = SearchQuery(*texts, inventory.column, Edit(value, other), thing, *sides)
                yield query, query.reversed()
        for value in own if thing and len(values) >= _FEWEST_VALUES_TO_DENY else ():
            if len(without[value]) >= ENOUGH_PHOTOS and (denial := phrases.reading.denying(thing, value)):
                texts = denial, f"{value} {thing}"
                sides = in_order(without[value]), in_order(own[value])
                yield (SearchQuery(*texts, NEGATION, denial_of(value), thing, *sides),)


def denial_of(value: str) -> Edit:
    return Edit(f"no {value}", value)


def _share_a_word(first: str, second: str) -> bool:
    return not set(stems(first)).isdisjoint(stems(second))
