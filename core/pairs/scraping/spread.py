"""Taking turns: a pair's appeal falls with every pair taken before it that shares its kind, topic, words or texts."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher

from multimon_core.pairs.scraping.changes import Changes
from multimon_core.pairs.scraping.topics import Topics

# After n pairs with the same trait, a pair's appeal is divided by n + 1 to the power of the trait's weight.
_KIND, _TOPIC, _CHANGED_WORD = 1.0, 1.2, 0.3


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
