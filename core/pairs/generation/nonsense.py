"""The last check of a new pair: whether a small language model finds it natural."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Texts
from multimon_core.text.words import is_negator, words

# An edit may make a caption about 50 times less likely. Past that, most read like "skiing his bicycle".
MOST_ADDED_SURPRISE = 4.0
_FOR_EACH_ADDED_WORD = 2.0
# Captions say what is there, so any denial is unexpected.
_FOR_A_NEGATION = 5.0


def load_filter(work: Work) -> None:
    if work.settings.fluency != "none":
        work.models.fluency()


def make_sense(work: Work, pairs: Sequence[Texts]) -> list[bool]:
    """Whether each second text reads about as naturally as its first."""
    if work.settings.fluency == "none" or not pairs:
        return [True] * len(pairs)
    surprise = work.models.fluency().surprise([text for pair in pairs for text in pair], work.progress)
    return [
        after - before <= _allowance(*texts)
        for texts, before, after in zip(pairs, surprise[0::2], surprise[1::2], strict=True)
    ]


def _allowance(first: str, second: str) -> float:
    old, new = ([word.text for word in words(text)] for text in (first, second))
    allowance = MOST_ADDED_SURPRISE + _FOR_EACH_ADDED_WORD * max(0, len(new) - len(old))
    if sum(map(is_negator, new)) > sum(map(is_negator, old)):
        allowance += _FOR_A_NEGATION
    return allowance
