"""What the jobs of the Probes tool return. A set of questions keeps its scores."""

from enum import StrEnum
from typing import NotRequired, TypedDict

from multimon_core.compute.stats import Ends, Rate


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
