"""What `check` and a comparison on photos give, and what a session keeps of them."""

from typing import Literal, NotRequired, TypedDict

from multimon_core.compute.stats import Interval, Rate
from multimon_core.gate import Verdict
from multimon_core.harm.results import NamedWrong, Search, TwoPhoto, Wrong
from multimon_core.pairs.results import NamedRate
from multimon_core.store.sessions import Key

# In search, in caption trials, and the share of captions whose own photo does not rank first.
Measure = Literal["outranked", "wrong", "retrieval"]
LimitMeasure = Literal["outranked", "wrong", "collisions"]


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
    # Only where a record lists several false captions. It is wrong if any of them wins.
    by_record: Wrong | None
    two_photo: TwoPhoto
    # How often a photo prefers another photo's caption to its own.
    control: Wrong
    ties: int
    # These are left out: the photo cannot be read, the texts differ only past the encoder's last token,
    # or the encoder was trained on the photo.
    missing: int
    cut_off: int
    trained_on: int


class SearchChange(Interval):
    """By how much `outranked` rose from another encoder's on the same test, with a paired 95% interval."""

    outranked: float


class NamedSearch(Search):
    name: str
    change: SearchChange | None


class SearchChecked(Search):
    # Against the baseline.
    change: SearchChange | None
    categories: list[NamedSearch]
    control: Search | None
    # These photos are left out: they cannot be read, their files now hold other images, or the encoder or its
    # baseline was trained on them.
    missing: int
    replaced: int
    trained_on: int


class Comparison(Interval):
    """A share of errors under the baseline and under the encoder. The 95% interval is that of the change."""

    measure: Measure
    # None for all together.
    category: str | None
    before: float | None
    after: float | None
    change: float
    # In search, the interval allows for other words as well as other photos. This lower end is for other photos only.
    low_on_own_queries: float
    # It takes more than an interval above 0: over a point, and sure also among this many comparisons.
    sure_loss: bool


class AgainstBaseline(TypedDict):
    encoder: str
    comparisons: list[Comparison]


class LimitChecked(TypedDict):
    category: str
    measure: LimitMeasure
    limit: float
    # None where none of the category could be judged.
    value: float | None
    passed: bool


class Checkpoint(TypedDict):
    """One point of a set's history. Its figures are by category, and for the whole set under ""."""

    set: str
    # A hash of the set's texts and photos.
    key: str
    encoder: str
    # For the figures that the export itself holds, the model whose they are.
    revision: str
    # None for the figures that the export itself holds.
    checked_at: float | None
    # From which cosine or percentile a pair counted as colliding.
    rule: str
    rates: dict[str, float | None]
    wrong: dict[str, float | None]
    # How many pairs stand behind `rates`, and how many trials behind `wrong`.
    n: dict[str, int]
    photos: dict[str, int]
    # Only where search was measured, with how many photos stand behind it.
    outranked: NotRequired[dict[str, float | None]]
    searched: NotRequired[dict[str, int]]


class Checked(Rate, Verdict):
    set: str
    encoder: str
    min_similarity: float | None
    percentile: float | None
    max_rate: float | None
    max_wrong: float | None
    max_outranked: float | None
    limits: list[LimitChecked]
    baseline: AgainstBaseline | None
    search: SearchChecked | None
    # Pairs that still embed alike, but whose meanings neither the verifier nor a person has found to differ.
    unjudged: int
    # Rows that a person took out of the figures.
    rejected: int
    unclear: int
    categories: list[NamedRate]
    fixed: list[Changed]
    broken: list[Changed]
    photos: PhotosChecked | None
    # The rate again, where the encoder was judged by its own paraphrases although no percentile was asked for.
    calibrated: Rate | None
    warnings: list[str]
    history: list[Checkpoint]


class Agreement(TypedDict):
    # The mean cosine of two encoders' vectors of a query. None where they do not lie in one space.
    cosine: float | None
    # The same for their vectors of a photo.
    image_cosine: float | None
    # The share of a query's top 5 photos that both give.
    top: float


class EncoderOnPhotos(TypedDict):
    """One that fails its control has no figure but that, and its agreement, which may tell why."""

    encoder: str
    search: Search | None
    categories: list[NamedSearch]
    control: Search | None
    failed_control: bool
    # Against the first encoder, and so None for that.
    change: SearchChange | None
    agreement: Agreement | None


class ComparedOnPhotos(TypedDict):
    encoders: list[EncoderOnPhotos]
    set: str
    table: str
    # How many were searched, and how many are left out since one of the encoders was trained on them.
    photos: int
    trained_on: int
    warnings: list[str]


PHOTO_COMPARISON = Key[ComparedOnPhotos]("comparison on photos")
