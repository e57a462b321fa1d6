"""Which parts of a steering text a text holds, in a language whose grammar is not known.

Each word that matters is a part, and the language's few listed words tell what is denied. The reference encoder helps
to say which words matter, and which spellings are forms of one word. It is not asked for synonyms: between single
words its cosines put "ambulance" beside "pram".
"""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from multimon_core.jobs.work import Work
from multimon_core.models.negation_words import negation_languages
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.steering.topics import topic_vectors
from multimon_core.text.words import Word, spelling, words

_LIST_MARKS = frozenset(",;/&、，")
# Cosines: of two forms of a word, and of a text to itself without a small word.
_IS_A_FORM, _SAYS_THE_SAME = 0.7, 0.9
_SHORTEST_STEM, _LONGEST_ENDING = 3, 2
_TEXTS_READ, _SMALL_WORDS_SHARE = 4000, 0.01


class _Part(NamedTuple):
    """It holds if a text has any of the words or, if they are to be absent, none."""

    words: list[str]
    absent: bool


class WordParts:
    def __init__(self, work: Work, steer: str) -> None:
        self._work = work
        self._language, *_ = negation_languages(work.language.code, work.settings.negation)
        self._parts = self._split(steer)
        self.labels = [("no " if part.absent else "") + " or ".join(part.words) for part in self._parts]
        # For each word that has been met, the parts that it names.
        self._named: dict[str, set[int]] = {}

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        found = [spelling(self._language.split(text).affirmed) for text in texts]
        self._learn_forms(word for own in found for word in own)
        affirmed = np.zeros((len(texts), len(self._parts)), dtype=bool)
        for row, own in enumerate(found):
            affirmed[row, [column for word in own for column in self._named[word]]] = True
        return (affirmed != [part.absent for part in self._parts]).astype(np.float64)

    def are_kept(self, caption: str, edited: str) -> bool:
        before, after = self.scores([caption, edited])
        return bool((after >= before).all())

    def _split(self, steer: str) -> list[_Part]:
        affirmed, denied = self._language.split(steer)
        parts = [_Part(listed, absent=False) for listed in self._listed(affirmed)]
        parts += [_Part(listed, absent=True) for thing in denied for listed in self._listed(thing)]
        return parts or [_Part([steer], absent=False)]

    def _listed(self, text: str) -> list[list[str]]:
        """The words that matter, with those of a list together."""
        found = words(text)
        small, lists = self._small_words(text, found), self._language.lists
        joints = {*_LIST_MARKS, *lists.get("or", ()), *lists.get("and", ())}
        groups: list[list[str]] = []
        is_listed, end = False, 0
        for word in found:
            is_listed |= word.text in joints or not _LIST_MARKS.isdisjoint(text[end : word.start])
            end = word.end
            if word.text in joints or word in small:
                continue
            if is_listed and groups:
                groups[-1].append(word.text)
            else:
                groups.append([word.text])
            is_listed = False
        return groups

    def _small_words(self, steer: str, found: Sequence[Word]) -> set[Word]:
        """Listed ones, and those that the corpus uses freely and without which the steering text says the same."""
        if len(found) < 2:
            return set()
        shortened = [" ".join((steer[: word.start] + steer[word.end :]).split()) for word in found]
        whole, *others = topic_vectors(self._work, [steer, *shortened])
        sample = [set(spelling(text)) for text in corpus_sample(self._work.session, _TEXTS_READ, 0)]
        listed = {word for name in ("articles", "prepositions") for word in self._language.lists.get(name, ())}
        idle = {
            word
            for word, without in zip(found, others, strict=True)
            if without @ whole >= _SAYS_THE_SAME
            and sum(word.text in own for own in sample) >= _SMALL_WORDS_SHARE * len(sample)
        }
        # Two words can each make the other needless, as "dog" and "puppy" do.
        idle = idle if len(idle) < len(found) else set()
        return idle | {word for word in found if word.text in listed}

    def _learn_forms(self, met: Iterable[str]) -> None:
        new: dict[str, set[int]] = {word: set() for word in met if word not in self._named}
        if not new:
            return
        for column, part in enumerate(self._parts):
            for name in part.words:
                endings = {word: found for word in new if (found := _endings(word, name))}
                vectors = topic_vectors(self._work, [name, *endings])
                for (word, letters), cosine in zip(endings.items(), vectors[1:] @ vectors[0], strict=True):
                    # The encoder splits a rare word into pieces, and then misses even its plural.
                    is_plain = sum(letters) <= 1 and min(len(word), len(name)) > _SHORTEST_STEM
                    if is_plain or cosine >= _IS_A_FORM:
                        new[word].add(column)
        self._named |= new


def _endings(first: str, second: str) -> tuple[int, int] | None:
    """How many letters each has after the stem that they share, accents aside. None if they cannot be one word."""
    bare = [
        "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
        for word in (first, second)
    ]
    stem = len(os.path.commonprefix(bare))
    own, other = (len(word) - stem for word in bare)
    is_short = max(own, other) <= _LONGEST_ENDING and own + other < stem
    return (own, other) if first == second or (stem >= _SHORTEST_STEM and is_short) else None
