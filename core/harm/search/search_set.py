"""A search test's queries, each with the photos that fit it and those that fit its rival."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from multimon_core.harm.photos import Photo
from multimon_core.text.edits import Edit
from multimon_core.text.strings import digest

# The categories of the queries that no edit makes.
CONTROL, NEGATION, PRESENCE, KEPT = "control", "negation", "thing named", "kept queries"
# On each side of a query. The analyst has looked at a kept query's photos, so there one is enough.
FEWEST_PHOTOS = 2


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

    def reversed(self) -> "SearchQuery":
        return self._replace(
            text=self.rival,
            rival=self.text,
            contrast=self.contrast.reversed(),
            fitting=self.rivals,
            rivals=self.fitting,
        )

    @property
    def has_enough_photos(self) -> bool:
        return min(len(self.fitting), len(self.rivals)) >= (1 if self.category == KEPT else FEWEST_PHOTOS)


@dataclass(frozen=True)
class SearchSet:
    """No model has a part in making it, so every encoder can take the same one."""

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
            sides = _identities(query.fitting), _identities(query.rivals)
            groups.setdefault(query.category, []).append(digest(query.text, query.weight, *sides))
        return digest(_identities(self.photos), sorted(map(sorted, groups.values())))

    def on(self, photos: Collection[Photo]) -> "SearchSet":
        """The same test on some of its photos, without the queries that then have too few on a side."""
        chosen = set(photos)

        def among(own: Iterable[Photo]) -> tuple[Photo, ...]:
            return tuple(photo for photo in own if photo in chosen)

        queries = (query._replace(fitting=among(query.fitting), rivals=among(query.rivals)) for query in self.queries)
        return SearchSet(list(among(self.photos)), [query for query in queries if query.has_enough_photos])


def _identities(photos: Iterable[Photo]) -> list[str]:
    return sorted(photo.identity for photo in photos)
