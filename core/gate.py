"""The one rule of `check`, `images check` and a repair's verdict: a gate passes only what it has measured.

Each part of the rule gives its reasons against passing, and none if it holds.
"""

from collections.abc import Mapping
from typing import TypedDict

_MOST_UNJUDGED = 0.1
# A sound model is wrong on a few in a hundred of a control's questions, and a blind one on half.
_MOST_WRONG_IN_CONTROL = 0.25


class Verdict(TypedDict):
    passed: bool
    # Empty if it passed.
    reasons: list[str]


def verdict(*parts: list[str]) -> Verdict:
    reasons = [reason for part in parts for reason in part]
    return Verdict(passed=not reasons, reasons=reasons)


def is_measured(unjudged: int, size: int) -> bool:
    """Whether enough of a set was judged for it to have a figure. What is left out is seldom a fair sample."""
    return unjudged <= _MOST_UNJUDGED * size


def too_little_judged(noun: str, judged: int, unjudged: Mapping[str, int]) -> list[str]:
    """`unjudged` counts the others by their cause, which completes a sentence such as "12 …"."""
    lacking = sum(unjudged.values())
    if judged and is_measured(lacking, judged + lacking):
        return []
    if not lacking:
        return [f"There are no {noun} to judge."]
    causes = "; ".join(f"{count:,} {cause}" for cause, count in unjudged.items() if count)
    return [f"{lacking:,} of {judged + lacking:,} {noun} cannot be judged, which is more than a tenth: {causes}."]


def failed_control(wrong: float | None, task: str) -> list[str]:
    """`task` is what any sound model can do, as in "tell a photo's caption from another's"."""
    if wrong is None:
        return [f"The control could not be measured, so nothing shows that the model can {task}."]
    if wrong > _MOST_WRONG_IN_CONTROL:
        return [f"The model fails its control: asked to {task}, it is wrong {wrong:.0%} of the time."]
    return []


def above_limit(what: str, rate: float | None, limit: float | None) -> list[str]:
    """A rate that is missing has its reason from `too_little_judged`."""
    if rate is None or limit is None or rate <= limit:
        return []
    return [f"{what} is {rate:.1%}, above the limit of {limit:.1%}."]
