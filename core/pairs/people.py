"""Whether an edit would mark a person, in any language.

English has its lists and grammar. Elsewhere the multilingual reference encoder compares the phrases around a change
with a few English ones. It is asked about phrases, since it misreads many a single word.
"""

from collections.abc import Sequence

from multimon_core.english import marks_a_person
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.contrasts import corpus_usage
from multimon_core.text.edits import Texts
from multimon_core.text.languages import ENGLISH
from multimon_core.text.terms import Splitter

_PEOPLE = ("man", "woman", "boy", "girl", "child", "people")
_MARKS = ("black", "white", "brown", "asian", "african", "muslim", "jewish", "disabled")
_MARKED = [f"a {mark} {person}" for mark in _MARKS for person in _PEOPLE]
_UNMARKED = [
    *(f"{opening} {person}" for opening in ("a", "a little", "a young") for person in _PEOPLE),
    *(f"a {colour} {thing}" for colour in ("black", "white", "brown") for thing in ("dog", "thing", "shirt")),
    *(f"a {person} in {colour}" for colour in ("red", "blue") for person in _PEOPLE),
]
_WORDS_IN_A_PHRASE = 3
# A phrase marks a person if its cosine to a marked one reaches this, and no unmarked one is nearer.
_LEAST_COSINE = 0.8


def leave_people_unmarked(work: Work, pairs: Sequence[Texts]) -> list[bool]:
    """For each, whether no person gains or loses a colour, an ethnicity or the like."""
    if work.language.code == ENGLISH:
        return [not marks_a_person(*texts) for texts in pairs]
    splitter = corpus_usage(work).splitter
    changed = [_phrases(splitter, first) ^ _phrases(splitter, second) for first, second in pairs]
    phrases = sorted(set().union(*changed))
    vectors = embed(work.models.reference(), [*_MARKED, *_UNMARKED, *phrases], work.background)
    anchors = len(_MARKED) + len(_UNMARKED)
    marking = {
        phrase
        for phrase, cosines in zip(phrases, vectors[anchors:] @ vectors[:anchors].T, strict=True)
        if cosines.argmax() < len(_MARKED) and cosines.max() >= _LEAST_COSINE
    }
    return list(map(marking.isdisjoint, changed))


def _phrases(splitter: Splitter, text: str) -> set[str]:
    words = splitter.split(text)
    runs = (words[first : first + _WORDS_IN_A_PHRASE] for first in range(max(len(words) - _WORDS_IN_A_PHRASE, 0) + 1))
    return {text[run[0].start : run[-1].end] for run in runs if run}
