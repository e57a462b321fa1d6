"""The jobs of the Lengths tool."""

from typing import TypedDict

from multimon_core.config.options import InputPath, option
from multimon_core.jobs.arguments import WithColumn
from multimon_core.jobs.kinds import JobKind
from multimon_core.readers import kinds


class MeasureArgs(WithColumn):
    TABLES = [kinds.CORPUS]
    table: InputPath = option("A file of captions.", positional=True)
    most: int = option("The most words that a caption may have.", default=20, least=1, label="Most words")


class Measured(TypedDict):
    captions: int
    too_long: int


MEASURE = JobKind(
    "lengths-measure",
    "Measuring lengths",
    MeasureArgs,
    Measured,
    run="lengths.measuring:measure",
    help="Find the captions that have too many words.",
    in_manifest=True,
)
