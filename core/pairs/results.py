"""What the jobs of the Pairs tool give, and what a session keeps of it."""

from enum import StrEnum, auto
from typing import Any, Literal, TypedDict

from multimon_core.compute.stats import Estimate, Rate
from multimon_core.pairs.categories import CategoryJson, ControlJson
from multimon_core.pairs.figures import Severity
from multimon_core.pairs.pair import PairJson
from multimon_core.store.sessions import Key


class Stop(StrEnum):
    """Why a generation ended."""

    PAIRS = auto()
    TOKENS = auto()
    TIME = auto()
    EXHAUSTED = auto()


class PairsResult(TypedDict, total=False):
    """The steps of the main job each fill in their own fields."""

    pairs: list[PairJson]
    categories: list[CategoryJson]
    # Of a scrape.
    texts: int
    candidates: int
    base_rate: float | None
    checked: int
    engine: str
    recall: float | None
    # Of a generation.
    control: ControlJson
    stopped: Stop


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


class Comparison(TypedDict):
    encoders: list[EncoderRate]
    percentile: float
    found_with: str


class Wrong(TypedDict):
    """The share of photos for which a model prefers the edited caption, with its 95% interval."""

    wrong: float | None
    low: float
    high: float
    n: int


class Harm(Wrong):
    # The same with the photos shuffled.
    shuffled: float | None
    # Trials whose edited caption the analyst found true as well. They are left out.
    rejected: int


class EditHarm(Harm):
    edit: str


class CategoryHarm(Harm):
    id: int
    name: str
    edits: list[EditHarm]


class TwoPhoto(TypedDict):
    """Winoground's three scores, and how often a search for a text ranks the other text's photo above its own."""

    text: float | None
    image: float | None
    group: float | None
    outranked: float | None
    n: int
    intervals: dict[str, tuple[float, float]]


class HarmRun(TypedDict):
    """What a session keeps of a test on photos, beside its trials."""

    model: str
    table: str
    images: str | None
    image_embeddings: str | None
    photos: int
    two_photo: TwoPhoto
    # Questions to which a vision-language model gave no clear answer. They are left out.
    unanswered: int


class Harmed(HarmRun):
    overall: Harm
    categories: list[CategoryHarm]
    control: Harm
    warnings: list[str]


class NamedWrong(Wrong):
    name: str


class Tested(Wrong):
    """One text tower on the held-out photos. A guard that could not be measured is null."""

    shuffled: float | None
    categories: list[NamedWrong]
    retrieval: float | None
    zero_shot: float | None
    paraphrases: float | None
    untrained: float | None


GUARD_NAMES = {
    "retrieval": "retrieval",
    "zero_shot": "zero-shot accuracy",
    "paraphrases": "paraphrases",
    "untrained": "edits not trained on",
}


class Guard(TypedDict):
    name: str
    # Of the share that is right, so a loss is negative.
    change: Estimate | None
    held: bool


class Repaired(TypedDict):
    encoder: str
    base: str
    before: Tested
    after: Tested
    plain: Tested
    # By how much `wrong` fell, against each of the other two.
    gain: Estimate
    gain_over_plain: Estimate
    guards: list[Guard]
    passed: bool
    verdict: str
    training: dict[str, Any]


class Changed(TypedDict):
    """A pair whose outcome is not what it was at the export."""

    id: int | None
    text_a: str
    text_b: str
    category: str
    similarity: float
    # Whether that is by its cosine, or by which caption its photo prefers.
    by: Literal["cosine", "photo"]


class PhotosChecked(Wrong):
    categories: list[NamedWrong]
    two_photo: TwoPhoto


class Checkpoint(TypedDict):
    """One point of a set's history. Its figures are by category, and for the whole set under ""."""

    set: str
    encoder: str
    revision: str
    # None for the figures that the export itself holds.
    checked_at: float | None
    rates: dict[str, float | None]
    wrong: dict[str, float | None]


class Checked(Rate):
    encoder: str
    min_similarity: float | None
    percentile: float | None
    max_rate: float | None
    max_wrong: float | None
    passed: bool
    # Pairs that still embed alike, but whose meanings neither the verifier nor a person has found to differ.
    unjudged: int
    categories: list[NamedRate]
    fixed: list[Changed]
    broken: list[Changed]
    photos: PhotosChecked | None
    # For an encoder of another family than the set's, the rate by its own paraphrases.
    calibrated: Rate | None
    warnings: list[str]
    history: list[Checkpoint]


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
CALIBRATION = Key[Calibration]("calibration")
COMPARISON = Key[Comparison]("comparison")
# One for each model that has been tested, the latest last.
HARM_RUNS = Key[list[HarmRun]]("harm runs")
LAST_REPAIR = Key[Repaired]("repair")
# In a repaired encoder's folder.
REPAIR_MANIFEST = "multimon-repair.json"
