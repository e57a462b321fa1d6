"""Rates with their evidence."""

import math
from typing import TypedDict

Z_95 = 1.959964


class Rate(TypedDict):
    rate: float | None
    low: float
    high: float
    n: int


def wilson(hits: int, n: int) -> Rate:
    """A rate with its 95% Wilson interval. With nothing tried there is no rate, and the interval is 0 to 1."""
    if n == 0:
        return Rate(rate=None, low=0.0, high=1.0, n=0)
    rate = hits / n
    scale = 1 + Z_95**2 / n
    centre = (rate + Z_95**2 / (2 * n)) / scale
    half = Z_95 * math.sqrt(rate * (1 - rate) / n + Z_95**2 / (4 * n * n)) / scale
    return Rate(rate=rate, low=0.0 if hits == 0 else centre - half, high=1.0 if hits == n else centre + half, n=n)
