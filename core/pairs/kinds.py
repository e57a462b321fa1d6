"""The kind of difference that an edit makes in a session's corpus.

The table's attribute columns are asked first. In English the lists and the lexicon come next, but the lexicon only
where the corpus uses the words in its sense. Then come the contrasts that were learned from the corpus.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from multimon_core.compute.vectors import Vectors, row_cosines, unit_rows
from multimon_core.english import is_listed, kind_of
from multimon_core.jobs.work import Work
from multimon_core.pairs.contrasts import FEWEST_TEXTS, corpus_usage, usage_at_hand, word_vectors
from multimon_core.pairs.labelling.curation import MAX_NAME
from multimon_core.text.contrasts import ContrastSet
from multimon_core.text.edits import Edit
from multimon_core.text.languages import ENGLISH
from multimon_core.text.strings import shortened
from multimon_core.text.usage import Usage
from multimon_core.text.words import stem

_NUMERAL = re.compile(r"-?\d+([.,]\d+)*")
_CODE = re.compile(r"[a-z]-?\d")
_MOST_USES_OF_A_CODE = 3
# The commonest meanings of a set speak for it.
_MEANINGS_ASKED = 6
_FEWEST_TO_OBJECT = 3


class Kind(NamedTuple):
    name: str
    description: str
    # Whether the name is sure. If not, it only tells which edits belong together.
    is_sure: bool = True


_NUMBER = Kind("number", "The texts differ in how many there are.")
_A_CODE = Kind("code", "The texts differ in a code, such as that of a model.")
_ORDER = Kind("word order", "The texts differ in the order of their words.")


class Kinds:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.usage = corpus_usage(work)
        self.is_english = work.language.code == ENGLISH
        self.of = lru_cache(maxsize=None)(self._kind_of)

    def main(self, edits: Sequence[Edit]) -> Kind | None:
        """The kind of more than half of the edits."""
        for kind, count in Counter(map(self.of, edits)).most_common(1):
            if 2 * count > len(edits):
                return kind
        return None

    def is_known(self, edit: Edit) -> bool:
        """Whether a column or a list has both of its words, so that even a single pair is no coincidence."""
        within = self.usage.set_of(edit)
        return bool(within and within.column) or (self.is_english and is_listed(edit))

    def in_the_lexicon_s_sense(self, edit: Edit) -> bool:
        """Whether the lexicon knows its words' rivals too. Among "Nike" and "Adidas", "Puma" is no animal."""
        return self.is_english and all(map(self._has_its_usual_sense, (edit.before, edit.after)))

    def vectors(self, edits: Sequence[Edit]) -> Vectors:
        """What each edit is about. A swap alters the order, whichever words it moves."""
        phrases = [_ORDER.name if edit.swap else phrase for edit in edits for phrase in (edit.before, edit.after)]
        vectors = word_vectors(self._work, phrases, self._at_hand)
        return unit_rows(vectors[0::2] + vectors[1::2])

    def likeness(self, edits: Sequence[Edit]) -> list[float]:
        """The cosine between each edit's two sides."""
        if not edits:
            return []
        sides = [phrase for edit in edits for phrase in (edit.before, edit.after)]
        vectors = word_vectors(self._work, sides, self._at_hand)
        return row_cosines(vectors[0::2], vectors[1::2]).tolist()

    @cached_property
    def _at_hand(self) -> Usage:
        return usage_at_hand(self._work)

    @cached_property
    def _forms_by_stem(self) -> Counter[str]:
        return Counter(map(stem, self.usage.uses))

    def _kind_of(self, edit: Edit) -> Kind | None:
        within, sides = self.usage.set_of(edit), (edit.before, edit.after)
        if within and within.column:
            return _by_its_column(within)
        if all(re.search(r"\d", side) for side in sides) and any(map(self._is_a_code, sides)):
            return _A_CODE
        if all(map(_NUMERAL.fullmatch, sides)):
            return _NUMBER
        if self.is_english and (kind := self._english_kind(edit)):
            return kind
        if edit.swap:
            return _ORDER
        return Kind(within.name, "", is_sure=False) if within else None

    def _english_kind(self, edit: Edit) -> Kind | None:
        known, sides = kind_of(edit), (edit.before, edit.after)
        if known is None:
            return None
        if not edit.swap and known.name != "negation":
            for listing in filter(None, map(self.usage.listing, sides)):
                if listing.within.column:
                    # Where silver is a colour, leather/silver is no difference of material.
                    usual = [meaning.word for meaning in listing.within.meanings[:_MEANINGS_ASKED]]
                    is_its_kind = known in (kind_of(Edit(*both)) for both in combinations(usual, 2))
                    return _by_its_column(listing.within) if is_its_kind else None
            if not is_listed(edit) and not self.in_the_lexicon_s_sense(edit):
                return None
            # What the corpus never inflects is no verb there, as "Core" and "United" are not on a T-shirt.
            is_inflected = any(self._forms_by_stem[stem(side.partition(" ")[0])] > 1 for side in sides)
            if known.name == "action" and self.usage.size >= FEWEST_TEXTS and not is_inflected:
                return None
        # A name that only WordNet gives must hold for a whole group before it is believed.
        return Kind(known.name, known.description, known.is_listed)

    def _is_a_code(self, phrase: str) -> bool:
        """A long number counts nothing if it is all but unique in the corpus."""
        if _NUMERAL.fullmatch(phrase):
            is_rare = self.usage.size >= FEWEST_TEXTS and 0 < self.usage.uses[phrase] <= _MOST_USES_OF_A_CODE
            return is_rare and len(phrase) > 1
        return bool(_CODE.search(phrase))

    def _has_its_usual_sense(self, term: str) -> bool:
        rivals = self.usage.rivals_of(term)[:_MEANINGS_ASKED]
        if len(rivals) < _FEWEST_TO_OBJECT:
            return True
        return sum(kind_of(Edit(term, rival)) is not None for rival in rivals) * 3 >= len(rivals)


def _by_its_column(within: ContrastSet) -> Kind:
    name = shortened(within.column.lower().replace("_", " "), MAX_NAME)
    return Kind(name, f"The texts differ in the table's “{within.column}”.")
