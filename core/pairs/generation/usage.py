"""How a corpus uses its words: which it links in its grammar, and which it has in the same caption."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from multimon_core.text.grammar import Link, Relation, parse
from multimon_core.text.tagging import NOUNS, VERBS, Tag, Token

# In fewer captions than this, most sensible things are never said.
_FEWEST_TO_BE_TELLING = 2000
_USES_FOR_A_SLIP = 80
_CONTENT = NOUNS | VERBS | {Tag.ADJECTIVE, Tag.ADVERB}
_NEGATIONS = ("no", "not")
# Words avoid each other if they meet this many times less often than expected, and that often is expected at all.
_TIMES_RARER = 3
_FEWEST_EXPECTED = 2


def content_of(tokens: Iterable[Token]) -> set[str]:
    return {token.base for token in tokens if token.tag in _CONTENT or token.text in _NEGATIONS}


class Wording(NamedTuple):
    """A link, by the base forms of its words."""

    relation: Relation
    bases: tuple[str, ...]


def wording(link: Link, bases: Sequence[str]) -> Wording:
    return Wording(link.relation, tuple(bases[position] for position in link.positions))


class Usage:
    def __init__(self, captions: Sequence[str]) -> None:
        self.is_telling = len(captions) >= _FEWEST_TO_BE_TELLING
        self._links: Counter[Wording] = Counter()
        self._captions_with: defaultdict[str, set[int]] = defaultdict(set)
        for position, caption in enumerate(captions):
            sentence = parse(caption)
            bases = [token.base for token in sentence.tokens]
            self._links.update(wording(link, bases) for link in sentence.links)
            for base in bases:
                self._captions_with[base].add(position)

    def has(self, link: Wording) -> bool:
        """Whether the corpus has the link often enough that it is no slip. That takes more for common words."""
        count = self._links[link]
        return count > 0 and count * _USES_FOR_A_SLIP >= min(len(self._captions_with[word]) for word in link.bases)

    def _meetings(self, word: str, other: str) -> int:
        return len(self._captions_with[word] & self._captions_with[other])

    def belongs_with_the_old(self, other: str, old: str, new: str) -> bool:
        """Whether `other` goes with `old` and avoids `new`, as "beard" does with "man" and "woman"."""
        share = self._meetings(old, other) / max(len(self._captions_with[old]), 1)
        expected = share * len(self._captions_with[new])
        return expected >= _FEWEST_EXPECTED and self._meetings(new, other) * _TIMES_RARER < expected
