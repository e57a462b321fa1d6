"""A corpus's topics, and the candidates that deserve a close look."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import partial

import numpy as np

from multimon_core.compute.process_pool import InParts, in_parts
from multimon_core.compute.vectors import Rows
from multimon_core.english import nouns_in
from multimon_core.pairs.scraping.changes import Changes
from multimon_core.progress import SILENT, Progress
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH
from multimon_core.text.words import stem, stems

_SAMPLE = 2000
_CHARACTERS_READ = 400
_MOST_TOPICS = 100
# Among the sampled texts.
_USES_OF_A_WORD = 8
_TEXTS_A_PART, _PAIRS_A_PART = 320, 10_000


class Topics:
    """The corpus's commonest nouns. A pair's topic is the rarest of them that both its texts hold.

    They are told from the words alone, so that no model is needed and every device agrees. Outside English any word
    may be a topic. Articles and the like are the commonest, and so the last to be one.
    """

    def __init__(self, texts: Sequence[str], shuffled: Rows, language: str = ENGLISH) -> None:
        is_english = language == ENGLISH
        sample = [texts[row][:_CHARACTERS_READ] for row in shuffled[:_SAMPLE].tolist()]
        words = [one for text in sample for one in set(stems(text))]
        self._uses = Counter(words)
        texts_with = Counter(in_parts(_noun_stems, sample, _TEXTS_A_PART) if is_english else words)
        self._fewest_uses = _USES_OF_A_WORD if len(shuffled) >= _SAMPLE else 0
        most = _MOST_TOPICS if is_english else 2 * _MOST_TOPICS
        commonest = sorted(texts_with, key=lambda noun: (-texts_with[noun], noun))[:most]
        self._rarity = {noun: rank for rank, noun in enumerate(commonest)}

    def is_rare(self, word: str) -> bool:
        """A small corpus does not tell."""
        return self._uses[word] < self._fewest_uses

    def topic_of(self, words: Set[str]) -> int:
        """Its rank, from the commonest. -1 if none of these words is a topic."""
        return max(map(self._rarity.__getitem__, self._rarity.keys() & words), default=-1)


class Shortlist:
    """The simple and worthy candidates, with room for the best of every topic. Other cores start on it at once."""

    def __init__(self, pairs: Sequence[Texts], topics: Topics) -> None:
        self._glances = InParts(partial(_glance, topics), pairs, _PAIRS_A_PART)

    def best(self, worth: np.ndarray, size: int, progress: Progress = SILENT) -> list[int]:
        simplicity, topics = map(np.concatenate, zip(*self._glances.results(progress), strict=True))
        merit = worth * simplicity
        by_merit = np.argsort(-merit, kind="stable")
        in_order = topics[by_merit]
        for topic in np.unique(topics):
            members = by_merit[in_order == topic]
            merit[members] /= np.sqrt(1 + np.arange(len(members)))
        return np.argsort(-merit, kind="stable")[:size].tolist()


def _noun_stems(texts: Sequence[str]) -> list[str]:
    return [one for text in texts for one in set(map(stem, nouns_in(text)))]


def _glance(topics: Topics, pairs: Sequence[Texts]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's simplicity and topic."""
    changes = Changes(pairs)
    return changes.simplicity, np.array([topics.topic_of(changes.shared_words(at)) for at in range(len(pairs))])
