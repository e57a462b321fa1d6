"""How many of a corpus's pairs reach the threshold by chance, and what to tell the analyst about it."""

from typing import TypedDict

from multimon_core.store.sessions import Key

# A threshold that one random pair in twenty reaches does not single a pair out.
_USELESS_FROM = 0.05
# A handful of texts were usually chosen to be alike, so their share says nothing about the threshold.
_LEAST_TEXTS = 30


class BaseRate(TypedDict):
    # The share of all pairs of the corpus's distinct texts that reach the threshold.
    rate: float
    threshold: float
    texts: int


# Of the session's latest scrape.
BASE_RATE = Key[BaseRate]("base rate")


def base_rate_of(texts: int, threshold: float, found: int, recall: float) -> BaseRate | None:
    """Exact after an exact search. Otherwise the count is scaled up by the sampled recall. One text has no pairs."""
    if texts < 2:
        return None
    reaching = found / recall if recall else found
    return {"rate": min(1.0, reaching / (texts * (texts - 1) // 2)), "threshold": threshold, "texts": texts}


def base_rate_warning(base_rate: BaseRate | None) -> str | None:
    """None unless the threshold is useless in this corpus."""
    if not base_rate or base_rate["rate"] < _USELESS_FROM or base_rate["texts"] < _LEAST_TEXTS:
        return None
    return (
        f"{base_rate['rate']:.0%} of random pairs of this corpus reach a cosine of {base_rate['threshold']:g}, "
        "so that threshold is useless here. Read severity, not the cosine or the failure rate."
    )
