"""The export of a test set, and the jobs that check a checkpoint and compare encoders."""

import re

from multimon_core.config.options import InputPath, ModelId, Option, option
from multimon_core.errors import InputError
from multimon_core.harm.checks.results import Checked, ComparedOnPhotos
from multimon_core.harm.jobs import WithQueries
from multimon_core.jobs.arguments import WithImageFolder
from multimon_core.jobs.kinds import JobKind
from multimon_core.pairs.exports.splits import WithSplit
from multimon_core.pairs.jobs import WithPairColumns
from multimon_core.settings import CAPTIONS, SCORING
from multimon_core.tool import ExportArgs

# A form gives its limits on one line. A comma elsewhere is part of a category's name.
_BETWEEN_LIMITS = re.compile(r"(?<=\d)\s*,(?=.*=)")
_SHARE = Option(types=(float,), least=0, most=1)


class PhotosExportArgs(WithSplit, ExportArgs):
    everything: bool = option(
        "The trials that were got right too.", default=False, flag="all", label="Trials", words=("wrong", "all")
    )


class CheckArgs(WithImageFolder, WithPairColumns):
    table: InputPath = option("An exported set, or its search test alone.", positional=True, metavar="SET")
    max_rate: float | None = option(
        "Exit with status 1 if more than this share still fails.", default=None, least=0, most=1, hint="no limit"
    )
    max_wrong: float | None = option(
        "Exit with status 1 if more than this share of the set's photos prefer the false caption.",
        default=None,
        least=0,
        most=1,
        hint="no limit",
    )
    percentile: float | None = option(
        "Judge by this percentile of true paraphrases, not by a raw cosine.", default=None, least=0, most=1
    )
    max_outranked: float | None = option(
        "Exit with status 1 if, in the set's search test, a rival's photo outranks a fitting one more often than this.",
        default=None,
        least=0,
        most=1,
        hint="no limit",
    )
    limit: tuple[str, ...] = option(
        "A limit for one category: on its share outranked if it has a search test, or else on its share wrong on "
        "photos, or else on its share that still collides.",
        default=(),
        metavar="CATEGORY=R",
        label="Limits",
        hint="optional: such as colour=0.2, count=0.4",
    )
    baseline: ModelId | None = option(
        "Exit with status 1 on a sure loss against this encoder: in any category, overall, or in plain retrieval.",
        default=None,
        hint="optional: fail on a sure loss against this encoder",
    )
    image_embeddings: InputPath | None = option(
        "A .npy file of image vectors: the one that `harm` took or, for a set with no search test, "
        "one row for each of the set's distinct images.",
        default=None,
        label="Image vectors",
        hint="optional: the .npy file that harm took",
    )

    def limits(self) -> list[tuple[str, float]]:
        found = []
        for typed in (part for line in self.limit for part in _BETWEEN_LIMITS.split(line)):
            name, _, share = typed.rpartition("=")
            if not name.strip():
                raise InputError(f"A limit reads CATEGORY=R, such as colour=0.2, and not {typed!r}.")
            found.append((name.strip(), _SHARE.parse(share, called=f"The limit of {name.strip()}")))
        return found


class ComparePhotosArgs(WithQueries):
    table: InputPath = option(
        "Photos with their captions. The encoders then take one search test on these.",
        flag="photos",
        metavar="TABLE",
        label="Photos",
        hint="with the columns image and caption",
    )
    encoders: tuple[ModelId, ...] = option(
        "An encoder to compare. One alone meets the session's.",
        flag="encoder",
        label="Encoders",
        hint="with commas; the others are held against the first",
    )
    count: int | None = option(
        "The most queries for each category. Default: 200.",
        default=None,
        least=2,
        most=20_000,
        label="Per category",
        hint="200",
    )


COMPARE_PHOTOS = JobKind(
    "compare-photos",
    "Comparing encoders on photos",
    ComparePhotosArgs,
    ComparedOnPhotos,
    run="harm.checks.comparing:compare_on_photos",
    precheck="readers.precheck:precheck_captions",
    settings=("encoder_url", *CAPTIONS),
    between=("pairs",),
)
CHECK = JobKind(
    "check",
    "Checking a set",
    CheckArgs,
    Checked,
    "harm.checks.checking:check",
    "Score an exported set again, as a regression test.",
    SCORING,
    precheck="harm.checks.exported_set:precheck_set",
    between=("pairs",),
)
