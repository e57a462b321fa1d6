"""The listed contrasts, negations and swaps between two texts, however much else differs."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from multimon_core.english.contrasts import is_many, listings, shared_sets
from multimon_core.english.wording import is_negator, replace_span, substitute
from multimon_core.text.edits import Edit
from multimon_core.text.words import Word, content_words, differing_runs, stem

_MAX_PHRASE_WORDS = 3
_ARTICLE_AT_END = re.compile(r"\b(an?)\s+$", re.IGNORECASE)
# Text beyond this many words is past every encoder's context.
_MAX_TEXT_WORDS = 200
# These have so many uses that they contrast only between the same neighbours.
_SMALL_WORDS = frozenset(
    {"to", "at", "in", "on", "by", "from", "off", "out", "over", "into", "onto", "with", "back", "through", "around"}
    | {"all", "some", "one", "more", "has", "have", "had", "was", "were", "will", "just", "going to", "still"}
)


class Fit(IntEnum):
    """How surely one phrase stands in the other's place, the surest first."""

    SAME_NEIGHBOUR = auto()
    SAME_STRETCH = auto()
    ELSEWHERE = auto()


class Difference(NamedTuple):
    edit: Edit
    # The first text with this change alone.
    edited: str
    fit: Fit


class _Phrase(NamedTuple):
    text: str
    start: int
    end: int
    # The numbers of the differing runs that it overlaps.
    runs: frozenset[int]
    # Stems, or "" at an end of the text.
    word_before: str
    word_after: str


class _Side:
    """One text of the pair."""

    def __init__(self, text: str, found: list[Word], runs: list[slice]) -> None:
        self.text, self.words = text, found
        self.run_of = {position: number for number, run in enumerate(runs) for position in range(run.start, run.stop)}
        self.listed = list(self._listed_phrases())

    def phrase(self, first: int, last: int) -> _Phrase:
        start, end = self.words[first].start, self.words[last].end
        runs = frozenset(self.run_of[position] for position in range(first, last + 1) if position in self.run_of)
        return _Phrase(self._wording(first, last), start, end, runs, self._stem_at(first - 1), self._stem_at(last + 1))

    def _wording(self, first: int, last: int) -> str:
        return " ".join(self.text[self.words[first].start : self.words[last].end].lower().split())

    def _stem_at(self, position: int) -> str:
        return stem(self.words[position].text) if 0 <= position < len(self.words) else ""

    def words_before(self) -> dict[str, str]:
        """By each stem, the word before it."""
        return {self._stem_at(position + 1): word.text for position, word in enumerate(self.words)}

    def is_negated(self, position: int) -> bool:
        return any(is_negator(word.text) for word in self.words[max(position - 2, 0) : position])

    def _listed_phrases(self) -> Iterator[_Phrase]:
        """The longest at each place, so that the `down` of `slows down` is not read as a direction."""
        first = 0
        while first < len(self.words):
            lasts = reversed(range(first, min(first + _MAX_PHRASE_WORDS, len(self.words))))
            last = next((last for last in lasts if listings(self._wording(first, last))), None)
            if last is not None and not self.is_negated(first):
                yield self.phrase(first, last)
            first = first + 1 if last is None else last + 1

    def says(self, phrase: _Phrase) -> bool:
        """Whether this text has the phrase too, or one that means the same."""
        for own in self.listed:
            shared = shared_sets(own.text, phrase.text)
            if shared and all(one.meaning == other.meaning for one, other in shared):
                return True
        return False


def known_differences(text_a: str, text_b: str) -> list[Difference]:
    words_a, words_b = content_words(text_a)[:_MAX_TEXT_WORDS], content_words(text_b)[:_MAX_TEXT_WORDS]
    runs = differing_runs([stem(word.text) for word in words_a], [stem(word.text) for word in words_b])
    first = _Side(text_a, words_a, [run for run, _ in runs])
    second = _Side(text_b, words_b, [run for _, run in runs])
    if swap := _swap(first, second):
        return [swap]
    contrasts = [
        *_contrasts(first, second),
        *_negations(first, second),
        *((old, new, fit) for new, old, fit in _negations(second, first)),
        *_counts(first, second),
        *((old, new, fit) for new, old, fit in _counts(second, first)),
    ]
    return [
        Difference(Edit(old.text, new.text), replace_span(text_a, old.start, old.end, new.text), fit)
        for old, new, fit in contrasts
    ]


def _swap(first: _Side, second: _Side) -> Difference | None:
    """Two words that have traded what follows them. In `black and white` their order says nothing."""
    own, others = first.words_before(), second.words_before()
    exchanges = [
        (own[follower], others[follower])
        for follower in own
        if follower in others and follower not in ("and", "or") and own[follower] != others[follower]
    ]
    for old, new in exchanges:
        swap = Edit(old, new, swap=True)
        if (new, old) in exchanges and (edited := substitute(swap, first.text)):
            return Difference(swap, edited, Fit.SAME_NEIGHBOUR)
    return None


def _contrasts(first: _Side, second: _Side) -> Iterator[tuple[_Phrase, _Phrase, Fit]]:
    """Phrases in different places count only if neither text also says what the other does."""
    for old in (phrase for phrase in first.listed if phrase.runs):
        for new in (phrase for phrase in second.listed if phrase.runs):
            if any(one.meaning != other.meaning for one, other in shared_sets(old.text, new.text)):
                fit = _fit(old, new)
                if _SMALL_WORDS & {old.text, new.text} and not _between_the_same_words(old, new):
                    continue
                if fit != Fit.ELSEWHERE or not (second.says(old) or first.says(new)):
                    yield old, new, fit


def _between_the_same_words(old: _Phrase, new: _Phrase) -> bool:
    return old.word_before == new.word_before and old.word_after == new.word_after


def _fit(old: _Phrase, new: _Phrase) -> Fit:
    if not old.runs & new.runs:
        return Fit.ELSEWHERE
    if old.word_before == new.word_before or old.word_after == new.word_after:
        return Fit.SAME_NEIGHBOUR
    return Fit.SAME_STRETCH


def _negations(denying: _Side, saying: _Side) -> Iterator[tuple[_Phrase, _Phrase, Fit]]:
    """Where one text denies a word that the other has plainly."""
    said = {stem(word.text): position for position, word in enumerate(saying.words) if not saying.is_negated(position)}
    for position, word in enumerate(denying.words[:-1]):
        if not is_negator(word.text) or position not in denying.run_of:
            continue
        denied = position + 1
        if denying.words[denied].text == "longer" and denied + 1 < len(denying.words):
            denied += 1
        if (match := said.get(stem(denying.words[denied].text))) is not None:
            # The word that the negation stands in for belongs to the edit: "without sugar", "with sugar".
            old, new = denying.phrase(position, denied), saying.phrase(match, match)
            if match and old.word_before != new.word_before:
                longer = saying.phrase(match - 1, match)
                new = longer if longer.word_before == old.word_before else new
            yield old, new, Fit.SAME_NEIGHBOUR if old.word_before == new.word_before else Fit.ELSEWHERE


def _counts(counting: _Side, other: _Side) -> Iterator[tuple[_Phrase, _Phrase, Fit]]:
    """Where one text has `three dogs` and the other `a dog`."""
    for position, word in enumerate(counting.words[:-1]):
        if position not in counting.run_of or not is_many(word.text):
            continue
        things = counting.words[position + 1].text
        for match, thing in enumerate(other.words):
            is_singular = thing.text != things and stem(thing.text) == stem(things)
            if is_singular and (article := _ARTICLE_AT_END.search(other.text, 0, thing.start)):
                many = counting.phrase(position, position + 1)
                one = other.phrase(match, match)._replace(
                    text=f"{article[1].lower()} {thing.text}", start=article.start()
                )
                yield many, one, Fit.SAME_NEIGHBOUR if many.word_before == one.word_before else Fit.ELSEWHERE
