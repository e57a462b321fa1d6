"""What a repair gives, and what a session keeps of it."""

from typing import Any, TypedDict

from multimon_core.compute.stats import Estimate
from multimon_core.gate import Verdict
from multimon_core.harm.results import NamedWrong, Wrong
from multimon_core.store.sessions import Key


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


class Repaired(Verdict):
    encoder: str
    base: str
    before: Tested
    after: Tested
    plain: Tested
    # By how much `wrong` fell, against each of the other two.
    gain: Estimate
    gain_over_plain: Estimate
    # The gain, less whatever `shuffled` fell by. None for a repair by an earlier release.
    gain_by_sight: Estimate | None
    guards: list[Guard]
    verdict: str
    training: dict[str, Any]


LAST_REPAIR = Key[Repaired]("repair")
