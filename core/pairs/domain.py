"""How near texts are to a steering text."""

from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.pair import Texts
from multimon_core.text.words import stems

# With MiniLM, captions about a topic lie above this cosine to its name, and unrelated ones near 0.
_BORDER = 0.25
_SOFTNESS = 0.06
_AVOIDED_COSINE = 0.45


def topic_vectors(work: Work, texts: Sequence[str]) -> Vectors:
    """From the reference encoder: the one under test is the wrong judge of its own blind spots."""
    return embed(work.models.reference(), texts, work.background)


def pair_vectors(work: Work, pairs: Sequence[Texts]) -> Vectors:
    """The mean of each pair's two topic vectors."""
    vectors = topic_vectors(work, [text for pair in pairs for text in pair])
    return (vectors[0::2] + vectors[1::2]) / 2


def on_domain(cosines: np.ndarray) -> np.ndarray:
    """Cosines to the steering text as scores from 0 to 1, with the border at 0.5."""
    return 1 / (1 + np.exp((_BORDER - cosines.astype(np.float64)) / _SOFTNESS))


class Subdomain:
    """A steering text, as a judge of other texts."""

    def __init__(self, work: Work, steer: str) -> None:
        self._work, self._steer = work, steer

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """From 0 to 1. A text is on-domain from 0.5."""
        return on_domain(topic_vectors(self._work, texts) @ topic_vectors(self._work, [self._steer])[0])

    def pair_scores(self, pairs: Sequence[Texts]) -> list[float]:
        """The lower of each pair's two scores. A text that is in many pairs is scored once."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        score = dict(zip(texts, self.scores(texts).tolist(), strict=True))
        return [min(score[first], score[second]) for first, second in pairs]


def pairs_on_domain(work: Work, pairs: Sequence[Texts], steer: str) -> list[float]:
    return on_domain(pair_vectors(work, pairs) @ topic_vectors(work, [steer])[0]).tolist()


def avoided(work: Work, texts: Sequence[str], vectors: Vectors, phrases: Sequence[str]) -> np.ndarray:
    """Which texts name one of the phrases, or are about it."""
    if not phrases or not texts:
        return np.zeros(len(texts), dtype=bool)
    wanted = [set(found) for phrase in phrases if (found := stems(phrase))]
    named = [any(phrase <= present for phrase in wanted) for present in (set(stems(text)) for text in texts)]
    return np.array(named) | ((vectors @ topic_vectors(work, phrases).T).max(axis=1) >= _AVOIDED_COSINE)
