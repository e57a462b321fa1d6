"""What the jobs of the Pairs tool give, and what a session keeps of it."""

from enum import StrEnum, auto
from typing import TypedDict

from multimon_core.compute.stats import Rate
from multimon_core.pairs.categories import CategoryJson, ControlJson, Severity
from multimon_core.pairs.pair import PairJson
from multimon_core.store.sessions import Key
from multimon_core.store.written_captions import WrittenCaptions


class Stop(StrEnum):
    """Why a generation ended."""

    PAIRS = auto()
    TOKENS = auto()
    TIME = auto()
    EXHAUSTED = auto()


class PartCount(TypedDict):
    part: str
    captions: int


class Coverage(TypedDict):
    """How much the corpus has on a steering text."""

    steer: str
    # How many of the `corpus` captions that generation draws on are on-domain, and not avoided.
    captions: int
    corpus: int
    parts: list[PartCount]
    composed: int
    too_few: bool
    # The most pairs that edits can write. None if they can write plenty, or are not asked to.
    most_pairs: int | None
    advice: list[str]


class PairsResult(TypedDict, total=False):
    """The steps of the main job each fill in their own fields."""

    pairs: list[PairJson]
    categories: list[CategoryJson]
    language: str
    # Of a scrape.
    texts: int
    written_captions: list[WrittenCaptions]
    candidates: int
    base_rate: float | None
    checked: int
    engine: str
    recall: float | None
    # Of a generation.
    control: ControlJson
    stopped: Stop
    coverage: Coverage | None


class NamedRate(Rate):
    name: str


class Compared(Severity, Rate):
    size: int


class CategoryRate(Compared):
    id: int | None
    name: str


class EncoderRate(Compared):
    encoder: str
    categories: list[CategoryRate]
    control: Compared | None


class EncoderComparison(TypedDict):
    encoders: list[EncoderRate]
    percentile: float
    found_with: str


class Calibration(TypedDict):
    # (length, cosine), shortest first.
    cosines: list[tuple[float, float]]
    source: str
    digest: str


class Calibrated(TypedDict):
    paraphrases: int
    source: str
    median: float


class Embedded(TypedDict):
    texts: int
    dimension: int
    encoder: str
    seconds: float


class Searched(TypedDict):
    count: int
    kept: int
    engine: str
    recall: float | None
    seconds: float


class Learned(TypedDict):
    learned_from: int
    ranked: int


class CorpusFiles(TypedDict):
    """Where the photos of the session's corpus are looked for."""

    tables: list[str]
    images: str | None


CORPUS_FILES = Key[CorpusFiles]("corpus files")
COVERAGE = Key[Coverage]("steering coverage")
CALIBRATION = Key[Calibration]("calibration")
COMPARISON = Key[EncoderComparison]("comparison")
