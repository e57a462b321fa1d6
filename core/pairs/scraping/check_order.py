"""Which candidates to put to the verifier next. Few pass, so this order decides the wait."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from multimon_core.pairs.pair import Texts
from multimon_core.text.words import family, stems

_EXPLORING_SHARE = 0.25
_MOST_CHANGED_WORDS = 6
_SAME_SWAP_IN_A_ROUND = 2
_TEXT_CAP = 3
_EDIT_CAP = 5


class Changes:
    """The words that differ within each candidate, ignoring fillers and endings."""

    def __init__(self, pairs: Sequence[Texts]) -> None:
        stem_set = cache(lambda text: frozenset(stems(text)))
        self.sides = [
            (
                sorted(stem_set(a) - stem_set(b))[:_MOST_CHANGED_WORDS],
                sorted(stem_set(b) - stem_set(a))[:_MOST_CHANGED_WORDS],
            )
            for a, b in pairs
        ]

    def swaps(self, candidate: int) -> list[str]:
        """Every word that went, with every word that came: man|woman is one edit whatever else changed."""
        gone, come = self.sides[candidate]
        return ["|".join(sorted((old, new))) for old in gone or [""] for new in come or [""] if old or new]

    def features(self, candidate: int) -> list[str]:
        gone, come = self.sides[candidate]
        return [*gone, *come, *self.swaps(candidate), f"#fewer {min(len(gone), len(come))}"]


class Variety:
    """Caps on how often one text or one edit stands at the top of the list. Near-duplicates stand there once."""

    def __init__(self, pairs: Sequence[Texts], changes: Changes) -> None:
        self._pairs, self._changes = pairs, changes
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

    That favours edits already seen, so a share of each round goes to candidates whose changes have not been tried.
    """

    def __init__(self, changes: Changes, worth: np.ndarray) -> None:
        self._changes, self._worth = changes, worth
        hasher = FeatureHasher(1 << 16, input_type="string", alternate_sign=False)
        self._features = hasher.transform(map(changes.features, range(len(worth))))
        self._feature_counts = self._features @ np.ones(self._features.shape[1])
        self._waiting = np.ones(len(worth), dtype=bool)
        self._put_off = np.zeros(len(worth), dtype=bool)
        # Until there is something to learn from: a word that was only added seldom contradicts.
        self._chance = np.array([0.5 if gone and come else 0.1 for gone, come in changes.sides])
        self._outcomes: dict[int, bool] = {}
        self._fitted_on = 0

    def next_round(self, size: int, has_room: Callable[[int], bool]) -> list[int]:
        """Candidates that have no room are put off until `resume_put_off`."""
        chosen: list[int] = []
        in_round: Counter[str] = Counter()
        likely = self._worth * self._chance
        for appeal, fill_to in ((likely, size - int(size * _EXPLORING_SHARE)), (likely * self._untried_share(), size)):
            for candidate in self._best_first(appeal, 50 * size):
                if len(chosen) >= fill_to:
                    break
                swaps = self._changes.swaps(candidate)
                if not has_room(candidate):
                    self._waiting[candidate], self._put_off[candidate] = False, True
                elif all(in_round[swap] < _SAME_SWAP_IN_A_ROUND for swap in swaps) or self._put_off[candidate]:
                    self._waiting[candidate] = False
                    in_round.update(swaps)
                    chosen.append(candidate)
        return chosen

    @property
    def exhausted(self) -> bool:
        return not self._waiting.any()

    def resume_put_off(self) -> None:
        self._waiting |= self._put_off

    def learn(self, candidates: Sequence[int], passed: Sequence[bool]) -> None:
        self._outcomes.update(zip(candidates, passed, strict=True))
        self._waiting[list(candidates)] = self._put_off[list(candidates)] = False
        # Refitting once there is 5% more to learn from keeps a long scrape linear.
        if len(set(self._outcomes.values())) == 2 and len(self._outcomes) >= 1.05 * self._fitted_on:
            model = LogisticRegression(C=3, solver="liblinear", random_state=0)
            model.fit(self._features[list(self._outcomes)], list(self._outcomes.values()))
            self._chance = model.predict_proba(self._features)[:, 1]
            self._fitted_on = len(self._outcomes)

    def _untried_share(self) -> np.ndarray:
        untried = np.ones(self._features.shape[1])
        untried[self._features[list(self._outcomes)].indices] = 0
        return self._features @ untried / self._feature_counts

    def _best_first(self, appeal: np.ndarray, most: int) -> Iterator[int]:
        waiting = np.flatnonzero(self._waiting)
        return iter(waiting[np.argsort(-appeal[waiting], kind="stable")[:most]].tolist())
