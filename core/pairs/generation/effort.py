"""Where generation spends its next batch."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from multimon_core.pairs.categories import Category
from multimon_core.store.cases import Label

EXPLORING_SHARE = 0.25


def promise(finding: Category, wasted: int, rng: random.Random) -> float:
    """A draw from what is known of a category's yield. Kept pairs count for more than mere failures."""
    labels, tried = finding.tally.labels, finding.rate["n"]
    failures = round(tried * (finding.rate["rate"] or 0))
    hits = failures + 4 * labels[Label.KEEP]
    misses = tried - failures + 4 * (labels[Label.REJECT] + labels[Label.OFF_TOPIC]) + wasted
    return rng.betavariate(1 + hits, 1 + misses)


def allot(findings: Sequence[Category], slots: int, wasted: Mapping[int, int], rng: random.Random) -> list[int]:
    """A category for each slot: mostly by promise, with a share for the least tried.

    `wasted` slots gave nothing new.
    """
    given: Counter[int] = Counter()
    chosen = []
    for _ in range(slots):
        if rng.random() < EXPLORING_SHARE:
            finding = min(
                findings, key=lambda finding: finding.rate["n"] + wasted.get(finding.id, 0) + given[finding.id]
            )
        else:
            weights = [promise(finding, wasted.get(finding.id, 0), rng) ** 2 + 1e-9 for finding in findings]
            (finding,) = rng.choices(findings, weights)
        given[finding.id] += 1
        chosen.append(finding.id)
    return chosen
