"""The names and records of the Sets tool. They are stored and printed as JSON, so none is ever renamed."""

from enum import StrEnum, auto
from typing import NamedTuple, NotRequired, TypedDict

from multimon_core.compute.stats import Interval, Rate

# The categories of a control pair, and of a pair that has none.
CONTROL, UNCATEGORIZED = "control", "uncategorized"


class SetKind(StrEnum):
    """What a group without a parent stands for."""

    SCORECARD = auto()
    CONTAMINATION = auto()
    PICTURES = auto()


class SetCaseSource(StrEnum):
    """Why a case is listed."""

    UNREAL = auto()
    UNCOVERED = auto()
    PROMPT = auto()
    COPY = auto()
    DRAWN = auto()


class Sighting(StrEnum):
    """Which of a pair's texts a picture shows. `same` says that no picture could tell the two apart."""

    A = auto()
    B = auto()
    NEITHER = auto()
    SAME = auto()


class AxisName(StrEnum):
    QUALITY = auto()
    VARIETY = auto()
    PROMPT = auto()
    ORIGINALITY = auto()


class Judgement(StrEnum):
    FAILS = "fails"
    HOLDS = "holds"
    NOT_JUDGED = "not judged"


class TextPair(NamedTuple):
    """A pair that the Pairs tool hands over."""

    texts: tuple[str, str]
    category: str
    # What turns one text into the other: empty if nothing does, and None if that has not been worked out.
    edit: str | None


class SetCaseDetails(TypedDict, total=False):
    """What was measured of a case. Its source decides which of these it has."""

    distance: float
    detail: float
    mirrored: bool
    cropped: bool
    shared: float
    ratio: float
    alignment: float
    outranked_by: float | None
    blind_to: str | None
    twin: str
    truncated: bool
    drawn: str | None
    seed: str | None


class AxisVerdict(TypedDict):
    fails: bool | None
    reason: str


class SetFacts(TypedDict):
    kind: SetKind
    name: str
    path: str
    images: int
    skipped: int
    reference: str | None
    train: str | None
    reference_images: int
    features: str | None
    encoder: str | None
    untrusted: int | None
    # The d of KID's kernel, where it is known.
    kid_divisor: NotRequired[float]


class Scorecard(SetFacts):
    """It also has each metric's value under the metric's name, which `metrics.value_of` reads."""

    failures: list[str]
    verdicts: dict[str, AxisVerdict]
    intervals: dict[str, Interval]
    controls: dict[str, float]
    warnings: list[str]
    not_measured: list[dict[str, str]]


class Contamination(Rate):
    kind: SetKind
    path: str
    train: str
    compared: str
    contaminated: int


class PictureRate(Rate):
    """How often a group's pictures fail, as people labelled them."""

    id: int
    name: NotRequired[str]
    pictures: int
    labelled: int
    other_text: int
    neither: int
    same: int
    unrecorded: int
    guessed: Rate


class PictureSetRates(PictureRate):
    categories: list[PictureRate]
    control: PictureRate | None
