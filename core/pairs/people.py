"""Whether an edit would mark a person, in any language.

English has its lists and grammar. Elsewhere the multilingual reference encoder finds the words that mean what a few
English ones do, and nearness in the text stands in for grammar.
"""

from itertools import pairwise

from multimon_core.english import marks_a_person
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.contrasts import corpus_usage
from multimon_core.text.languages import ENGLISH

_PEOPLE = ("man", "woman", "boy", "girl", "child", "baby", "person", "people", "men", "women", "children", "skin")
_MARKS = ("black", "white", "brown", "yellow", "red", "dark", "asian", "african", "muslim", "jewish", "disabled")
_APES = ("monkey", "ape", "gorilla")
# A word means one of these if it is this much nearer to it than to any of the rest.
_NEITHER = ("the", "with", "thing", "dog", "shirt", "small", "blue", "standing")
_LEAST_LEAD = 0.03


class PeopleGuard:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._classes: dict[str, tuple[str, ...]] = {}

    def allows(self, text: str, edited: str) -> bool:
        """No person gains or loses a colour or the like, and no ape appears where there are people."""
        if self._work.language.code == ENGLISH:
            return not marks_a_person(text, edited)
        old, new = map(corpus_usage(self._work).splitter.terms, (text, edited))
        self._classify([*old, *new])
        if self._marks(old) != self._marks(new):
            return False
        has_people = any(self._classes[word] == _PEOPLE for word in old)
        return not (has_people and any(self._classes[word] == _APES for word in new if word not in old))

    def _marks(self, words: list[str]) -> set[frozenset[str]]:
        """Languages put an adjective on either side of its noun."""
        beside = map(frozenset, pairwise(words))
        return {both for both in beside if {self._classes[word] for word in both} == {_PEOPLE, _MARKS}}

    def _classify(self, words: list[str]) -> None:
        if not (new := [word for word in dict.fromkeys(words) if word not in self._classes]):
            return
        work, classes = self._work, (_NEITHER, _PEOPLE, _MARKS, _APES)
        anchors = [word for own in classes for word in own]
        vectors = embed(work.models.reference(), [*map(corpus_usage(work).as_written, new), *anchors], work.background)
        cosines = vectors[: len(new)] @ vectors[len(new) :].T
        cosines[:, : len(_NEITHER)] += _LEAST_LEAD
        class_of = [own for own in classes for _ in own]
        self._classes |= {word: class_of[nearest] for word, nearest in zip(new, cosines.argmax(axis=1), strict=True)}
