"""The captions that generation starts from, ranked by the steering."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.domain import avoided, on_domain, pair_vectors, topic_vectors
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import given_pairs
from multimon_core.pairs.scoring import ON_DOMAIN
from multimon_core.pairs.steering import Steering
from multimon_core.progress import Renamed
from multimon_core.text.words import words

_MOST_CAPTIONS = {"cpu": 40_000}
_MOST_CAPTIONS_ON_GPU = 600_000
_MOST_WORDS = 60
_MOST_KEPT = 200
_MOST_GIVEN = 5000


class CaptionPool:
    def __init__(self, work: Work) -> None:
        self._work = work
        most = _MOST_CAPTIONS.get(work.models.device().type, _MOST_CAPTIONS_ON_GPU)
        given = given_pairs(work.session, _MOST_GIVEN)
        texts = [
            *corpus_sample(work.session, most, work.settings.seed),
            *(text for pair in given for text in pair.texts),
        ]
        self.texts = [text for text in dict.fromkeys(texts) if len(text.split()) <= _MOST_WORDS]
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for position, text in enumerate(self.texts):
            for word in {word.text for word in words(text)}:
                self._holding[word].append(position)
        self._vectors: Vectors | None = None
        self._steered: tuple[str, str] | None = None
        self.allowed = np.ones(len(self.texts), dtype=bool)
        self.on_domain = np.ones(len(self.texts), dtype=bool)
        self._nearness = np.zeros(len(self.texts))
        # Cosines: how much each caption is wanted.
        self.appeal = np.zeros(len(self.texts))

    def steer(self, steering: Steering, kept: Sequence[Pair]) -> None:
        if not self.texts:
            return
        if self._steered != (steering.text, steering.avoid):
            self._steered = steering.text, steering.avoid
            self._nearness = (
                self._topics() @ topic_vectors(self._work, [steering.text])[0]
                if steering.text
                else np.zeros(len(self.texts))
            )
            self.on_domain = on_domain(self._nearness) >= (ON_DOMAIN if steering.text else 0)
            self.allowed = np.ones(len(self.texts), dtype=bool)
            if steering.avoided:
                self.allowed = ~avoided(self._work, self.texts, self._topics(), steering.avoided)
        self.appeal = self._nearness
        if kept and steering.stray < 1:
            likeness = self._topics() @ pair_vectors(self._work, [pair.texts for pair in kept[:_MOST_KEPT]]).T
            self.appeal = self._nearness + (1 - steering.stray) ** 2 * likeness.max(axis=1)

    def holding(self, phrase: str) -> np.ndarray:
        """The allowed captions that have every word of the phrase."""
        postings = sorted((self._holding.get(word.text, []) for word in words(phrase)), key=len)
        positions = np.array(sorted(set(postings[0]).intersection(*postings[1:])) if postings else [], dtype=np.int64)
        return positions[self.allowed[positions]]

    def shuffled(self, positions: np.ndarray, stray: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The positions, most wanted first with some luck mixed in, and their lucky appeal."""
        lucky = self.appeal[positions] + (0.01 + 0.03 * stray) * rng.gumbel(size=len(positions))
        order = np.argsort(-lucky)
        return positions[order], lucky[order]

    def scenes(self, count: int, stray: float, rng: np.random.Generator) -> list[str]:
        """On-domain captions to give a language model ideas."""
        positions, _ = self.shuffled(np.flatnonzero(self.allowed & self.on_domain), 1 + stray, rng)
        return [self.texts[position] for position in positions[:count]]

    def _topics(self) -> Vectors:
        if self._vectors is None:
            self._vectors = embed(
                self._work.models.reference(), self.texts, Renamed(self._work.progress, "reading topics")
            )
        return self._vectors
