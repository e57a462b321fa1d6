"""What the jobs of the Probes tool return, and when a score is withheld. A set of questions keeps its scores."""

from enum import StrEnum
from typing import Any, NotRequired, TypedDict, TypeVar, cast

from multimon_core.compute.stats import Ends, Rate, wilson
from multimon_core.gate import is_measured


class ErrorKind(StrEnum):
    """Each is a label, which says that the model failed, and why."""

    PERCEPTION = "perception"
    KNOWLEDGE = "knowledge"
    REASONING = "reasoning"
    OTHER = "other"


class Built(TypedDict):
    questions: int
    images: int
    skipped: int
    out: str


class PopeMeasures(TypedDict):
    # Only a sampling or an object has one.
    name: NotRequired[str]
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    yes_ratio: float | None
    false_yes: float | None
    questions: int
    unparsed: int
    # Questions whose reply was empty, cut off or refused. They are in no other figure.
    unanswered: NotRequired[int]
    # Why every rate is null, if too many questions are unanswered.
    reason: NotRequired[str]
    intervals: dict[str, Rate]


class PopeScores(PopeMeasures):
    # The set's id, which its own copy of the scores leaves out.
    set: NotRequired[int]
    samplings: list[PopeMeasures]
    objects: list[PopeMeasures]


class MmmuCounts(Ends):
    """The interval is that of the accuracy, among `total` questions."""

    # Only a subject or an image type has one.
    name: NotRequired[str]
    total: int
    correct: int
    unparsed: int
    # Questions whose reply was empty, cut off or refused. They are in no other figure.
    unanswered: NotRequired[int]
    # Questions of the key that have no output, in the splits that the outputs are of.
    missing: NotRequired[int]
    # Why the accuracy is null, if too many questions are unanswered or missing.
    reason: NotRequired[str]
    accuracy: float | None


class MmmuScores(MmmuCounts):
    set: NotRequired[int]
    subjects: list[MmmuCounts]
    image_types: list[MmmuCounts]
    disciplines: list[MmmuCounts]
    difficulties: list[MmmuCounts]
    # Only where the questions come from several of dev, validation and test.
    splits: NotRequired[list[MmmuCounts]]


class Explained(TypedDict):
    set: int
    errors: dict[ErrorKind, int]
    confirmed: dict[ErrorKind, int]
    shares: dict[ErrorKind, Rate]
    wrong: int
    unexplained: int
    right_described: Rate
    right_blind: Rate


_PARTS = ("samplings", "objects", "subjects", "image_types", "disciplines", "difficulties", "splits")
Scores = TypeVar("Scores", bound=PopeScores | MmmuScores)


def withheld(scores: Scores) -> Scores:
    """The same, with the counts alone for a set or a part in which too many questions have no answer.

    Where the model left much of the set unanswered, the parts that it happened to answer are no fair sample either.
    Outputs that cover only some subjects do speak for those.
    It goes by the counts, so it holds for stored scores too.
    """
    of_all = _reason(scores, "unanswered")
    parts = {name: [_withheld(part, of_all) for part in cast(Any, scores)[name]] for name in _PARTS if name in scores}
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
