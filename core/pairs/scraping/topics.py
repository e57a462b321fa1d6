"""What a corpus is about, told from its words alone, so that no model is needed and every device agrees."""

from collections import Counter
from collections.abc import Sequence, Set

from multimon_core.compute.vectors import Rows
from multimon_core.text.tagging import Tag, tag
from multimon_core.text.words import stem

_SAMPLE = 2000
_CHARACTERS_READ = 400
_MOST_TOPICS = 100


class Topics:
    """The corpus's commonest nouns. A pair's topic is the rarest of them that both its texts hold."""

    def __init__(self, texts: Sequence[str], shuffled: Rows) -> None:
        texts_with: Counter[str] = Counter()
        for row in shuffled[:_SAMPLE].tolist():
            tokens = tag(texts[row][:_CHARACTERS_READ])
            texts_with.update({stem(token.text) for token in tokens if token.tag in (Tag.NOUN, Tag.PLURAL)})
        commonest = sorted(texts_with, key=lambda noun: (-texts_with[noun], noun))[:_MOST_TOPICS]
        self._rarity = {noun: rank for rank, noun in enumerate(commonest)}

    def topic_of(self, stems: Set[str]) -> str:
        """Empty if none of these words is a topic."""
        return max(self._rarity.keys() & stems, key=self._rarity.__getitem__, default="")
