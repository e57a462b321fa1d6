"""Where generation spends its next batch."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from multimon_core.pairs.categories import Category
from multimon_core.store.cases import Label

EXPLORING_SHARE = 0.25
# What a category counts as until its severity is known.
_HOPEFUL_SEVERITY = 0.8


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
