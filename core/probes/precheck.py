"""A quick check of the files of a job that asks or scores, so that a bad one is refused before a worker starts."""

from pathlib import Path

from multimon_core.probes.jobs import MmmuAskArgs, MmmuScoreArgs, PopeAskArgs, PopeScoreArgs
from multimon_core.probes.mmmu_files import read_items
from multimon_core.probes.pope_files import read_askable
from multimon_core.probes.pope_matching import read_answered

# These files are read whole, which above this size takes seconds.
_LARGEST = 10_000_000


def precheck_pope_questions(args: PopeAskArgs) -> None:
    if _is_small(args.questions):
        read_askable(Path(args.questions), args.reading, Path(args.key) if args.key else None)


def precheck_pope_answers(args: PopeScoreArgs) -> None:
    answers = args.answers or args.questions
    if _is_small(args.questions) and _is_small(answers):
        read_answered(args)


def precheck_mmmu_questions(args: MmmuAskArgs) -> None:
    if _is_small(args.questions):
        read_items([args.questions], args.images, args.reading)


def precheck_mmmu_outputs(args: MmmuScoreArgs) -> None:
    for source in filter(None, (*args.outputs, args.answers, args.questions)):
        if _is_small(source):
            read_items([source], args.images, args.reading)


def _is_small(name: str) -> bool:
    return Path(name).is_file() and Path(name).stat().st_size < _LARGEST
