"""The one job that only the demo has: it ends the main job's demo with one query, before and after the repair."""

from typing import Literal, TypedDict

from multimon_core.config.options import OutputPath, option
from multimon_core.harm.jobs import HARM
from multimon_core.harm.results import Outranked, Search
from multimon_core.harm.search.query_jobs import FoundPhoto
from multimon_core.jobs.arguments import Arguments
from multimon_core.jobs.kinds import JobKind
from multimon_core.settings import ENCODER


class ExampleArgs(Arguments):
    # No `InputPath`, since the job is queued before the repair has made the folder.
    repair: str = option()
    # For the table of the held-out pictures.
    out: OutputPath = option()


class ShownPhoto(FoundPhoto):
    # By what was drawn in it.
    fits: Literal["query", "rival", "neither"]


class Measured(TypedDict):
    """One encoder on the held-out pictures."""

    encoder: str
    query: Outranked
    top: list[ShownPhoto]
    # By name, the worst before the repair first, and the control last.
    categories: dict[str, Search]


class Example(TypedDict):
    text: str
    rival: str
    category: str
    # The words by which the query and its rival differ.
    contrast: list[str]
    # How many were searched.
    photos: int
    before: Measured
    after: Measured


EXAMPLE = JobKind(
    "demo-example",
    "Demo's query",
    ExampleArgs,
    Example,
    run="demos.example:show_example",
    settings=ENCODER,
    between=HARM.between,
)
