"""How well texts fit a steering text. Each of its parts must hold, judged against what is usual in the corpus."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from multimon_core.compute.vectors import Vectors
from multimon_core.english import Mentions, SteeringPart, Subject, split_steering
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.corpora import corpus_sample
from multimon_core.text.edits import Texts
from multimon_core.text.words import stems

# Cosines under MiniLM. Captions about a broad topic lie above the first to its name, and unrelated ones near 0.
_BROAD_BORDER = 0.25
_SPECIFIC_BORDER = 0.35
# A corpus whose usual caption reaches this is all about the topic.
_PERVASIVE_COSINE = 0.3
_SOFTNESS = 0.04
_AVOIDED_COSINE = 0.45
# By how many standard deviations a cosine has to stand out from the corpus's usual one.
_BROAD_MARGIN, _SPECIFIC_MARGIN = 2, 3
# And by how many it may fall short, where the whole corpus is about the topic.
_PERVASIVE_MARGIN = 3
_TEXTS_READ, _TEXTS_EMBEDDED, _EXAMPLES_EMBEDDED = 4000, 400, 40
_FEWEST_TEXTS, _FEWEST_EXAMPLES = 30, 3
_RARE_SHARE = 0.1


def topic_vectors(work: Work, texts: Sequence[str]) -> Vectors:
    """From the reference encoder: the one under test is the wrong judge of its own blind spots."""
    return embed(work.models.reference(), texts, work.background)


def pair_vectors(work: Work, pairs: Sequence[Texts]) -> Vectors:
    """The mean of each pair's two topic vectors."""
    vectors = topic_vectors(work, [text for pair in pairs for text in pair])
    return (vectors[0::2] + vectors[1::2]) / 2


class _Gauge(NamedTuple):
    """A text holds a topic that it does not name if its cosine to `vector` reaches `border`."""

    vector: Vectors
    border: float


class Subdomain:
    """A steering text, as a judge of other texts. Scores run from 0 to 1, and a text is on-domain from 0.5."""

    def __init__(self, work: Work, steer: str) -> None:
        self._work = work
        self.text = steer
        self.parts = split_steering(steer)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """A text is as good as its weakest part."""
        return self.part_scores(texts, topic_vectors(self._work, texts)).min(axis=1)

    def pair_scores(self, pairs: Sequence[Texts]) -> list[float]:
        """The lower of each pair's two scores. A text that is in many pairs is scored once."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        score = dict(zip(texts, self.scores(texts).tolist(), strict=True))
        return [min(score[first], score[second]) for first, second in pairs]

    def part_scores(self, texts: Sequence[str], vectors: Vectors) -> np.ndarray:
        """A row for each text, and a column for each part."""
        topics, gauges = list(self._gauges), self._gauges.values()
        cosines = vectors @ np.stack([gauge.vector for gauge in gauges]).T
        margins = cosines.astype(np.float64) - [gauge.border for gauge in gauges]
        scores = np.empty((len(texts), len(self.parts)))
        for row, (text, by_cosine) in enumerate(zip(texts, 1 / (1 + np.exp(-margins / _SOFTNESS)), strict=True)):
            mentions = Mentions(text)
            held = {topic: _score(topic, mentions, score) for topic, score in zip(topics, by_cosine, strict=True)}
            scores[row] = [_part_score(part, held) for part in self.parts]
            if row % 1000 == 0:
                self._work.progress.tick()
        return scores

    @cached_property
    def _sample(self) -> dict[str, Mentions]:
        return {text: Mentions(text) for text in corpus_sample(self._work.session, _TEXTS_READ, seed=0)}

    @cached_property
    def _gauges(self) -> dict[Subject, _Gauge]:
        gauges = {}
        for part in self.parts:
            examples = {topic: self._examples(topic) for topic in part.topics}
            broad = [topic for topic in part.topics if not self._is_specific(topic, len(examples[topic]))]
            for topic in part.topics:
                # Broad topics in a list, as "food and cooking", explain one another.
                text = " and ".join(one.text for one in broad) if topic in broad else topic.text
                vector = topic_vectors(self._work, [text])[0]
                gauges[topic] = _Gauge(vector, self._border(topic, vector, examples[topic], topic not in broad))
        return gauges

    def _examples(self, topic: Subject) -> list[str]:
        return [text for text, mentions in self._sample.items() if topic.is_named(mentions)]

    def _border(self, topic: Subject, vector: Vectors, examples: list[str], specific: bool) -> float:
        border = _SPECIFIC_BORDER if specific else _BROAD_BORDER
        if len(self._sample) < _FEWEST_TEXTS:
            return border
        low, usual = np.percentile(self._vectors(list(self._sample), _TEXTS_EMBEDDED) @ vector, [16, 50])
        # Taken below the median, where the texts about the topic do not widen it.
        deviation = usual - low
        has_examples = len(examples) >= _FEWEST_EXAMPLES
        singles_out = (specific or has_examples) and any(map(self._is_rare, topic.names))
        if usual >= _PERVASIVE_COSINE and not topic.setting and not singles_out:
            return float(min(_BROAD_BORDER, usual - _PERVASIVE_MARGIN * deviation))
        border = max(border, usual + (_SPECIFIC_MARGIN if specific else _BROAD_MARGIN) * deviation)
        if specific and has_examples:
            border = max(border, float(np.median(self._vectors(examples, _EXAMPLES_EMBEDDED) @ vector)))
        return float(border)

    def _is_specific(self, topic: Subject, examples: int) -> bool:
        """Whether a caption would name it if it were there, unlike "cooking" or "self-driving cars"."""
        if topic.setting:
            return True
        if topic.is_thing:
            return len(topic.names) == 1 or examples > 0
        says_who_or_what = len(self.parts) > 1 or len(topic.names) > 1
        return topic.is_action and says_who_or_what and examples >= _FEWEST_EXAMPLES

    def _vectors(self, texts: list[str], most: int) -> Vectors:
        """Of evenly spaced texts."""
        positions = np.linspace(0, len(texts) - 1, min(most, len(texts)), dtype=int)
        return topic_vectors(self._work, [texts[position] for position in positions])

    def _is_rare(self, name: str) -> bool:
        """As "police" is among descriptions of driving, though all of them lie near "police cars"."""
        return sum(mentions.affirms(name) for mentions in self._sample.values()) < _RARE_SHARE * len(self._sample)


def _score(topic: Subject, mentions: Mentions, by_cosine: float) -> float:
    if topic.is_named(mentions):
        return 1
    # An encoder hardly sees a denial or a colour, so there the words decide.
    if topic.is_ruled_out(mentions):
        return 0
    return by_cosine


def _part_score(part: SteeringPart, held: dict[Subject, float]) -> float:
    best = max(held[topic] for topic in part.topics)
    return 1 - best if part.absent else best


def avoided(work: Work, texts: Sequence[str], vectors: Vectors, phrases: Sequence[str]) -> np.ndarray:
    """Which texts name one of the phrases, or are about it."""
    if not phrases or not texts:
        return np.zeros(len(texts), dtype=bool)
    wanted = [set(found) for phrase in phrases if (found := stems(phrase))]
    named = [any(phrase <= present for phrase in wanted) for present in (set(stems(text)) for text in texts)]
    return np.array(named) | ((vectors @ topic_vectors(work, phrases).T).max(axis=1) >= _AVOIDED_COSINE)
