"""How a corpus uses its words: which it links in its grammar, and which it has in the same caption."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from multimon_core.text.grammar import Link, parse
from multimon_core.text.tagging import NOUNS, VERBS, Tag, Token

# In fewer captions than this, most sensible things are never said.
_FEWEST_TO_BE_TELLING = 2000
_CONTENT = NOUNS | VERBS | {Tag.ADJECTIVE, Tag.ADVERB}
_NEGATIONS = ("no", "not")
# Words avoid each other if they meet this many times less often than expected, and that often is expected at all.
_TIMES_RARER = 3
_FEWEST_EXPECTED = 2


def content_of(tokens: Iterable[Token]) -> set[str]:
    return {token.base for token in tokens if token.tag in _CONTENT or token.text in _NEGATIONS}


def wording(link: Link, bases: Sequence[str]) -> tuple[str, ...]:
    return link.relation, *(bases[position] for position in link.positions)


class Usage:
    def __init__(self, captions: Sequence[str]) -> None:
        self.is_telling = len(captions) >= _FEWEST_TO_BE_TELLING
        self._links: set[tuple[str, ...]] = set()
        self._captions_with: defaultdict[str, set[int]] = defaultdict(set)
        for position, caption in enumerate(captions):
            sentence = parse(caption)
            bases = [token.base for token in sentence.tokens]
            self._links.update(wording(link, bases) for link in sentence.links)
            for base in bases:
                self._captions_with[base].add(position)

    def has(self, link: tuple[str, ...]) -> bool:
        return link in self._links

    def meetings(self, word: str, other: str) -> int:
        return len(self._captions_with[word] & self._captions_with[other])

    def belongs_with_the_old(self, other: str, old: str, new: str) -> bool:
        """Whether `other` goes with `old` and avoids `new`, as "beard" does with "man" and "woman"."""
        share = self.meetings(old, other) / max(len(self._captions_with[old]), 1)
        expected = share * len(self._captions_with[new])
        return expected >= _FEWEST_EXPECTED and self.meetings(new, other) * _TIMES_RARER < expected
