"""The job that repairs an encoder."""

from enum import StrEnum, auto
from typing import Any

from multimon_core.config.options import InputPath, NewFolder, option
from multimon_core.harm.jobs import HARM, WithQueries
from multimon_core.jobs.kinds import JobKind
from multimon_core.readers import kinds
from multimon_core.repair.results import Repaired
from multimon_core.settings import CAPTIONS, ENCODER


def _by_device(help: str, most: int) -> Any:
    return option(f"{help} The default suits the device.", default=None, least=1, most=most, hint="suits the device")


class Method(StrEnum):
    AUTO = auto()
    QUERIES = auto()
    TOWER = auto()
    BOTH = auto()


class RepairArgs(WithQueries):
    TABLES = [kinds.CAPTIONS, kinds.OBJECTS, kinds.QUERIES, kinds.POOL]
    out: NewFolder = option("A new folder for the repaired encoder.", label="To")
    method: Method = option(
        "queries corrects each query's vector, in seconds. tower trains the text tower. "
        "auto tries these and both together, and picks on validation photos.",
        default=Method.AUTO,
    )
    steps: int | None = _by_device("How many steps to train the tower for.", 100_000)
    layers: int | None = _by_device("How many of the text tower's last layers to train.", 1000)
    count: int | None = _by_device("The most queries, and held-out edited captions, for each category.", 20_000)
    rate: float | None = option(
        "The highest learning rate. The default suits the device.", default=None, least=0, most=1, above=True
    )
    zero_shot: InputPath | None = option(
        "A table of images with the column label, for the guard on zero-shot accuracy. "
        "Default: the held-out photos, by the main thing in their captions.",
        default=None,
        metavar="TABLE",
    )


REPAIR = JobKind(
    "repair",
    "Repair",
    RepairArgs,
    Repaired,
    run="repair.repairing:repair",
    precheck="readers.precheck:precheck_captions",
    help="Mend the encoder's text side for the categories, and judge it on a search of held-out photos.",
    settings=(*ENCODER, *CAPTIONS),
    in_manifest=True,
    between=HARM.between,
)
