"""A search test as one JSON document, which a session stores and an export writes beside its trials."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from multimon_core.config.paths import file_sha256
from multimon_core.export.manifest import SEARCH_ENDING
from multimon_core.harm.photos import Photo
from multimon_core.harm.search.search_set import CONTROL, SIDES, SearchQuery, SearchSet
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


class SearchEntry(TypedDict):
    """What a manifest says of the search test, under `search`. `check` holds the file to it."""

    file: str
    sha256: str
    queries: int
    photos: int


def write_search(path: Path, saved: SavedSearch, name: str = "") -> SearchEntry:
    """`name` is what the file will be called, if it is written under another."""
    path.write_text(json.dumps(as_document(saved)) + "\n", encoding="utf-8")
    queries = sum(query.category != CONTROL for query in saved.tests.queries)
    return SearchEntry(
        file=name or path.name, sha256=file_sha256(path), queries=queries, photos=len(saved.tests.photos)
    )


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
