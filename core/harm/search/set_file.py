"""A search test as one JSON document, which a session stores and an export writes beside its trials."""

from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.export.manifest import SEARCH_ENDING
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import SIDES, SearchQuery, SearchSet
from multimon_core.media.pictures import Picture
from multimon_core.text.edits import Edit

FORMAT = "multimon-search-1"
# They are for the guard on plain retrieval.
_CAPTIONS_KEPT = 2


class SavedSearch(NamedTuple):
    tests: SearchSet
    # How many distinct images its table has, which is how many rows a file of their vectors has.
    rows: int


def search_path(exported: Path) -> Path:
    return exported.with_name(exported.name + SEARCH_ENDING)


def as_document(saved: SavedSearch) -> dict[str, Any]:
    place_of = {photo: place for place, photo in enumerate(saved.tests.photos)}
    photos = [
        {
            "image": photo.name,
            "picture": list(photo.picture),
            "content": photo.content,
            "row": photo.row,
            "captions": photo.captions[:_CAPTIONS_KEPT],
        }
        for photo in saved.tests.photos
    ]
    queries = [
        query._asdict()
        | {"contrast": [query.contrast.before, query.contrast.after]}
        | {side: [place_of[photo] for photo in getattr(query, side)] for side in SIDES}
        for query in saved.tests.queries
    ]
    return {"format": FORMAT, "rows": saved.rows, "photos": photos, "queries": queries}


def from_document(document: dict[str, Any]) -> SavedSearch:
    photos = [
        Photo(one["image"], Picture(*one["picture"]), one["captions"], one["row"], one["content"])
        for one in document["photos"]
    ]
    queries = []
    for one in document["queries"]:
        sides = {side: tuple(photos[place] for place in one[side]) for side in SIDES}
        queries.append(SearchQuery(**one | sides | {"contrast": Edit(*one["contrast"])}))
    return SavedSearch(SearchSet(photos, queries), document["rows"])
