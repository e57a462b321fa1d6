"""What generation asks of whoever writes its pairs, and what it gives them to go on."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol, TypedDict

from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category
from multimon_core.pairs.pair import Pair, PairSource
from multimon_core.pairs.steering.state import Steering
from multimon_core.store.cases import Label
from multimon_core.text.edits import Edit, Texts

EXPLORING_SHARE = 0.25
# What a category counts as until its severity is known.
_HOPEFUL_SEVERITY = 0.8


@dataclass(frozen=True)
class Draft:
    """A pair that has been written and not yet scored."""

    texts: Texts
    category_id: int
    edit: Edit | None = None


class Examples(NamedTuple):
    """A category, with the pairs that show what it is."""

    category: Category
    kept: list[Pair]
    failures: list[Pair]
    turned_down: list[Pair]


class Batch(NamedTuple):
    size: int
    steering: Steering
    everything: list[Examples]
    # The categories to write for.
    wanted: list[Examples]
    # Whether a pair that turns out to fit none of them may go to `other`.
    takes_others: bool
    rng: random.Random


class BatchPlan(TypedDict):
    """The requests of the batch in hand. Asked again after a crash, they find their stored replies."""

    steering: dict[str, Any]
    slots: list[int]
    orders: list[tuple[int, dict[str, Any]]]


class EditMemory(TypedDict, total=False):
    """What the writer of edits has tried in vain."""

    # Hashes of the pairs that were written and not stored.
    discarded: list[str]
    # By edit: how often the fluency model refused it.
    nonsense: dict[str, int]


@dataclass
class GenerationState:
    """All that a resumed job needs. It is saved in the same transaction as each batch."""

    batch: int = 0
    seconds: float = 0.0
    controls: int = 0
    # These two are by writer.
    tried: dict[str, int] = field(default_factory=dict)
    empty_batches: dict[str, int] = field(default_factory=dict)
    # By category: the slots that gave nothing new.
    wasted: dict[str, int] = field(default_factory=dict)
    plan: BatchPlan | None = None
    stopped: str = ""
    steering: dict[str, Any] | None = None
    editor: EditMemory = field(default_factory=EditMemory)

    def save(self, work: Work) -> None:
        work.save_checkpoint("generate", asdict(self))


class Writer(Protocol):
    source: PairSource

    @property
    def weight(self) -> float:
        """Writers share the pairs in proportion to it."""

    @property
    def cpu_batch_size(self) -> int:
        """How many pairs it writes at a time on a CPU."""

    @property
    def keeps_to_the_subject(self) -> bool:
        """Whether it can be trusted to, also in words that the steering text lacks. Others' pairs are checked."""

    def load(self) -> None:
        """Load its models. That cannot be cut short, so it is no part of a budget of time."""

    def write(self, batch: Batch) -> list[Draft]: ...

    def settle(self, stored: Sequence[Texts]) -> None:
        """End a batch of any writer, of which these pairs are stored."""

    def run_dry(self, alone: bool) -> None:
        """Its last batches gave nothing new, so it is not asked again under this steering."""


def promise(category: Category, wasted: int, rng: random.Random) -> float:
    """Its severity, times a draw from what is known of its yield. Kept pairs count for more than mere failures."""
    labels, counts = category.tally.labels, category.counts
    hits = counts.tried_failures + 4 * labels[Label.KEEP]
    misses = counts.tried - counts.tried_failures + 4 * (labels[Label.REJECT] + labels[Label.OFF_TOPIC]) + wasted
    severity = counts.severity["severity"]
    return (_HOPEFUL_SEVERITY if severity is None else severity) ** 3 * rng.betavariate(1 + hits, 1 + misses) ** 2


def allot(categories: Sequence[Category], slots: int, wasted: Mapping[int, int], rng: random.Random) -> list[int]:
    """A category for each slot: mostly by promise, with a share for the least tried.

    `wasted` slots gave nothing new.
    """
    given: Counter[int] = Counter()
    chosen = []
    for _ in range(slots):
        if rng.random() < EXPLORING_SHARE:
            category = min(categories, key=lambda one: one.counts.tried + wasted.get(one.id, 0) + given[one.id])
        else:
            weights = [promise(one, wasted.get(one.id, 0), rng) + 1e-9 for one in categories]
            (category,) = rng.choices(categories, weights)
        given[category.id] += 1
        chosen.append(category.id)
    return chosen
