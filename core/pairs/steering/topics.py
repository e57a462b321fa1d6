"""What texts are about, going by the reference encoder."""

from collections.abc import Sequence

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.text.edits import Texts
from multimon_core.text.words import stems

_AVOIDED_COSINE = 0.45


def topic_vectors(work: Work, texts: Sequence[str]) -> Vectors:
    """From the reference encoder: the one under test is the wrong judge of its own blind spots."""
    return embed(work.models.reference(), texts, work.background)


def pair_vectors(work: Work, pairs: Sequence[Texts]) -> Vectors:
    """The mean of each pair's two topic vectors."""
    vectors = topic_vectors(work, [text for pair in pairs for text in pair])
    return (vectors[0::2] + vectors[1::2]) / 2


def avoided(work: Work, texts: Sequence[str], vectors: Vectors, phrases: Sequence[str]) -> np.ndarray:
    """Which texts name one of the phrases, or are about it."""
    if not phrases or not texts:
        return np.zeros(len(texts), dtype=bool)
    wanted = [set(found) for phrase in phrases if (found := stems(phrase))]
    named = [any(phrase <= present for phrase in wanted) for present in (set(stems(text)) for text in texts)]
    return np.array(named) | ((vectors @ topic_vectors(work, phrases).T).max(axis=1) >= _AVOIDED_COSINE)
