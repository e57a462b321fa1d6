"""One round of the test loop: from a topic's labels so far to the images most worth a look.

It knows an image only by its vector, the model's output and any label that it was given.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.svm import SVC

from multimon_core.compute.vectors import Rows, UnitRows, Vectors, unit_rows
from multimon_core.media.outputs import Output
from multimon_core.store.cases import Label

DUPLICATE_COSINE = 0.9
_BY_TEXT, _MIXTURES, _BY_A_MIXTURE = 400, 4, 100
_IMAGES_MIXED = 3
# The pass-or-fail classifier is trusted fully once it has seen about this many of the rarer label.
_LABELS_TO_TRUST = 5
_LABELS_BEFORE_GUESSING = 10
_SURE_MARGIN = 0.9


class Signals(NamedTuple):
    """Each can be switched off, to measure its share."""

    interpolation: bool = True
    deduplication: bool = True
    classifiers: bool = True
    confidence: bool = True


class LabelledImage(NamedTuple):
    row: int
    output: Output
    label: str


class Suggestion(NamedTuple):
    row: int
    output: Output
    guess: str | None


@dataclass(frozen=True)
class Loop:
    vectors: UnitRows
    nearest: Callable[[Vectors, int], Rows]
    # It may leave out later rows, where the model is slow.
    outputs: Callable[[Sequence[int]], Mapping[int, Output]]
    embed_texts: Callable[[Sequence[str]], Vectors]
    text: Vectors
    expected: str | None = None
    signals: Signals = field(default_factory=Signals)

    def suggest(
        self, judged: Sequence[LabelledImage], seen: Sequence[int], count: int, rng: np.random.Generator
    ) -> list[Suggestion]:
        """`seen` are the topic's earlier tests, labelled or not."""
        earlier = self.vectors[np.array(seen, dtype=np.int64)].read()
        rows, pull = self._retrieve(judged, seen, rng)
        if self.signals.deduplication and len(seen) and len(rows):
            rows = rows[(self.vectors[rows].read() @ earlier.T).max(1) <= DUPLICATE_COSINE]
        ranked = self.rank(judged, self.outputs(rows.tolist()), pull)
        vectors = self.vectors[np.array([item.row for item in ranked], dtype=np.int64)].read()
        chosen: list[int] = []
        for place, vector in enumerate(vectors):
            if len(chosen) >= count:
                break
            if not (self.signals.deduplication and (vectors[chosen] @ vector > DUPLICATE_COSINE).any()):
                chosen.append(place)
        return [ranked[place] for place in chosen]

    def rank(
        self, judged: Sequence[LabelledImage], outputs: Mapping[int, Output], pull: Mapping[int, float] | None = None
    ) -> list[Suggestion]:
        """Likely failures first, and what is likely off-topic last."""
        if not outputs:
            return []
        rows, said = np.array(list(outputs)), list(outputs.values())
        images = self.vectors[rows].read()
        cosines = images @ self.text
        # Until there are labels, the text decides: its best matches count as on-topic, and the tail fades out.
        top = np.quantile(cosines, 0.9)
        on_topic = 2 - 4 * (top - cosines) / max(top - np.quantile(cosines, 0.1), 0.03, 0.4 * abs(top))
        failing = np.array([(pull or {}).get(row, 0.0) for row in outputs])
        if self.signals.confidence:
            failing += [0 if output.confidence is None else 4 * (0.6 - output.confidence) for output in said]
        if self.expected:
            failing += [_wrongness(output, self.expected) for output in said]
        guesses: list[str | None] = [None] * len(rows)
        if self.signals.classifiers and judged:
            known = self.vectors[np.array([item.row for item in judged])].read()
            labels = np.array([item.label for item in judged])
            inside = labels != Label.OFF_TOPIC
            texts = self.embed_texts([*(item.output.text for item in judged), *(output.text for output in said)])
            topic_margins = _margins(known, inside, images)
            joined = np.hstack([np.vstack([known, images]), texts])
            fail_margins = _margins(joined[: len(known)][inside], labels[inside] == Label.FAIL, joined[len(known) :])
            on_topic += 3 * _trust(inside) * topic_margins
            failing += 3 * _trust(labels[inside] == Label.FAIL) * fail_margins
            if len(judged) >= _LABELS_BEFORE_GUESSING:
                guesses = list(map(_guess, topic_margins, fail_margins))
        order = np.argsort(-expit(on_topic) * expit(failing), kind="stable")
        return [Suggestion(int(rows[place]), said[place], guesses[place]) for place in order]

    def _retrieve(
        self, judged: Sequence[LabelledImage], seen: Sequence[int], rng: np.random.Generator
    ) -> tuple[Rows, dict[int, float]]:
        """The text's neighbours and each mixture's, taken in turn, so that a slow model sees the best of each.

        With them comes each row's pull, from 0 to 1: how far in front it stands among the mixtures' neighbours.
        """
        queries = [(self.text, _BY_TEXT)]
        inside = [item for item in judged if item.label != Label.OFF_TOPIC]
        if inside and self.signals.interpolation:
            queries += [(self._mixture(inside, rng), _BY_A_MIXTURE) for _ in range(_MIXTURES)]
        found = [self.nearest(query, count + len(seen)) for query, count in queries]
        found = [rows[~np.isin(rows, seen)][:count] for rows, (_, count) in zip(found, queries, strict=True)]
        order = np.argsort(np.concatenate([np.linspace(0, 1, len(rows)) for rows in found]), kind="stable")
        pull: defaultdict[int, float] = defaultdict(float)
        for rows in found[1:]:
            for place, row in enumerate(rows.tolist()):
                pull[row] += (1 - place / len(rows)) / _MIXTURES
        return np.array(list(dict.fromkeys(np.concatenate(found)[order].tolist())), dtype=np.int64), pull

    def _mixture(self, inside: Sequence[LabelledImage], rng: np.random.Generator) -> Vectors:
        """A few labelled images, confident failures most often, moved a random share of the way toward the text."""
        confidence = np.array([0.5 if item.output.confidence is None else item.output.confidence for item in inside])
        weights = np.where([item.label == Label.FAIL for item in inside], 1 + confidence, 0.1 * (1.1 - confidence))
        picked = rng.choice(len(inside), min(_IMAGES_MIXED, len(inside)), replace=False, p=weights / weights.sum())
        images = self.vectors[np.array([inside[place].row for place in picked])].read()
        return slerp(unit_rows((rng.dirichlet(np.ones(len(picked))) @ images)[None])[0], self.text, rng.random())


def slerp(start: Vectors, end: Vectors, share: float) -> Vectors:
    angle = np.arccos(np.clip(start @ end, -0.999999, 0.999999))
    return unit_rows((np.sin((1 - share) * angle) * start + np.sin(share * angle) * end)[None])[0]


def _wrongness(output: Output, expected: str) -> int:
    """Only a classifier's answer can be held against a class."""
    if output.class_index is None:
        return 0
    return -3 if output.names(expected) else 3


def _margins(known: Vectors, positive: np.ndarray, asked: Vectors) -> np.ndarray:
    """A linear support vector classifier's, or 0 while only one side has been seen."""
    if len(set(positive.tolist())) < 2:
        return np.zeros(len(asked))
    model = SVC(C=10, kernel="precomputed", class_weight="balanced").fit(known @ known.T, positive)
    return model.decision_function(asked @ known.T)


def _trust(positive: np.ndarray) -> float:
    return min(1, min(positive.sum(), (~positive).sum()) / _LABELS_TO_TRUST)


def _guess(on_topic: float, failing: float) -> str | None:
    if on_topic <= -_SURE_MARGIN:
        return Label.OFF_TOPIC
    if on_topic < 0 or abs(failing) < _SURE_MARGIN:
        return None
    return Label.FAIL if failing > 0 else Label.PASS
