"""What the families share to find their libraries' token ids for a whole batch, fast enough to feed a GPU.

The heavy steps run in Arrow and numpy. They leave Python's lock free for the thread that drives the GPU.
"""

import threading
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow
import pyarrow.compute

from multimon_core.compute.vectors import Rows

Given = TypeVar("Given")
Result = TypeVar("Result")
PADDING = -1
# Printable ASCII. A tokenizer may read an ampersand as the start of an HTML entity, and mend the whole text for it.
PLAIN_TEXT = "^[ -%'-~]*$"
_WORDS_KEPT = 200_000


class Tokens(NamedTuple):
    """The tokens that reach the vector, without padding, and whether some of the text does not."""

    ids: tuple[int, ...]
    truncated: bool


class TokenRows(NamedTuple):
    """A row of ids for each text, filled up with PADDING, and whether some of each text was cut off."""

    ids: Rows
    truncated: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[Tokens]) -> "TokenRows":
        ids, lengths = flattened([tokens.ids for tokens in texts])
        return cls(_as_rows(ids, lengths), np.array([tokens.truncated for tokens in texts]))

    def each(self) -> list[Tokens]:
        lengths = (self.ids != PADDING).sum(axis=1).tolist()
        rows = zip(self.ids.tolist(), lengths, self.truncated.tolist(), strict=True)
        return [Tokens(tuple(row[:length]), truncated) for row, length, truncated in rows]

    def cut_at_end(self) -> "TokenRows":
        """A causal tower pools at the first end token, also one that the text spelled out."""
        last = (self.ids != PADDING).sum(axis=1) - 1
        first = (self.ids == np.take_along_axis(self.ids, last[:, None], axis=1)).argmax(axis=1)
        ids = np.where(np.arange(self.ids.shape[1]) <= first[:, None], self.ids, PADDING)
        return TokenRows(ids[:, : first.max() + 1], self.truncated | (first < last))


# Several threads may call one at once.
Tokenize = Callable[[Sequence[str]], TokenRows]


class WordByWord:
    """For a tokenizer in which a plain word's tokens do not depend on its neighbours. Each word is encoded once."""

    def __init__(self, encode: Callable[[str], list[int]], start: int, end: int, limit: int) -> None:
        """`encode` is the library's, without the start and end tokens."""

        def packed(text: str) -> bytes:
            """Bytes are joined much faster than lists."""
            return array("i", encode(text)).tobytes()

        self._encode = one_at_a_time(packed)
        self._remembered = cache(self._encode)
        self._start, self._end, self._limit = start, end, limit

    def __call__(self, texts: Sequence[str]) -> TokenRows:
        column = pyarrow.array(texts, pyarrow.large_string())
        is_plain = pyarrow.compute.match_substring_regex(column, PLAIN_TEXT)
        split = pyarrow.compute.ascii_split_whitespace(column.filter(is_plain))
        words = split.flatten().dictionary_encode()
        plain = is_plain.to_numpy(zero_copy_only=False)
        others = np.flatnonzero(~plain)
        if self._remembered.cache_info().currsize > _WORDS_KEPT:
            self._remembered.cache_clear()
        # Any other text counts as one word of its own.
        entries = [
            *map(self._remembered, words.dictionary.to_pylist()),
            *(self._encode(texts[at]) for at in others.tolist()),
        ]
        used = np.concatenate([words.indices.to_numpy(), len(words.dictionary) + np.arange(len(others))])
        owners = np.concatenate([np.flatnonzero(plain).repeat(split.value_lengths().to_numpy()), others])
        in_order = np.argsort(owners, kind="stable")
        used, owners = used[in_order], owners[in_order]

        ids = np.frombuffer(b"".join(entries), np.intc)
        sizes = np.fromiter(map(len, entries), np.int64, len(entries)) // ids.itemsize
        starts, counts = (sizes.cumsum() - sizes)[used], sizes[used]
        lengths = np.bincount(owners, counts, len(texts)).astype(np.int64)
        return framed(ids[starts.repeat(counts) + _places(counts)], lengths, [self._start], self._end, self._limit)


def cut_to(tokenizer: Any, texts: Sequence[str], limit: int) -> list[Tokens]:
    """Tokens from a transformers tokenizer. Allowing one more than the limit tells a full text from a cut one."""
    rows = tokenizer(list(texts), truncation=True, max_length=limit + 1)["input_ids"]
    return [
        Tokens(tuple(row[: limit - 1] + row[-1:]), True) if len(row) > limit else Tokens(tuple(row), False)
        for row in rows
    ]


def one_at_a_time(function: Callable[[Given], Result]) -> Callable[[Given], Result]:
    """A library's tokenizer may change its own settings in a call."""
    lock = threading.Lock()

    def locked(given: Given) -> Result:
        with lock:
            return function(given)

    return locked


def framed(ids: Rows, lengths: Rows, opening: list[int], end: int, limit: int) -> TokenRows:
    """From the texts' ids, one text after another. A row has at most `limit`, with its opening and its end token."""
    body_limit = limit - len(opening) - 1
    kept = lengths.clip(max=body_limit)
    bodies = _as_rows(ids[_places(lengths) < body_limit] if lengths.max(initial=0) > body_limit else ids, kept)
    rows = np.full((len(lengths), len(opening) + bodies.shape[1] + 1), PADDING)
    rows[:, : len(opening)], rows[:, len(opening) : -1] = opening, bodies
    rows[np.arange(len(rows)), len(opening) + kept] = end
    return TokenRows(rows, lengths > body_limit)


def flattened(rows: Sequence[Sequence[int]]) -> tuple[Rows, Rows]:
    """The rows' ids, one row after another, and each row's length."""
    return np.fromiter(chain.from_iterable(rows), np.int64), np.fromiter(map(len, rows), np.int64, len(rows))


def _as_rows(ids: Rows, lengths: Rows) -> Rows:
    rows = np.full((len(lengths), lengths.max(initial=0)), PADDING)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = ids
    return rows


def _places(lengths: Rows) -> Rows:
    """For rows of these lengths, one after another, each item's place in its own row."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
