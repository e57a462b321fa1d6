"""Rates with their evidence, and cosines in context."""

import bisect
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import itemgetter
from statistics import NormalDist
from typing import Any, TypedDict

Z_95 = 1.959964
# With fewer trials an interval spans some 40 points, so the rate is neither shown nor ranked.
FEWEST_TRIALS = 20
_LIKE_LENGTH = 40


class Ends(TypedDict):
    """Of a 95% interval. It stands alone only in a record that has its count under another name."""

    low: float
    high: float


class Interval(Ends):
    """The evidence of a figure. A record that extends it adds the figure, under that figure's name."""

    n: int


class Rate(Interval):
    rate: float | None


class Estimate(Interval):
    value: float


def is_too_few(n: int) -> bool:
    """With no trial at all there is no rate to withhold."""
    return 0 < n < FEWEST_TRIALS


def interval_of(figure: Interval) -> Interval:
    return Interval(low=figure["low"], high=figure["high"], n=figure["n"])


def around(value: float, error: float, n: int) -> Estimate:
    return Estimate(value=float(value), low=float(value - Z_95 * error), high=float(value + Z_95 * error), n=n)


def mean_of(values: Any) -> Estimate:
    """The mean of an array, with its interval."""
    deviation = values.std(ddof=1) if len(values) > 1 else 0.0
    return around(values.mean(), deviation / math.sqrt(len(values)), len(values))


def share_of(flags: Any) -> Estimate:
    """The share of an array of truth values that is true, with its interval."""
    rate = wilson(int(flags.sum()), len(flags))
    return {"value": rate["rate"] or 0.0, **interval_of(rate)}


def wilson(hits: float, n: int) -> Rate:
    """The rate among independent trials. With nothing tried there is no rate, and the interval is 0 to 1."""
    if n == 0:
        return Rate(rate=None, low=0.0, high=1.0, n=0)
    return _with_wilson_interval(hits / n, n, effective_n=n)


def _with_wilson_interval(rate: float, n: int, effective_n: float) -> Rate:
    """`effective_n` is how many independent trials would vary as much as these `n`. It need not be whole."""
    scale = 1 + Z_95**2 / effective_n
    centre = (rate + Z_95**2 / (2 * effective_n)) / scale
    half = Z_95 * math.sqrt(rate * (1 - rate) / effective_n + Z_95**2 / (4 * effective_n**2)) / scale
    return Rate(rate=rate, low=0.0 if rate == 0 else centre - half, high=1.0 if rate == 1 else centre + half, n=n)


def share_with_variance(rate: float, variance: float, most_trials: float) -> Ends:
    """Wilson's interval, for as many independent trials as would vary this much."""
    trials = min(most_trials, rate * (1 - rate) / variance) if variance and 0 < rate < 1 else most_trials
    share = _with_wilson_interval(rate, 0, trials)
    return Ends(low=share["low"], high=share["high"])


def student_t(freedom: float) -> float:
    """For a 95% interval. From 5 degrees of freedom on, the series is within half a percent of the table."""
    table: dict[float, float] = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78}
    return table.get(freedom, Z_95 + 2.4 / freedom + 3 / freedom**2)


def mean_interval(n: int, total: float, squares: float) -> Interval:
    """Student's 95% interval for the mean of values from 0 to 1, given their count, sum and sum of squares."""
    if n < 2:
        return Interval(low=0.0, high=1.0, n=n)
    mean, freedom = total / n, n - 1
    half = student_t(freedom) * math.sqrt(max(0, squares - total * mean) / freedom / n)
    return Interval(low=max(0.0, mean - half), high=min(1.0, mean + half), n=n)


def clustered_ratio(hits: Sequence[int], sizes: Sequence[int]) -> Rate:
    """A rate whose trials come in clusters that resemble each other, such as the questions about one image.

    Wilson's interval, for as many independent trials as would vary this much (Kish's effective sample size).
    """
    plain = wilson(sum(hits), sum(sizes))
    if not (rate := plain["rate"]) or rate == 1:
        return plain
    spread = sum((hit - rate * size) ** 2 for hit, size in zip(hits, sizes, strict=True))
    effect = max(1.0, spread / (plain["n"] * rate * (1 - rate)))
    return _with_wilson_interval(rate, plain["n"], plain["n"] / effect)


def weighted_share(values: Sequence[float], weights: Sequence[float], clusters: Sequence[Hashable]) -> Rate:
    """The weighted mean of values from 0 to 1, of which those in one cluster resemble each other."""
    if not values:
        return wilson(0, 0)
    rate, variance = _weighted_mean(values, weights, clusters)
    trials = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    return {"rate": rate, "n": len(values), **share_with_variance(rate, variance, trials)}


def paired_change(
    before: Sequence[float], after: Sequence[float], weights: Sequence[float], clusters: Sequence[Hashable]
) -> Estimate:
    """By how much a weighted mean rose from one measurement of the same trials to another."""
    changes = [new - old for old, new in zip(before, after, strict=True)]
    count = len(set(clusters))
    if count < 2:
        return Estimate(value=_weighted_mean(changes, weights, clusters)[0] if changes else 0, low=-1, high=1, n=count)
    mean, variance = _weighted_mean(changes, weights, clusters)
    # A handful of trials that all change alike have no spread, and yet prove little. One more trial stands in for it.
    return around(mean, math.sqrt(variance * count / (count - 1) + 1 / len(changes) ** 2), len(changes))


def is_sure_rise(change: float, low: float, comparisons: int) -> bool:
    """Of many comparisons one would show a rise by chance, so its interval is widened for their number (Bonferroni)."""
    return change > (change - low) * NormalDist().inv_cdf(1 - 0.025 / max(1, comparisons)) / Z_95


def _weighted_mean(
    values: Sequence[float], weights: Sequence[float], clusters: Sequence[Hashable]
) -> tuple[float, float]:
    """With its variance."""
    total = sum(weights)
    mean = sum(value * weight for value, weight in zip(values, weights, strict=True)) / total
    residuals: defaultdict[Hashable, float] = defaultdict(float)
    for value, weight, cluster in zip(values, weights, clusters, strict=True):
        residuals[cluster] += weight * (value - mean)
    return mean, sum(residual**2 for residual in residuals.values()) / total**2


def paraphrase_percentile(paraphrases: Sequence[Sequence[float]], length: float, cosine: float) -> float:
    """The share of true paraphrases of like length with a lower cosine.

    They come as (length, cosine), shortest first.
    """
    first = bisect.bisect_left(paraphrases, length, key=itemgetter(0))
    last = bisect.bisect_right(paraphrases, length, key=itemgetter(0))
    size = max(_LIKE_LENGTH, len(paraphrases) // 4)
    start = max(0, min((first + last) // 2 - size // 2, len(paraphrases) - size))
    peers = paraphrases[start : start + size]
    return sum(peer < cosine for _, peer in peers) / len(peers)
