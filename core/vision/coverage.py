"""How much of a set has to be judged before it has a figure. What a model leaves out is seldom a fair sample."""

_MOST_UNJUDGED = 0.1


def is_measured(unjudged: int, size: int) -> bool:
    return unjudged <= _MOST_UNJUDGED * size
