"""How well texts fit a steering text. Each of its parts must hold."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from multimon_core.jobs.work import Work
from multimon_core.pairs.steering.english_parts import EnglishParts
from multimon_core.pairs.steering.word_parts import WordParts
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH


class Parts(Protocol):
    """A steering text, taken apart."""

    # The parts, as they are shown.
    labels: list[str]

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, and a column for each part."""

    def are_kept(self, caption: str, edited: str) -> bool:
        """Whether an edit leaves alone what the caption says about them."""


class Subdomain:
    """A steering text, as a judge of other texts. Scores run from 0 to 1, and a text is on-domain from 0.5."""

    def __init__(self, work: Work, steer: str) -> None:
        self.text = steer
        self.parts: Parts = (EnglishParts if work.language.code == ENGLISH else WordParts)(work, steer)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """A text is as good as its weakest part."""
        return self.parts.scores(texts).min(axis=1)

    def pair_scores(self, pairs: Sequence[Texts]) -> list[float]:
        """The lower of each pair's two scores. A text that is in many pairs is scored once."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        score = dict(zip(texts, self.scores(texts).tolist(), strict=True))
        return [min(score[first], score[second]) for first, second in pairs]
