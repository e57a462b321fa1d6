"""Which parts of an English steering text a text holds.

The words decide. The reference encoder tells themes apart, but not the details within one: to it, every description
of driving is near "u-turns". So a cosine counts only for a broad topic that is not the corpus's own theme.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.english import Mentions, SteeringPart, Subject, keeps_parts, split_steering
from multimon_core.jobs.work import Work
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.pairs.steering.topics import topic_vectors

# Cosines under MiniLM. Captions about a broad topic lie above the first to its name, its neighbours up to it, and
# unrelated ones near 0. A handful of texts has few neighbours.
_BROAD_BORDER, _BORDER_IN_FEW_TEXTS = 0.4, 0.25
# A context is implied if the other parts' usual caption reaches the second, as those of cars do for "in traffic".
_IMPLIED_BORDER, _IMPLIED_BY = 0.2, 0.25
# If the corpus's usual caption reaches the first, the topic lies within its theme. At the second it is the theme.
_WITHIN_THE_THEME, _THE_THEME = 0.15, 0.3
_SOFTNESS = 0.04
# By how many standard deviations a cosine has to stand out from the usual one, or may fall short in a theme.
_MARGIN = 3
_TEXTS_READ, _TEXTS_EMBEDDED = 4000, 400
_FEWEST_TEXTS, _FEWEST_EXAMPLES = 200, 3
_COMMON_SHARE = 0.1


class _Gauge(NamedTuple):
    """A text holds a topic that it does not name if its cosine to `vector` reaches `border`."""

    vector: Vectors
    border: float
    # Of "animals", for "farm animals". The text has to be nearer to the topic than to this.
    broader: Vectors | None

    def scores(self, vectors: Vectors) -> np.ndarray:
        border = self.border if self.broader is None else np.maximum(self.border, vectors @ self.broader)
        margins = (vectors @ self.vector).astype(np.float64) - border
        return 1 / (1 + np.exp(-margins / _SOFTNESS))


class EnglishParts:
    def __init__(self, work: Work, steer: str) -> None:
        self._work = work
        self.parts = split_steering(steer)
        self.labels = list(map(str, self.parts))

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        by_cosine = {}
        if self._gauges:
            vectors = topic_vectors(self._work, texts)
            by_cosine = {topic: gauge.scores(vectors) for topic, gauge in self._gauges.items()}
        scores = np.empty((len(texts), len(self.parts)))
        for row, text in enumerate(texts):
            mentions = Mentions(text)
            near = {topic: column[row] for topic, column in by_cosine.items()}
            scores[row] = [_part_score(part, mentions, near) for part in self.parts]
            if row % 1000 == 0:
                self._work.progress.tick()
        return scores

    def are_kept(self, caption: str, edited: str) -> bool:
        return keeps_parts(self.parts, caption, edited)

    @cached_property
    def _sample(self) -> dict[str, Mentions]:
        return {text: Mentions(text) for text in corpus_sample(self._work.session, _TEXTS_READ, seed=0)}

    @cached_property
    def _gauges(self) -> dict[Subject, _Gauge]:
        broad = [topic for part in self.parts for topic in part.topics if not topic.must_be_named]
        return {topic: gauge for topic in broad if (gauge := self._gauge(topic))}

    def _gauge(self, topic: Subject) -> _Gauge | None:
        """None where only its words can tell."""
        vector = topic_vectors(self._work, [topic.text])[0]
        border = self._border(topic, vector)
        if border is None:
            return None
        head = topic.names[:1] if topic.is_action else topic.names[-1:]
        return _Gauge(vector, border, topic_vectors(self._work, head)[0] if len(topic.names) > 1 else None)

    def _border(self, topic: Subject, vector: Vectors) -> float | None:
        if len(self._sample) < _FEWEST_TEXTS:
            return _BORDER_IN_FEW_TEXTS
        examples = [text for text, mentions in self._sample.items() if topic.is_named(mentions)]
        low, usual = np.percentile(self._vectors(list(self._sample)) @ vector, [16, 50]).tolist()
        # Taken below the median, where the texts about the topic do not widen it.
        margin = _MARGIN * (usual - low)
        # "Traffic" is common in descriptions of driving and "accidents" is not, though all of them lie near both.
        is_common = len(examples) >= _COMMON_SHARE * len(self._sample)
        if usual >= _THE_THEME and (topic.is_field or (topic.is_context and is_common)):
            return min(_IMPLIED_BORDER, usual - margin)
        if usual >= _WITHIN_THE_THEME:
            return None
        if len(examples) < _FEWEST_EXAMPLES:
            return max(_BROAD_BORDER, usual + margin)
        if self._is_implied(topic, vector):
            return _IMPLIED_BORDER
        return max(_BROAD_BORDER, usual + margin, float(np.median(self._vectors(examples) @ vector)))

    def _is_implied(self, topic: Subject, vector: Vectors) -> bool:
        if not topic.is_context:
            return False
        others = [other for part in self.parts if topic not in part.topics for other in part.topics]
        texts = [text for text, mentions in self._sample.items() if any(other.is_named(mentions) for other in others)]
        return bool(texts) and bool(np.median(self._vectors(texts) @ vector) >= _IMPLIED_BY)

    def _vectors(self, texts: list[str]) -> Vectors:
        """Of evenly spaced texts."""
        positions = np.linspace(0, len(texts) - 1, min(_TEXTS_EMBEDDED, len(texts)), dtype=int)
        return topic_vectors(self._work, [texts[position] for position in positions])


def _part_score(part: SteeringPart, mentions: Mentions, near: dict[Subject, float]) -> float:
    best = max(_score(topic, mentions, near.get(topic, 0)) for topic in part.topics)
    return 1 - best if part.absent else best


def _score(topic: Subject, mentions: Mentions, by_cosine: float) -> float:
    if topic.is_named(mentions):
        return 1
    # An encoder hardly sees a denial.
    return by_cosine if by_cosine and not topic.is_ruled_out(mentions) else 0
