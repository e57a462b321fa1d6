"""Filtering out the nonsense that a blind edit writes."""

from collections.abc import Sequence

from multimon_core.jobs.work import Work
from multimon_core.pairs.pair import Texts

# An edit may make a caption about 50 times less likely. Past that, most read like "skiing his bicycle".
MOST_ADDED_SURPRISE = 4.0
_FOR_EACH_ADDED_WORD = 2.0


def load_filter(work: Work) -> None:
    if work.settings.fluency != "none":
        work.models.fluency()


def make_sense(work: Work, pairs: Sequence[Texts]) -> list[bool]:
    """Whether each second text reads about as naturally as its first."""
    if work.settings.fluency == "none" or not pairs:
        return [True] * len(pairs)
    surprise = work.models.fluency().surprise([text for pair in pairs for text in pair], work.progress)
    return [
        after - before <= MOST_ADDED_SURPRISE + _FOR_EACH_ADDED_WORD * max(0, len(second.split()) - len(first.split()))
        for (first, second), before, after in zip(pairs, surprise[0::2], surprise[1::2], strict=True)
    ]
