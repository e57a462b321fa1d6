"""What a repair gives, and what a session keeps of it."""

from typing import Any, NotRequired, TypedDict

from multimon_core.compute.stats import Estimate
from multimon_core.gate import Verdict
from multimon_core.harm.results import NamedWrong, Search, Wrong
from multimon_core.store.sessions import Key
from multimon_core.store.written_captions import WrittenCaptions


class TestedCategory(NamedWrong):
    # A repair by an earlier release lacks it.
    search: NotRequired[Search | None]


class Tested(Wrong):
    """One encoder on the held-out photos. What was not measured is null."""

    search: Search | None
    shuffled: float | None
    categories: list[TestedCategory]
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

METHOD_WORDS = {
    "queries": "Each query's vector is corrected. The weights and the index of photos stay as they are.",
    "tower": "The text tower was trained. The index of photos stays as it is.",
    "both": "The text tower was trained, and each query's vector is corrected too. The index of photos stays as it is.",
}


class Guard(TypedDict):
    name: str
    # Of the share that is right, so a loss is negative.
    change: Estimate | None
    held: bool


class Tried(TypedDict):
    """A method that `auto` tried, on the validation photos."""

    method: str
    search: Search | None
    retrieval: float | None


class Judged(Verdict):
    before: Tested
    after: Tested
    # The same training without the edited captions. None where no tower was trained.
    plain: Tested | None
    # By how much `outranked` fell. The verdict rests on this.
    search_gain: Estimate | None
    # By how much `wrong` fell, against each of the other two.
    gain: Estimate | None
    gain_over_plain: Estimate | None
    # The gain, less whatever `shuffled` fell by.
    gain_by_sight: Estimate | None
    guards: list[Guard]
    verdict: str


class Repaired(Judged):
    encoder: str
    base: str
    # queries, tower or both.
    method: str
    tried: list[Tried]
    # The categories that were not trained on, since the image vectors lack their difference.
    untrainable: list[str]
    training: dict[str, Any]
    written_captions: WrittenCaptions | None


LAST_REPAIR = Key[Repaired]("repair")
