"""A search test's queries, each with the photos that fit it and those that fit its rival."""

from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from multimon_core.harm.photos import Photo
from multimon_core.text.edits import Edit
from multimon_core.text.strings import digest

# The categories of the queries that no edit makes.
CONTROL, NEGATION, PRESENCE, KEPT = "control", "negation", "two things", "kept queries"
# On each side of a query: to build it, and to keep it where only some of the photos are searched.
ENOUGH_PHOTOS, FEWEST_PHOTOS = 3, 2

# The fields of a query that hold photos.
SIDES = ("fitting", "rivals", "likely_fitting", "likely_rivals")


class SearchQuery(NamedTuple):
    """For example "red shirt", whose rival is "blue shirt", by the contrast red → blue in the context "shirt"."""

    text: str
    rival: str
    category: str
    contrast: Edit
    context: str
    fitting: tuple[Photo, ...]
    rivals: tuple[Photo, ...]
    # How often it is asked, by the team's log.
    weight: float = 1.0
    # Photos that are said to fit one side, but not surely enough to be ranked against the other. They count in the top.
    likely_fitting: tuple[Photo, ...] = ()
    likely_rivals: tuple[Photo, ...] = ()

    def reversed(self) -> "SearchQuery":
        return self._replace(
            text=self.rival,
            rival=self.text,
            contrast=self.contrast.reversed(),
            fitting=self.rivals,
            rivals=self.fitting,
            likely_fitting=self.likely_rivals,
            likely_rivals=self.likely_fitting,
        )

    def among(self, photos: Container[Photo]) -> "SearchQuery":
        sides: dict[str, Any] = {side: tuple(one for one in getattr(self, side) if one in photos) for side in SIDES}
        return self._replace(**sides)

    @property
    def has_enough_photos(self) -> bool:
        """A kept query's photos were looked at, and a control's is its caption's own. There one is enough."""
        fewest = 1 if self.category in (KEPT, CONTROL) else FEWEST_PHOTOS
        return min(len(self.fitting), len(self.rivals)) >= fewest


@dataclass(frozen=True)
class SearchSet:
    """The encoder under test has no part in making it, so every encoder can take the same one."""

    # All that a query searches, of which most fit neither side.
    photos: list[Photo]
    # With those of the control.
    queries: list[SearchQuery]

    @property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(query.text for query in self.queries))

    @property
    def categories(self) -> list[str]:
        """Without the control."""
        return list(dict.fromkeys(query.category for query in self.queries if query.category != CONTROL))

    @property
    def key(self) -> str:
        """The same for the same queries on the same photos, whatever the photos and the categories are called."""
        groups: dict[str, list[str]] = {}
        for query in self.queries:
            sides = (_identities(getattr(query, side)) for side in SIDES)
            groups.setdefault(query.category, []).append(digest(query.text, query.weight, *sides))
        return digest(_identities(self.photos), sorted(map(sorted, groups.values())))

    def on(self, photos: Collection[Photo]) -> "SearchSet":
        """The same test on some of its photos, without the queries that then have too few on a side."""
        chosen = set(photos)
        queries = (query.among(chosen) for query in self.queries)
        searched = [photo for photo in self.photos if photo in chosen]
        return SearchSet(searched, [query for query in queries if query.has_enough_photos])


def _identities(photos: Iterable[Photo]) -> list[str]:
    return sorted(photo.identity for photo in photos)
