"""Which candidates to put to the verifier next. Few pass, so this order decides the wait."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from multimon_core.pairs.scraping.changes import Changes
from multimon_core.pairs.scraping.spread import Spread
from multimon_core.pairs.scraping.topics import Topics
from multimon_core.text.words import family

_TEXT_CAP = 3
_EDIT_CAP = 5
# A round is chosen from this many candidates beyond its size.
_ROUND_POOL = 3000
# A failed check counts as this much of a pair taken, so that a kind or topic with nothing to find is given up.
_FAILED_SHARE = 0.1
# A candidate that is half as likely to pass must be eight times as welcome.
_CHANCE_PREFERENCE = 3


def shortlist(changes: Changes, topics: Topics, worth: np.ndarray, size: int) -> list[int]:
    """The candidates that deserve a close look: the simple and worthy ones, with room for the best of every topic."""
    merit = worth * changes.simplicity
    better_in_topic: Counter[str] = Counter()
    for candidate in np.argsort(-merit, kind="stable").tolist():
        topic = topics.topic_of(changes.shared_words(candidate))
        better_in_topic[topic] += 1
        merit[candidate] /= math.sqrt(better_in_topic[topic])
    return np.argsort(-merit, kind="stable")[:size].tolist()


class Variety:
    """Caps on how often one text or one edit stands at the top of the list. Near-duplicates stand there once."""

    def __init__(self, changes: Changes) -> None:
        self._pairs, self._changes = changes.pairs, changes
        self._texts: Counter[str] = Counter()
        self._swaps: Counter[str] = Counter()
        self._families: set[str] = set()

    def has_room(self, candidate: int) -> bool:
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

    def next_round(self, size: int, has_room: Callable[[int], bool]) -> list[int]:
        """Candidates that have no room are put off until `resume_put_off`."""
        in_round: set[str] = set()
        passed_over: list[int] = []

        def accept(candidate: int) -> bool:
            if not has_room(candidate):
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
