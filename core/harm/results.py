"""What `harm` gives, and what a session keeps of it."""

from typing import Any, Literal, TypedDict

from multimon_core.compute.stats import Interval


class Wrong(Interval):
    """The share of photos for which a model prefers the edited caption, with its 95% interval."""

    wrong: float | None
    too_few: bool


class NamedWrong(Wrong):
    name: str


class Search(Interval):
    """How often a rival's photo ranks above a fitting one, with its 95% interval. `n` counts the photos."""

    outranked: float
    # The shares of a query's top 5 that fit its rival, and that fit the query.
    rival_in_top: float
    right_in_top: float
    queries: int
    too_few: bool


# Which tower is at fault: `text` if the image vectors hold the difference, and `image` if they do not.
Side = Literal["text", "image", "unclear"]


class WorstQuery(TypedDict):
    text: str
    rival: str
    outranked: float
    # The fitting photo that ranks lowest and the rival's that ranks highest, each as the fields of a `Picture`.
    fitting_photo: list[Any]
    rival_photo: list[Any]


class SearchFindings(TypedDict):
    """All are null or empty where search was not measured. `all` and the control have only `search`."""

    search: Search | None
    side: Side | None
    # How often a linear probe on the image vectors is wrong about the same pairs of photos.
    probe: Search | None
    worst: list[WorstQuery]


class Harm(Wrong):
    # The same with the photos shuffled.
    shuffled: float | None
    # Trials in which both captions scored alike. Each counts as half wrong.
    ties: int
    # These are left out: the analyst found the edited caption true as well, or that the photo cannot tell.
    rejected: int
    unclear: int


class Baseline(Harm):
    model: str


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


class RunFacts(TypedDict):
    """What a session keeps of a run, beside its outcomes."""

    table: str
    images: str | None
    image_embeddings: str | None
    # Whether the model can be given to `check`, as a vision-language model cannot.
    is_encoder: bool
    # The table's photos that could be used, and those that are not there or cannot be read.
    photos: int
    missing: int
    two_photo: TwoPhoto
    # These are left out: the model gave no clear answer, the edit lies past the encoder's last token,
    # or the encoder was trained on the photo.
    unanswered: int
    cut_off: int
    trained_on: int


class HarmRun(RunFacts):
    """One model on one test set."""

    run: int
    # The set's name for people, and the hash of its trials.
    set: str
    set_key: str
    model: str
    revision: str


class Harmed(HarmRun):
    overall: Harm
    categories: list[CategoryHarm]
    control: Harm
    failed_control: bool
    baseline: Baseline | None
    warnings: list[str]
