"""A checked set's figures from checkpoint to checkpoint."""

from collections.abc import Sequence
from typing import NamedTuple

from multimon_core.compute.stats import FEWEST_TRIALS
from multimon_core.harm.checks.results import Checkpoint


class Line(NamedTuple):
    """One category's figure at each checkpoint, and how many cases stand behind it."""

    name: str
    values: list[float | None]
    # Empty for checks whose counts were not stored.
    counts: list[int]

    @property
    def too_few(self) -> bool:
        return bool(self.counts) and max(self.counts) < FEWEST_TRIALS

    @property
    def n(self) -> str:
        """A range, where some checkpoint could not be judged on all of the cases."""
        return "–".join(f"{count:,}" for count in sorted({min(self.counts), max(self.counts)})) if self.counts else ""


def series(history: Sequence[Checkpoint]) -> dict[str, list[Line]]:
    """By measure. Collisions under two rules are two measures."""
    measures = {
        "outranked in search": [(point.get("outranked", {}), point.get("searched", {})) for point in history],
        "wrong on photos": [(point["wrong"], point["photos"]) for point in history],
    }
    for rule in dict.fromkeys(point["rule"] for point in history):
        title = f"still colliding, {rule}" if rule else "still colliding"
        measures[title] = [(point["rates"], point["n"]) if point["rule"] == rule else ({}, {}) for point in history]
    return {title: lines for title, points in measures.items() if (lines := _lines(points))}


def _lines(points: Sequence[tuple[dict[str, float | None], dict[str, int]]]) -> list[Line]:
    return [
        Line(name or "all", [values.get(name) for values, _ in points], [n[name] for _, n in points if name in n])
        for name in dict.fromkeys(name for values, _ in points for name in values)
    ]
