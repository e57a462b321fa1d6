"""The job that checks a checkpoint."""

from multimon_core.config.options import InputPath, option
from multimon_core.harm.checks.results import Checked
from multimon_core.jobs.arguments import WithImageFolder
from multimon_core.jobs.kinds import JobKind
from multimon_core.pairs.jobs import WithPairColumns
from multimon_core.settings import SCORING


class CheckArgs(WithImageFolder, WithPairColumns):
    table: InputPath = option("An exported set.", positional=True, metavar="SET")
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


CHECK = JobKind(
    "check",
    "Checking a set",
    CheckArgs,
    Checked,
    "harm.checks.checking:check",
    "Score an exported set again, as a regression test.",
    SCORING,
    precheck="pairs.scoring.pair_files:precheck_pairs",
    between=("pairs",),
)
