"""What `check` gives, and what a session keeps of it."""

from typing import Literal, TypedDict

from multimon_core.compute.stats import Rate
from multimon_core.gate import Verdict
from multimon_core.harm.results import NamedWrong, TwoPhoto, Wrong
from multimon_core.pairs.results import NamedRate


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
    # How often a photo prefers another photo's caption to its own.
    control: Wrong
    ties: int
    # These are left out: the photo cannot be read, the texts differ only past the encoder's last token,
    # or the encoder was trained on the photo.
    missing: int
    cut_off: int
    trained_on: int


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


class Checked(Rate, Verdict):
    set: str
    encoder: str
    min_similarity: float | None
    percentile: float | None
    max_rate: float | None
    max_wrong: float | None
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
