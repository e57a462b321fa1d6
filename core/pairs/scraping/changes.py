"""What differs within each of many pairs: which words, how simply, and of what kind."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from multimon_core.compute.process_pool import in_parts
from multimon_core.english import kind_of_pair
from multimon_core.progress import SILENT, Progress
from multimon_core.text.edits import Texts
from multimon_core.text.words import stems

# Helper processes import this module, and should start quickly.
if TYPE_CHECKING:
    from multimon_core.models.query_correction import Language
    from multimon_core.text.contrasts import ContrastSet

# The stems that only the first text has, and those that only the second has.
Sides = tuple[list[str], list[str]]
# Two texts differ in one way if they are equal but for one stretch of at most this many words in each.
ONE_WAY_WORDS = 3
_MOST_CHANGED_WORDS = 6
# Simplicity is multiplied by these: once if the changes are scattered, and for each changed word after the second.
_SCATTERED, _EXTRA_WORD = 0.35, 0.8
# Lining two texts up is slow, so only this many of the simplest pairs are given a kind.
_MOST_LINED_UP, _LINED_UP_A_PART = 10_000, 400


class LearnedKinds:
    """Outside English, a kind of difference is one of the corpus's own contrasts, or a denial."""

    def __init__(self, contrasts: Sequence["ContrastSet"], negation: "Language") -> None:
        self._negation = negation
        # Each form, with its contrast's name and its meaning's word.
        self._by_stem: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for contrast in contrasts:
            for meaning in contrast.meanings:
                for form in meaning.forms:
                    for one in stems(form):
                        self._by_stem[one].append((form, contrast.name, meaning.word))

    def kind_of(self, pair: Texts, sides: Sides) -> str:
        """The name of a contrast in which the texts take different meanings, or nothing."""
        if sum(bool(self._negation.split(text).denied) for text in pair) == 1:
            return "negation"
        first, second = map(self._meanings, pair, sides)
        rivals = (name for name, _ in first - second for other, _ in second - first if name == other)
        return min(rivals, default="")

    def _meanings(self, text: str, changed: Sequence[str]) -> set[tuple[str, str]]:
        """Without spaces a changed word is one character, so the whole form is looked for too."""
        found = (entry for one in changed for entry in self._by_stem.get(one, ()))
        return {(name, word) for form, name, word in found if form in text.lower()}


class Changes:
    """Fillers and word endings do not count as changes."""

    def __init__(
        self, pairs: Sequence[Texts], learned: LearnedKinds | None = None, progress: Progress = SILENT
    ) -> None:
        """Without `learned`, the texts are English."""
        self.pairs, self._learned, self._progress = pairs, learned, progress
        self._stems = {text: stems(text) for text in set(chain.from_iterable(pairs))}
        self._stem_sets = {text: frozenset(own) for text, own in self._stems.items()}
        # 1 for one word in the place of another, and towards 0 for texts that have little in common.
        self.simplicity = np.array([self._simplicity_of(*pair) for pair in pairs])

    def _simplicity_of(self, text_a: str, text_b: str) -> float:
        changed = len(self._stem_sets[text_a] ^ self._stem_sets[text_b])
        is_one_change = changed <= 2 * ONE_WAY_WORDS and differ_in_one_way(self._stems[text_a], self._stems[text_b])
        return _EXTRA_WORD ** max(changed - 2, 0) * (1 if is_one_change else _SCATTERED)

    @cached_property
    def sides(self) -> list[Sides]:
        both = ((self._stem_sets[text_a], self._stem_sets[text_b]) for text_a, text_b in self.pairs)
        most = _MOST_CHANGED_WORDS
        return [(sorted(first - second)[:most], sorted(second - first)[:most]) for first, second in both]

    @cached_property
    def kinds(self) -> list[str]:
        """For each pair, the name of a known kind of difference, or nothing."""
        simplest = np.argsort(-self.simplicity, kind="stable")[:_MOST_LINED_UP].tolist()
        if self._learned:
            found = [self._learned.kind_of(self.pairs[at], self.sides[at]) for at in simplest]
        else:
            asked = [(self.pairs[at], bool(self.simplicity[at] == 1)) for at in simplest]
            found = in_parts(_english_kinds, asked, _LINED_UP_A_PART, self._progress)
        kind_at = dict(zip(simplest, found, strict=True))
        return [kind_at.get(position, "") for position in range(len(self.pairs))]

    def shared_words(self, candidate: int) -> frozenset[str]:
        text_a, text_b = self.pairs[candidate]
        return self._stem_sets[text_a] & self._stem_sets[text_b]

    def swaps(self, candidate: int) -> list[str]:
        """Every word that went, with every word that came: man|woman is one edit whatever else changed."""
        gone, come = self.sides[candidate]
        return ["|".join(sorted((old, new))) for old in gone or [""] for new in come or [""] if old or new]

    def features(self, candidate: int) -> list[str]:
        gone, come = self.sides[candidate]
        shape = f"#fewer {min(len(gone), len(come))}"
        return [*gone, *come, *self.swaps(candidate), shape, f"#kind {self.kinds[candidate]}"]


def _english_kinds(asked: Sequence[tuple[Texts, bool]]) -> list[str]:
    return [kind_of_pair(pair, one_word) for pair, one_word in asked]


def differ_in_one_way(first: Sequence[str], second: Sequence[str]) -> bool:
    shorter = min(len(first), len(second))
    opening = 0
    while opening < shorter and first[opening] == second[opening]:
        opening += 1
    ending = 0
    while opening + ending < shorter and first[-1 - ending] == second[-1 - ending]:
        ending += 1
    old, new = first[opening : len(first) - ending], second[opening : len(second) - ending]
    return max(len(old), len(new)) <= ONE_WAY_WORDS and set(old).isdisjoint(new)
