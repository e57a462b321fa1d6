"""What `harm` gives, and what a session keeps of it."""

from typing import Any, Literal, NotRequired, TypedDict

from multimon_core.compute.stats import Interval
from multimon_core.store.written_captions import WrittenCaptions

SEARCH_CONTROL_TASK = "rank a caption's own photo above unrelated ones"


class Wrong(Interval):
    """The share of photos for which a model prefers the edited caption, with its 95% interval."""

    wrong: float | None
    too_few: bool


class NamedWrong(Wrong):
    name: str


class Outranked(Interval):
    """How often a rival's photo ranks above a fitting one, with its 95% interval. `n` counts the photos."""

    outranked: float
    queries: int
    too_few: bool


class Search(Outranked):
    # The shares of a query's top 5 that are said to fit its rival, and the query. Of the rest the table is silent.
    rival_in_top: float
    right_in_top: float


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
    probe: Outranked | None
    worst: list[WorstQuery]


class Harm(Wrong):
    """The figures of caption trials, and beside them those of search."""

    search: Search | None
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


class CategoryHarm(Harm, SearchFindings):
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


class Searched(TypedDict):
    # How many photos were searched, and how many more were left out since the encoder was trained on them.
    photos: int
    trained_on: int
    # Of all the searches in the query log, the share that was tested. None without a log.
    logged_share: float | None
    # Caption trials are made only in English.
    language: str


class RunFacts(TypedDict):
    """What a session keeps of a run, beside its outcomes."""

    table: str
    images: str | None
    image_embeddings: str | None
    objects: str | None
    attribute: list[str]
    queries: str | None
    # As --role takes them. A run from before format 9 has none.
    role: NotRequired[list[str]]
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
    # None if it had no search test.
    searched: Searched | None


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
    written_captions: WrittenCaptions | None
    warnings: list[str]


class PreviewedQuery(TypedDict):
    text: str
    rival: str
    # How many photos fit each.
    fitting: int
    rivals: int


class PreviewedTrial(TypedDict):
    image: str
    caption: str
    edited: str


class PreviewedCategory(TypedDict):
    name: str
    queries: list[PreviewedQuery]
    trials: list[PreviewedTrial]


class Previewed(TypedDict):
    categories: list[PreviewedCategory]
