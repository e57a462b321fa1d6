"""What generation asks of whoever writes its pairs, and what it gives them to go on."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol, TypedDict

from multimon_core.jobs.work import Work
from multimon_core.pairs.categories import Category
from multimon_core.pairs.pair import Pair, PairSource, Texts
from multimon_core.pairs.steering import Steering
from multimon_core.text.edits import Edit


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
    editor: dict[str, Any] = field(default_factory=dict)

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

    def load(self) -> None:
        """Load its models. That cannot be cut short, so it is no part of a budget of time."""

    def write(self, batch: Batch) -> list[Draft]: ...

    def settle(self, stored: Sequence[Texts]) -> None:
        """End a batch of any writer, of which these pairs are stored."""

    def run_dry(self, alone: bool) -> None:
        """Its last batches gave nothing new, so it is not asked again under this steering."""
