"""Which of many texts have a word."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow
import pyarrow.compute
from scipy import sparse

from multimon_core.text.words import spelling


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        # No word holds a space, and what stands between two spaces comes again and again.
        split = pyarrow.compute.ascii_split_whitespace(pyarrow.array(texts, pyarrow.large_string()))
        runs = split.flatten().dictionary_encode()
        in_runs = list(map(spelling, runs.dictionary.to_pylist()))
        self._columns = {word: column for column, word in enumerate(dict.fromkeys(chain.from_iterable(in_runs)))}
        columns = [self._columns[word] for word in chain.from_iterable(in_runs)]
        has_run = _incidence(runs.indices.to_numpy(), split.value_lengths().to_numpy(), len(in_runs))
        run_has_word = _incidence(np.array(columns), np.array(list(map(len, in_runs))), len(self._columns))
        self._has_word = (has_run @ run_has_word).tocsc()

    def having(self, word: str) -> np.ndarray:
        """The positions of the texts, in rising order."""
        if (column := self._columns.get(word)) is None:
            return np.empty(0, dtype=np.int32)
        return self._has_word.indices[self._has_word.indptr[column] : self._has_word.indptr[column + 1]]


def _incidence(columns: np.ndarray, lengths: np.ndarray, width: int) -> sparse.csr_array:
    """Each row is true in as many of the next columns as its length says."""
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    values = np.ones(len(columns), dtype=bool)
    return sparse.csr_array((values, columns.astype(np.int32), starts), shape=(len(lengths), width))
