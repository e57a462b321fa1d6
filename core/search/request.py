"""What an engine is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass

from multimon_core.compute.device_pool import DevicePool
from multimon_core.compute.vectors import UnitRows
from multimon_core.progress import Progress
from multimon_core.search.matches import Collector
from multimon_core.search.tiles import Scanner


@dataclass(frozen=True)
class SearchRequest:
    """Row j answers for the pairs (i, j) with i < j, so a search can stop, resume and grow at any row."""

    vectors: UnitRows
    threshold: float
    # The rows before this one have answered already.
    start: int
    collector: Collector
    scanner: Scanner
    device_pool: DevicePool
    seed: int
    progress: Progress
    # Told whenever the collector holds the answers of exactly this many rows.
    reached: Callable[[int], None]

    @property
    def pair_count(self) -> int:
        return pairs_among(len(self.vectors)) - pairs_among(self.start)


def pairs_among(rows: int) -> int:
    return rows * (rows - 1) // 2
