"""The libraries' token ids for a whole batch, fast enough to feed a GPU.

The heavy steps run in Arrow, SentencePiece and numpy. They leave Python's lock free for the thread that drives the GPU.
"""

import os
import re
import string
import threading
from array import array
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow
import pyarrow.compute
import transformers
from tokenizers.models import BPE

from multimon_core.compute.vectors import Rows
from multimon_core.models.encoders.base import Tokens, cut_to

Given = TypeVar("Given")
Result = TypeVar("Result")
PADDING = -1
_WORDS_KEPT = 200_000
# Printable ASCII. open_clip would read an ampersand as the start of an HTML entity, and mend the whole text for it.
_PLAIN = "^[ -%'-~]*$"
_IS_PLAIN = re.compile(_PLAIN).fullmatch
_PUNCTUATION = string.punctuation.encode()
_PIECE_SPACE = "▁"
_TEXTS_A_THREAD = 128


class TokenRows(NamedTuple):
    """A row of ids for each text, filled up with PADDING, and whether some of each text was cut off."""

    ids: Rows
    truncated: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[Tokens]) -> "TokenRows":
        ids, lengths = _flattened([tokens.ids for tokens in texts])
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


class _WordByWord:
    """For CLIP's tokenizers. In a plain text a word's tokens do not depend on its neighbours, and words repeat."""

    def __init__(self, encode: Callable[[str], list[int]], start: int, end: int, limit: int) -> None:
        """`encode` is the library's, without the start and end tokens."""

        def packed(text: str) -> bytes:
            """Bytes are joined much faster than lists."""
            return array("i", encode(text)).tobytes()

        self._encode = _one_at_a_time(packed)
        self._remembered = cache(self._encode)
        self._start, self._end, self._limit = start, end, limit

    def __call__(self, texts: Sequence[str]) -> TokenRows:
        column = pyarrow.array(texts, pyarrow.large_string())
        is_plain = pyarrow.compute.match_substring_regex(column, _PLAIN)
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
        return _framed(ids[starts.repeat(counts) + _places(counts)], lengths, [self._start], self._end, self._limit)


class _SiglipPieces:
    """The steps of transformers' SiglipTokenizer, which encodes each text three times and each token's name again.

    Whole texts are encoded, since rounding can settle a tie between two splits of a word by what precedes it.
    """

    def __init__(self, tokenizer: Any, limit: int) -> None:
        self._tokenizer, self._limit, self._unknown = tokenizer, limit, str(tokenizer.unk_token)
        self._by_library = _one_at_a_time(partial(tokenizer, truncation=True, max_length=limit + 1))
        self._added = re.compile("|".join(map(re.escape, tokenizer.get_added_vocab())))

    def __call__(self, texts: Sequence[str]) -> TokenRows:
        lowered = [text.lower() for text in texts]
        threads = min(os.cpu_count() or 1, 1 + len(texts) // _TEXTS_A_THREAD)
        rows = self._tokenizer.sp_model.encode(list(map(self._canonical, lowered)), num_threads=threads)
        skipped = self._tokenizer.unk_token_length
        bodies = [row[skipped:] if len(row) >= skipped else row for row in rows]
        for position, text in enumerate(lowered):
            if self._added.search(text):
                bodies[position] = self._by_library(text)["input_ids"][:-1]
        return _framed(*_flattened(bodies), [], self._tokenizer.eos_token_id, self._limit)

    def _canonical(self, text: str) -> str:
        spaced = _PIECE_SPACE + text.replace(_PIECE_SPACE, " ")
        # Bytes are deleted much faster than characters, and in UTF-8 no other character holds an ASCII byte.
        return self._unknown + " ".join(spaced.encode().translate(None, _PUNCTUATION).decode().split())


def for_siglip(tokenizer: Any, limit: int) -> Tokenize:
    """Both generations were trained on lower case, but SigLIP 2's tokenizer does not lower it."""
    if type(tokenizer) is transformers.SiglipTokenizer and tokenizer.truncation_side == "right":
        added = tokenizer.get_added_vocab()
        if all(tokenizer.sp_model.piece_to_id(token) == number for token, number in added.items()):
            return _SiglipPieces(tokenizer, limit)
    return _one_at_a_time(lambda texts: TokenRows.of(cut_to(tokenizer, [text.lower() for text in texts], limit)))


def for_clip(tokenizer: Any, limit: int) -> Tokenize:
    """For a tokenizer of transformers. A token that was added to it may span words."""
    is_usual = type(tokenizer) is transformers.CLIPTokenizer and tokenizer.truncation_side == "right"
    if not is_usual or any(" " in token for token in tokenizer.get_added_vocab()):
        return _one_at_a_time(lambda texts: TokenRows.of(cut_to(tokenizer, texts, limit)))
    start, end = tokenizer("")["input_ids"]
    return _WordByWord(lambda text: tokenizer.encode(text, add_special_tokens=False), start, end, limit)


def for_open_clip(tokenizer: Any) -> Tokenize:
    """For open_clip's SimpleTokenizer."""
    only_lowers = tokenizer.clean_fn("A_.") == "a_." and len(tokenizer.all_special_ids) == 2
    merges = BPE(tokenizer.encoder, list(tokenizer.bpe_ranks), end_of_word_suffix="</w>")

    def encode(text: str) -> list[int]:
        # open_clip mends and merges in Python. A plain word needs no mending, and "<" may open a special token.
        if only_lowers and _IS_PLAIN(text) and "<" not in text:
            return [token.id for part in tokenizer.pat.findall(text.lower()) for token in merges.tokenize(part)]
        return tokenizer.encode(text)

    return _WordByWord(encode, tokenizer.sot_token_id, tokenizer.eot_token_id, tokenizer.context_length)


def _one_at_a_time(function: Callable[[Given], Result]) -> Callable[[Given], Result]:
    """A library's tokenizer may change its own settings in a call."""
    lock = threading.Lock()

    def locked(given: Given) -> Result:
        with lock:
            return function(given)

    return locked


def _framed(ids: Rows, lengths: Rows, opening: list[int], end: int, limit: int) -> TokenRows:
    """From the texts' ids, one text after another. A row has at most `limit`, with its opening and its end token."""
    body_limit = limit - len(opening) - 1
    kept = lengths.clip(max=body_limit)
    bodies = _as_rows(ids[_places(lengths) < body_limit] if lengths.max(initial=0) > body_limit else ids, kept)
    rows = np.full((len(lengths), len(opening) + bodies.shape[1] + 1), PADDING)
    rows[:, : len(opening)], rows[:, len(opening) : -1] = opening, bodies
    rows[np.arange(len(rows)), len(opening) + kept] = end
    return TokenRows(rows, lengths > body_limit)


def _flattened(rows: Sequence[Sequence[int]]) -> tuple[Rows, Rows]:
    """The rows' ids, one row after another, and each row's length."""
    return np.fromiter(chain.from_iterable(rows), np.int64), np.fromiter(map(len, rows), np.int64, len(rows))


def _as_rows(ids: Rows, lengths: Rows) -> Rows:
    rows = np.full((len(lengths), lengths.max(initial=0)), PADDING)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = ids
    return rows


def _places(lengths: Rows) -> Rows:
    """For rows of these lengths, one after another, each item's place in its own row."""
    return np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
