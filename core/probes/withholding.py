"""A set, or a part of one, has no score when too many of its questions have no answer.

It goes by the counts beside the scores, so it holds for stored scores too.
"""

from typing import Any, TypeVar, cast

from multimon_core.compute.stats import wilson
from multimon_core.gate import is_measured
from multimon_core.probes.results import MmmuScores, PopeScores

Scores = TypeVar("Scores", bound=PopeScores | MmmuScores)


def withheld(scores: Scores) -> Scores:
    """The same, with the counts alone wherever there is no score.

    Where the model left much of the set unanswered, the parts that it happened to answer are no fair sample either.
    Outputs that cover only some subjects do speak for those.
    """
    of_all = _reason(scores, "unanswered")
    parts = {
        name: [_withheld(part, of_all) for part in value] for name, value in scores.items() if isinstance(value, list)
    }
    return cast(Scores, _withheld(scores, of_all) | parts)


def _reason(part: Any, *causes: str) -> str:
    """Empty if it has a score."""
    lacking = sum(part.get(cause, 0) for cause in causes)
    asked = lacking + (part["questions"] if "questions" in part else part["total"])
    if is_measured(lacking, asked):
        return ""
    return f"No score: {lacking:,} of the {asked:,} questions have no answer, which is more than a tenth."


def _withheld(part: Any, reason_of_set: str) -> dict[str, Any]:
    if not (reason := _reason(part, "unanswered", "missing") or reason_of_set):
        return part
    if "intervals" not in part:
        return part | {"accuracy": None, "low": 0.0, "high": 1.0, "reason": reason}
    intervals = {name: wilson(0, 0) for name in part["intervals"]}
    return part | dict.fromkeys(intervals) | {"intervals": intervals, "reason": reason}
