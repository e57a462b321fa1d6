"""The jobs that search photos for a typed query."""

from dataclasses import replace
from typing import Any, TypedDict

from multimon_core.config.options import InputPath, ModelId, option
from multimon_core.harm.jobs import WithPhotos
from multimon_core.jobs.kinds import JobKind, Pace
from multimon_core.settings import ENCODER


class QueryArgs(WithPhotos):
    table: InputPath = option(
        "Photos, with or without captions.", positional=True, hint="a table with the column image, or a folder"
    )
    text: str = option("What to search for.", positional=True)
    top: int = option("How many photos to list.", default=10, least=1)
    beside: str | None = option("A second query, to list beside the first.", default=None, metavar="TEXT")
    beside_encoder: ModelId | None = option(
        "A second encoder, such as a repair's folder, to list beside the first.",
        default=None,
        metavar="ID",
        label="Second encoder",
        hint="such as a repair's folder; empty for none",
    )


class FoundPhoto(TypedDict):
    # As its table has it.
    image: str
    # The cosine to the query.
    score: float
    caption: str | None
    # The fields of a `Picture`, and a hash of its bytes if they can be read.
    picture: list[Any]
    content: str | None
    mark: str | None
    marked_by: str | None


class Ranking(TypedDict):
    text: str
    encoder: str
    # How many were searched.
    photos: int
    # The best first.
    results: list[FoundPhoto]
    # Without loading the model and the photos' vectors.
    seconds: float


class Searched(Ranking):
    beside: Ranking | None


QUERY = JobKind(
    "query",
    "Searching photos",
    QueryArgs,
    Searched,
    run="harm.search.querying:query",
    help="Search a table's photos, and list the best. A second query or encoder can stand beside them.",
    settings=ENCODER,
    pace=Pace.QUICK,
    # Its own queue: a search waits for no test of harm, and two never encode the same photos at once.
    between=("search",),
)
# The first query may have to encode every photo, so the app lets it take turns with other jobs.
FIRST_QUERY = replace(QUERY, name="query-first", title="Indexing photos", pace=Pace.LONG)
