"""How a corpus uses its words: which are rivals, and which fit a place in a text. It needs no grammar.

A word fits where the corpus has had it beside the same neighbours, and that also picks the form that agrees with them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from multimon_core.text.contrasts import ContrastSet, Meaning
from multimon_core.text.edits import Edit, put_in
from multimon_core.text.terms import Splitter, capitalized_words
from multimon_core.text.words import Word

_MOST_WORDS_OF_A_TERM = 4
# The rarer meanings of a set are less surely its own.
_SURE_MEANINGS = 8
# Words that open with this many of the same letters are taken for forms of one, as "ein" and "eine" are.
_STEM = 3
_USES_FOR_A_SLIP = 80
# What stands beside a word at either end of a text.
_EDGE = ""


class Listing(NamedTuple):
    within: ContrastSet
    meaning: Meaning


class Slot(NamedTuple):
    """A term of a text, with its neighbours."""

    term: Word
    before: str
    after: str


class Usage:
    def __init__(self, texts: Sequence[str], contrasts: Sequence[ContrastSet]) -> None:
        self.size, self.contrasts = len(texts), contrasts
        self.splitter = Splitter(texts)
        self._capitalized = capitalized_words(texts)
        self.uses = Counter[str]()
        self._beside = Counter[tuple[str, str]]()
        for text in texts:
            terms = self.splitter.terms(text)
            self.uses.update(terms)
            self._beside.update(pairwise([_EDGE, *terms, _EDGE]))
        self._listings = {
            form: Listing(within, meaning)
            for within in contrasts
            for meaning in within.meanings
            for form in meaning.forms
        }

    def has(self, phrase: str) -> bool:
        return all(term in self.uses for term in self.splitter.terms(phrase))

    def as_written(self, term: str) -> str:
        return term.capitalize() if term in self._capitalized else term

    def listing(self, term: str) -> Listing | None:
        return self._listings.get(term)

    def plain(self, term: str) -> str:
        """Equal for the forms of one meaning."""
        return listing.meaning.word if (listing := self.listing(term)) else term

    def terms(self, text: str) -> list[Word]:
        """Its words, of which those of a learned term, such as "peter england", are joined."""
        found, terms, first = self.splitter.split(text), [], 0
        while first < len(found):
            start = found[first].start
            longer = range(min(first + _MOST_WORDS_OF_A_TERM, len(found)) - 1, first, -1)
            last = next((last for last in longer if self.listing(text[start : found[last].end].lower())), first)
            terms.append(Word(text[start : found[last].end].lower(), start, found[last].end))
            first = last + 1
        return terms

    def says_the_same(self, text: str, other: str) -> bool:
        """But for punctuation, and for the forms of its words."""
        first, second = ([self.plain(term.text) for term in self.terms(one)] for one in (text, other))
        return first == second

    def slots(self, text: str) -> list[Slot]:
        terms = self.terms(text)
        wording = [[_EDGE], *(self.splitter.terms(term.text) or [term.text] for term in terms), [_EDGE]]
        return [Slot(term, wording[at][-1], wording[at + 2][0]) for at, term in enumerate(terms)]

    def set_of(self, edit: Edit) -> ContrastSet | None:
        """The one set in which its two sides are rivals."""
        sides = (self._listed(phrase) for phrase in (edit.before, edit.after))
        sets = {one.within.name: one.within for one, _ in self._rivals(*sides)}
        return next(iter(sets.values())) if len(sets) == 1 and not edit.swap else None

    def rivals_of(self, term: str) -> list[str]:
        """The commonest word of each of its surest rivals."""
        if not (own := self.listing(term)):
            return []
        return [meaning.word for meaning in own.within.meanings[:_SURE_MEANINGS] if meaning != own.meaning]

    def rivals_between(self, text_a: str, text_b: str) -> list[tuple[Edit, str]]:
        """Rivals that have a neighbour in common, each with what `text_a` becomes when only that change is made."""
        first, second = (
            {listing: slot for slot in self.slots(text) if (listing := self.listing(slot.term.text))}
            for text in (text_a, text_b)
        )
        found = []
        for one, other in self._rivals(list(first), list(second)):
            old, new = first[one], second[other]
            if old.before[:_STEM] == new.before[:_STEM] or old.after[:_STEM] == new.after[:_STEM]:
                edited = put_in(text_a, old.term.start, old.term.end, new.term.text)
                found.append((Edit(old.term.text, new.term.text), edited))
        return found

    def fit(self, slot: Slot, term: str) -> int:
        """Beside how many of the slot's two neighbours the corpus has the term."""
        words = self.splitter.terms(term) or [term]
        return self._go_together(slot.before, words[0]) + self._go_together(words[-1], slot.after)

    def variant(self, edit: Edit, text: str) -> tuple[str, Edit] | None:
        """The text with a fitting form of the new word, and the edit as it was made. None if that is doubtful."""
        slots = self.slots(text)
        places = [slot for slot in slots if self.plain(slot.term.text) == self.plain(edit.before)]
        if len(places) != 1 or places[0].term.text != edit.before:
            return None
        (place,), new = places, self.listing(edit.after)
        # "A man and a woman" would become "a woman and a woman", and "navy blue" would become "navy red".
        beside = [self.listing(place.before), self.listing(place.after)]
        if any(self.plain(slot.term.text) == self.plain(edit.after) for slot in slots) or (
            new and any(other and other.within is new.within for other in beside)
        ):
            return None
        forms = [form for form in (new.meaning.forms if new else [edit.after]) if form[:_STEM] == edit.after[:_STEM]]
        # Words that agree with the same neighbours often end alike.
        forms.sort(key=lambda form: (form[-2:] != edit.before[-2:], form != edit.after))
        for form in forms:
            if self.fit(place, form) == 2:
                return put_in(text, place.term.start, place.term.end, form), Edit(edit.before, form)
        return None

    def _go_together(self, first: str, second: str) -> bool:
        """Often enough that it is no slip, which takes more for common words."""
        count = self._beside[first, second]
        return count > 0 and count * _USES_FOR_A_SLIP >= min(self.uses[first], self.uses[second])

    def _listed(self, phrase: str) -> list[Listing]:
        return [listing for term in self.terms(phrase) if (listing := self.listing(term.text))]

    @staticmethod
    def _rivals(first: list[Listing], second: list[Listing]) -> Iterator[tuple[Listing, Listing]]:
        """What both sides say is no difference."""
        for one, other in product(first, second):
            if one.within is other.within and one not in second and other not in first:
                yield one, other
