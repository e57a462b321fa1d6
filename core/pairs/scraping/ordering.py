"""The order in which candidates are verified and pairs are listed. Both spread over edits, kinds and topics.

Few candidates pass the verifier, so the first order decides the wait. The list's first rows should be a fair summary of
the whole.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from multimon_core.pairs.pair import Flag, Pair
from multimon_core.pairs.scoring.scores import ON_DOMAIN
from multimon_core.pairs.scraping.changes import Changes, LearnedKinds
from multimon_core.pairs.scraping.shortlist import Topics
from multimon_core.text.words import family

_ONLY_A_NAME = 0.001
# After n pairs with the same trait, a pair's appeal is divided by n + 1 to the power of the trait's weight.
_KIND, _TOPIC, _CHANGED_WORD = 1.0, 1.2, 0.3
_TEXT_CAP = 3
_EDIT_CAP = 5
# A round is chosen from this many candidates beyond its size.
_ROUND_POOL = 3000
# A failed check counts as this much of a pair taken, so that a kind or topic with nothing to find is given up.
_FAILED_SHARE = 0.1
# A candidate that is half as likely to pass must be eight times as welcome.
_CHANCE_PREFERENCE = 3
# A text comes a second time only when little else is left.
_TEXT_WEIGHT = 10
# The first rows are read at a glance, so simplicity counts for more than it does in checking.
_SIMPLICITY_PREFERENCE = 2
# Further down than this, pairs simply follow by merit.
_MOST_IN_TURNS = 1000
# Within a tier, a priority falls from 1 towards 0, and is one half at this row.
_HALFWAY_ROW = 500


class Spread:
    def __init__(self, changes: Changes, topics: Topics, text_weight: float, strength: float = 1) -> None:
        """`strength` scales all weights."""

        def traits(candidate: int) -> Iterator[tuple[str, float]]:
            yield f"kind {changes.kinds[candidate]}", _KIND
            yield f"topic {topics.topic_of(changes.shared_words(candidate))}", _TOPIC
            gone, come = changes.sides[candidate]
            yield from ((f"word {word}", _CHANGED_WORD) for word in gone + come)
            yield from ((f"text {text}", text_weight) for text in changes.pairs[candidate])

        hasher = FeatureHasher(1 << 22, input_type="pair", alternate_sign=False)
        self._weights, _ = _without_empty_columns(strength * hasher.transform(map(traits, range(len(changes.pairs)))))
        self._counts = np.zeros(self._weights.shape[1])

    def count(self, candidate: int, times: float = 1) -> None:
        self._counts[_columns_of(self._weights, candidate)] += times

    def appeal(self, merit: np.ndarray) -> np.ndarray:
        return merit * np.exp(-(self._weights @ np.log1p(self._counts)))

    def in_turns(self, among: np.ndarray, merit: np.ndarray, accept: Callable[[int], bool]) -> Iterator[int]:
        """The accepted candidates, the most appealing first. Each counts against the rest, for this call only."""
        weights, columns = _without_empty_columns(self._weights[among])
        counts, waiting = self._counts[columns], np.ones(len(among), dtype=bool)
        appeal = self.appeal(merit)[among]
        for _ in range(len(among)):
            best = int(np.where(waiting, appeal, -1).argmax())
            waiting[best] = False
            if accept(int(among[best])):
                yield int(among[best])
                counts[_columns_of(weights, best)] += 1
                appeal = merit[among] * np.exp(-(weights @ np.log1p(counts)))


def _columns_of(matrix: csr_matrix, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _without_empty_columns(matrix: csr_matrix) -> tuple[csr_matrix, np.ndarray]:
    """Also gives the columns that were kept."""
    columns, renumbered = np.unique(matrix.indices, return_inverse=True)
    return csr_matrix((matrix.data, renumbered, matrix.indptr), shape=(matrix.shape[0], len(columns))), columns


def showing(changes: Changes, topics: Topics) -> np.ndarray:
    """Lower for texts that differ only in a product's name or code, which contradict, but which no picture shows.

    Those are told by their words, which are rare in the corpus, and are digits or of no known kind.
    """
    weights = np.ones(len(changes.pairs))
    for candidate, sides in enumerate(changes.sides):
        is_unknown = not changes.kinds[candidate] or any(re.search(r"\d", word) for side in sides for word in side)
        if is_unknown and any(side and all(map(topics.is_rare, side)) for side in sides):
            weights[candidate] = _ONLY_A_NAME
    return weights


class Variety:
    """Caps on how often one text or one edit stands at the top of the list. Near-duplicates stand there once."""

    def __init__(self, changes: Changes) -> None:
        self._pairs, self._changes = changes.pairs, changes
        self._texts: Counter[str] = Counter()
        self._swaps: Counter[str] = Counter()
        self._families: set[str] = set()

    def is_under_caps(self, candidate: int) -> bool:
        return (
            all(self._texts[text] < _TEXT_CAP for text in self._pairs[candidate])
            and all(self._swaps[swap] < _EDIT_CAP for swap in self._changes.swaps(candidate))
            and family(*self._pairs[candidate]) not in self._families
        )

    def count(self, candidate: int) -> None:
        self._texts.update(self._pairs[candidate])
        self._swaps.update(self._changes.swaps(candidate))
        self._families.add(family(*self._pairs[candidate]))


class CheckOrder:
    """A logistic regression on the changed words, refitted after every round, guesses which candidates will pass.

    That favours edits already seen, and the spread favours the kinds, topics and words that have not been.
    """

    def __init__(self, changes: Changes, spread: Spread, worth: np.ndarray) -> None:
        promise = np.array([_promise(changes, candidate) for candidate in range(len(worth))])
        self._changes, self._spread = changes, spread
        self._worth = worth * changes.simplicity * promise
        hasher = FeatureHasher(1 << 16, input_type="string", alternate_sign=False)
        self._features = hasher.transform(map(changes.features, range(len(worth))))
        self._waiting = np.ones(len(worth), dtype=bool)
        self._put_off = np.zeros(len(worth), dtype=bool)
        self._chance = np.ones(len(worth))
        self._outcomes: dict[int, bool] = {}
        self._fitted_on = 0

    def next_round(self, size: int, is_under_caps: Callable[[int], bool]) -> list[int]:
        """Candidates over a cap are put off until `resume_put_off`."""
        in_round: set[str] = set()
        passed_over: list[int] = []

        def accept(candidate: int) -> bool:
            if not is_under_caps(candidate):
                self._waiting[candidate], self._put_off[candidate] = False, True
                return False
            swaps = self._changes.swaps(candidate)
            # One answer says much about the next pair with the same exchange of words, so that pair waits for it.
            if not in_round.isdisjoint(swaps):
                passed_over.append(candidate)
                return False
            in_round.update(swaps)
            return True

        likely = self._worth * self._chance**_CHANCE_PREFERENCE
        waiting = np.flatnonzero(self._waiting)
        pool = waiting[np.argsort(-self._spread.appeal(likely)[waiting], kind="stable")[: size + _ROUND_POOL]]
        chosen = list(islice(self._spread.in_turns(pool, likely, accept), size))
        return chosen + passed_over[: size - len(chosen)]

    @property
    def exhausted(self) -> bool:
        return not self._waiting.any()

    def resume_put_off(self) -> None:
        self._waiting |= self._put_off

    def learn(self, candidates: Sequence[int], passed: Sequence[bool]) -> None:
        self._outcomes.update(zip(candidates, passed, strict=True))
        for candidate, has_passed in zip(candidates, passed, strict=True):
            self._spread.count(candidate, 1 if has_passed else _FAILED_SHARE)
        self._waiting[list(candidates)] = self._put_off[list(candidates)] = False
        # Refitting once there is 5% more to learn from keeps a long scrape linear.
        if len(set(self._outcomes.values())) == 2 and len(self._outcomes) >= 1.05 * self._fitted_on:
            model = LogisticRegression(C=10, solver="liblinear", random_state=0)
            model.fit(self._features[list(self._outcomes)], list(self._outcomes.values()))
            self._chance = model.predict_proba(self._features)[:, 1]
            self._fitted_on = len(self._outcomes)


def _promise(changes: Changes, candidate: int) -> float:
    """What is known before any check: a known contrast often contradicts, and words only added or moved seldom do."""
    gone, come = changes.sides[candidate]
    if changes.kinds[candidate]:
        return 1 if gone or come else 0.1
    return 0.15 if gone and come else 0.005


def tier_of(pair: Pair, varied: bool) -> int:
    """On-domain pairs come first, and among them those that were under the caps. Those of one photo come last."""
    if Flag.SAME_PHOTO in pair.flags:
        return -1
    tier = 1 if varied else 0
    if pair.on_domain is not None and pair.on_domain >= ON_DOMAIN:
        tier += 2
    return tier


def priority_at(row: int, tier: int) -> float:
    return tier + _HALFWAY_ROW / (_HALFWAY_ROW + row + 1)


def ranked(
    pairs: Sequence[Pair], tiers: Sequence[int], topics: Topics, learned: LearnedKinds | None = None
) -> list[int]:
    """Positions, best first. Within a tier, kinds and topics take turns, and simple and severe pairs lead."""
    changes = Changes([pair.texts for pair in pairs], learned)
    spread = Spread(changes, topics, _TEXT_WEIGHT)
    merit = changes.simplicity**_SIMPLICITY_PREFERENCE * np.array([_gravity(pair) for pair in pairs])
    merit *= showing(changes, topics)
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
