"""POPE's measures. An answer that cannot be read is wrong, and is neither a yes nor a no."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from multimon_core.compute.stats import Rate, clustered_ratio
from multimon_core.probes.queries import Probe
from multimon_core.text.yes_no import YesNo


def grouped(probes: Sequence[Probe], names: Callable[[Probe], Sequence[str]]) -> dict[str, list[Probe]]:
    groups: defaultdict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        for name in filter(None, names(probe)):
            groups[name].append(probe)
    return dict(groups)


def pope_scores(probes: Sequence[Probe]) -> dict[str, Any]:
    by_sampling = grouped(probes, lambda probe: [probe.details.get("sampling", "")])
    by_object = [{"name": name, **_measures(own)} for name, own in grouped(probes, lambda p: [p.group]).items()]
    return _measures(probes) | {
        "samplings": [{"name": name, **_measures(own)} for name, own in by_sampling.items()],
        "objects": sorted(by_object, key=lambda item: (-item["intervals"]["false_yes"]["low"], item["name"])),
    }


def _measures(probes: Sequence[Probe]) -> dict[str, Any]:
    images = grouped(probes, lambda probe: [probe.details.get("image") or probe.images[0].content]).values()

    def rate(hit: Callable[[Probe], int], trial: Callable[[Probe], int]) -> Rate:
        return clustered_ratio(*([sum(map(count, own)) for own in images] for count in (hit, trial)))

    def said_yes(probe: Probe) -> bool:
        return probe.parsed == YesNo.YES

    def found(probe: Probe) -> bool:
        return said_yes(probe) and probe.correct

    # F1 is 2J / (1 + J) of the share J of hits among what is there or is said to be, which is a plain rate.
    overlap = rate(found, lambda probe: said_yes(probe) or YesNo.YES in probe.truth)
    f1: Any = {name: value and 2 * value / (1 + value) for name, value in overlap.items()} | {"n": overlap["n"]}  # type: ignore[operator]
    intervals: dict[str, Rate] = {
        "accuracy": rate(lambda probe: probe.correct, lambda _: 1),
        "precision": rate(found, said_yes),
        "recall": rate(found, lambda probe: YesNo.YES in probe.truth),
        "f1": f1,
        "yes_ratio": rate(said_yes, lambda _: 1),
        "false_yes": rate(lambda probe: said_yes(probe) and not probe.correct, lambda probe: YesNo.NO in probe.truth),
    }
    counts = {"questions": len(probes), "unparsed": sum(probe.parsed is None for probe in probes)}
    return {name: interval["rate"] for name, interval in intervals.items()} | counts | {"intervals": intervals}
