"""POPE's measures. An answer that cannot be read is wrong, and is neither a yes nor a no.

A question with no answer at all is not scored, and too many of those leave no score.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import cast

from multimon_core.compute.stats import Rate, clustered_ratio, wilson
from multimon_core.english import YesNo
from multimon_core.gate import is_measured
from multimon_core.probes.queries import Probe
from multimon_core.probes.results import PopeMeasures, PopeScores, withheld


def grouped(probes: Sequence[Probe], names: Callable[[Probe], Sequence[str]]) -> dict[str, list[Probe]]:
    groups: defaultdict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        for name in filter(None, names(probe)):
            groups[name].append(probe)
    return dict(groups)


def pope_scores(probes: Sequence[Probe]) -> PopeScores:
    def parts(names: Callable[[Probe], Sequence[str]]) -> list[PopeMeasures]:
        return [{"name": name, **_measures(own)} for name, own in grouped(probes, names).items()]

    samplings, objects = parts(lambda probe: [probe.details.get("sampling", "")]), parts(lambda probe: [probe.group])
    scores: PopeScores = {**_measures(probes), "samplings": samplings, "objects": objects}
    scores = withheld(scores)
    scores["objects"].sort(key=lambda part: (-part["intervals"]["false_yes"]["low"], part["name"]))
    return scores


def image_of(probe: Probe) -> str:
    """Where a file names no images, each question counts as being about its own."""
    return probe.details.get("image") or (probe.images[0].content if probe.images else probe.name)


def _measures(asked: Sequence[Probe]) -> PopeMeasures:
    probes = [probe for probe in asked if probe.response is not None]
    images = grouped(probes, lambda probe: [image_of(probe)]).values()

    def rate(hit: Callable[[Probe], int], trial: Callable[[Probe], int]) -> Rate:
        return clustered_ratio([sum(map(hit, own)) for own in images], [sum(map(trial, own)) for own in images])

    def said_yes(probe: Probe) -> bool:
        return probe.parsed == YesNo.YES

    def found(probe: Probe) -> bool:
        return said_yes(probe) and probe.correct

    intervals = {
        "accuracy": rate(lambda probe: probe.correct, lambda _: 1),
        "precision": rate(found, said_yes),
        "recall": rate(found, lambda probe: YesNo.YES in probe.truth),
        "f1": _f1(rate(found, lambda probe: said_yes(probe) or YesNo.YES in probe.truth)),
        "yes_ratio": rate(said_yes, lambda _: 1),
        "false_yes": rate(lambda probe: said_yes(probe) and not probe.correct, lambda probe: YesNo.NO in probe.truth),
    }
    # Replies that cannot be read lower the other scores, but here they would pass for a model that makes nothing up.
    absent = [probe for probe in asked if YesNo.NO in probe.truth]
    if not is_measured(sum(probe.parsed is None for probe in absent), len(absent)):
        intervals["false_yes"] = wilson(0, 0)
    rates = {name: interval["rate"] for name, interval in intervals.items()}
    unparsed = sum(probe.parsed is None for probe in probes)
    counts = {"questions": len(probes), "unparsed": unparsed, "unanswered": len(asked) - len(probes)}
    return cast(PopeMeasures, {**rates, **counts, "intervals": intervals})


def _f1(jaccard: Rate) -> Rate:
    """F1 is 2J / (1 + J), where J is the share of hits among what is there or is said to be: a plain rate."""
    rate, low, high = (2 * j / (1 + j) for j in (jaccard["rate"] or 0.0, jaccard["low"], jaccard["high"]))
    return Rate(rate=None if jaccard["rate"] is None else rate, low=low, high=high, n=jaccard["n"])
