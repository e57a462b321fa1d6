"""Where generation spends its next batch, and what it has to go on."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from multimon_core.pairs.queries import Pair, select_pairs
from multimon_core.pairs.scoring import Texts
from multimon_core.store.findings import Finding
from multimon_core.store.labels import KEEP, OFF_TOPIC, REJECT
from multimon_core.store.sessions import Session
from multimon_core.text.edits import Edit

EXPLORING_SHARE = 0.25
_MOST_EXAMPLES = 300


@dataclass(frozen=True)
class Draft:
    """A pair that has been written and not yet scored."""

    texts: Texts
    category_id: int
    edit: Edit | None = None


@dataclass(frozen=True)
class Category:
    finding: Finding
    kept: list[Pair]
    failures: list[Pair]
    turned_down: list[Pair]

    @classmethod
    def read(cls, session: Session, finding: Finding) -> "Category":
        def latest(where: str, *labels: str) -> list[Pair]:
            return list(
                select_pairs(
                    session,
                    f"finding_id = ? AND {where}",
                    [finding.id, *labels],
                    f"ORDER BY c.id DESC LIMIT {_MOST_EXAMPLES}",
                )
            )

        # What was found or given comes first, so that a long run does not feed on its own output alone.
        given = latest("label IS NULL AND (source = 'scraped' OR is_failure AND source IN ('imported', 'probe'))")
        written = latest("label IS NULL AND is_failure AND source = 'llm'")
        return cls(finding, latest("label = ?", KEEP), given + written, latest("label IN (?, ?)", REJECT, OFF_TOPIC))


def promise(finding: Finding, wasted: int, rng: random.Random) -> float:
    """A draw from what is known of a category's yield. Kept pairs count for more than mere failures."""
    tally = finding.tally
    hits = tally.tried_failures + 4 * tally.labels[KEEP]
    misses = tally.tried - tally.tried_failures + 4 * (tally.labels[REJECT] + tally.labels[OFF_TOPIC]) + wasted
    return rng.betavariate(1 + hits, 1 + misses)


def allot(findings: Sequence[Finding], slots: int, wasted: Mapping[int, int], rng: random.Random) -> list[int]:
    """A category for each slot: mostly by promise, with a share for the least tried.

    `wasted` slots gave nothing new.
    """
    given: Counter[int] = Counter()
    chosen = []
    for _ in range(slots):
        if rng.random() < EXPLORING_SHARE:
            finding = min(
                findings, key=lambda finding: finding.tally.tried + wasted.get(finding.id, 0) + given[finding.id]
            )
        else:
            weights = [promise(finding, wasted.get(finding.id, 0), rng) ** 2 + 1e-9 for finding in findings]
            (finding,) = rng.choices(findings, weights)
        given[finding.id] += 1
        chosen.append(finding.id)
    return chosen
