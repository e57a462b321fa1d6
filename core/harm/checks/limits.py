"""Limits for single categories, each on the best measure that the set has of it."""

from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.errors import InputError
from multimon_core.harm.checks.jobs import CheckArgs
from multimon_core.harm.checks.results import LimitMeasure
from multimon_core.harm.checks.set_on_photos import category_of, is_trial, names_a_photo
from multimon_core.pairs.scoring.pair_files import PairRow


class Limit(NamedTuple):
    category: str
    measure: LimitMeasure
    most: float


def limits_of(args: CheckArgs, searched: Sequence[str], rows: Sequence[PairRow]) -> list[Limit]:
    """`searched` are the categories of the set's search test."""
    measures: dict[str, LimitMeasure] = dict.fromkeys(searched, "outranked")
    for name in dict.fromkeys(map(category_of, rows)):
        own = [row for row in rows if category_of(row) == name]
        on_photos = any(map(is_trial, own)) or (args.max_rate is None and all(map(names_a_photo, own)))
        measures.setdefault(name, "wrong" if on_photos else "collisions")
    limits = []
    for typed, most in args.limits():
        # A table of the user's own may spell one category in two ways.
        if not (names := [name for name in measures if name.casefold() == typed.casefold()]):
            raise InputError(f"The set has no category {typed}. Give --limit one of: {', '.join(measures)}.")
        limits += [Limit(name, measures[name], most) for name in names]
    return limits
