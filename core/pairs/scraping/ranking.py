"""The order of a scrape's pairs in the list. Its first rows should be a fair summary of the whole."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from multimon_core.pairs.pair import Flag, Pair
from multimon_core.pairs.scoring import ON_DOMAIN
from multimon_core.pairs.scraping.changes import Changes
from multimon_core.pairs.scraping.spread import Spread
from multimon_core.pairs.scraping.topics import Topics

# A text comes a second time only when little else is left.
_TEXT_WEIGHT = 10
# The first rows are read at a glance, so simplicity counts for more than it does in checking.
_SIMPLICITY_PREFERENCE = 2
# Further down than this, pairs simply follow by merit.
_MOST_IN_TURNS = 1000
# Within a tier, a priority falls from 1 towards 0, and is one half at this row.
_HALFWAY_ROW = 500


def tier_of(pair: Pair, varied: bool) -> int:
    """On-domain pairs come first, and among them those that had room under the caps. Those of one photo come last."""
    if Flag.SAME_PHOTO in pair.flags:
        return -1
    tier = 1 if varied else 0
    if pair.on_domain is not None and pair.on_domain >= ON_DOMAIN:
        tier += 2
    return tier


def priority_at(row: int, tier: int) -> float:
    return tier + _HALFWAY_ROW / (_HALFWAY_ROW + row + 1)


def ranked(pairs: Sequence[Pair], tiers: Sequence[int], topics: Topics) -> list[int]:
    """Positions, best first. Within a tier, kinds and topics take turns, and simple and severe pairs lead."""
    changes = Changes([pair.texts for pair in pairs])
    spread = Spread(changes, topics, _TEXT_WEIGHT)
    merit = changes.simplicity**_SIMPLICITY_PREFERENCE * np.array([_gravity(pair) for pair in pairs])
    # The texts settle ties, so that the order in which the pairs were confirmed does not matter.
    by_merit = sorted(range(len(pairs)), key=lambda position: (-merit[position], pairs[position].texts))
    order: list[int] = []
    for tier in sorted(set(tiers), reverse=True):
        members = [position for position in by_merit if tiers[position] == tier]
        leading = list(islice(spread.in_turns(np.array(members), merit, lambda _: True), _MOST_IN_TURNS))
        for position in leading:
            spread.count(position)
        order += dict.fromkeys(leading + members)
    return order


def _gravity(pair: Pair) -> float:
    """How severe a pair is, how sure the verifier is of it, and how near it lies to the subdomain."""
    severity = max(pair.similarity, 0) if pair.severity is None else pair.severity
    nearness = 1 if pair.on_domain is None else pair.on_domain
    return (severity + 0.05) ** 2 * pair.different * (nearness + 0.02)
