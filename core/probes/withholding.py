"""A set, or a part of one, has no score when too many of its questions have no answer.

It goes by the counts beside the scores, so it holds for those that an earlier release stored too.
"""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from multimon_core.compute.stats import wilson
from multimon_core.probes.results import MmmuCounts, MmmuScores, PopeMeasures, PopeScores
from multimon_core.vision.coverage import is_measured

Scores = TypeVar("Scores", bound=PopeScores | MmmuScores)


def why_unscored(part: PopeMeasures | MmmuCounts) -> str:
    """Empty if it has a score."""
    counts: Mapping[str, Any] = part
    lacking = counts.get("unanswered", 0) + counts.get("missing", 0)
    asked = lacking + (counts["questions"] if "questions" in counts else counts["total"])
    if is_measured(lacking, asked):
        return ""
    return f"No score: {lacking:,} of the {asked:,} questions have no answer, which is more than a tenth."


def withheld(scores: Scores) -> Scores:
    """The same, with the counts alone wherever there is no score."""
    parts = {name: list(map(_withheld, value)) for name, value in scores.items() if isinstance(value, list)}
    return cast(Scores, _withheld(scores) | parts)


def _withheld(part: Any) -> dict[str, Any]:
    if not (reason := why_unscored(part)):
        return part
    if "intervals" not in part:
        return part | {"accuracy": None, "low": 0.0, "high": 1.0, "reason": reason}
    intervals = {name: wilson(0, 0) for name in part["intervals"]}
    return part | dict.fromkeys(intervals) | {"intervals": intervals, "reason": reason}
