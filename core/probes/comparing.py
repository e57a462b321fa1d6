"""Two runs side by side, on the questions that both have answered."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, TypedDict

from multimon_core.compute.stats import Estimate, paired_change
from multimon_core.errors import InputError
from multimon_core.gate import is_measured
from multimon_core.probes.pope_scores import image_of
from multimon_core.probes.queries import Probe, ProbeJson, list_sets, probes_of
from multimon_core.store.findings import Finding, matching
from multimon_core.store.sessions import Session
from multimon_core.text.words import stems

Paired = tuple[Probe, Probe]


class FlippedProbe(ProbeJson):
    """As the second run answered it, with the first run's answer beside it."""

    id_a: int
    response_a: str | None
    parsed_a: str | None


class GroupComparison(TypedDict):
    name: str
    n: int
    a: float
    b: float
    gained: int
    lost: int


class RunComparison(TypedDict):
    set_a: str
    set_b: str
    # The accuracies.
    a: float
    b: float
    n: int
    # By how much b is above a.
    change: Estimate
    p_value: float
    p_value_by_image: float
    # The questions that only b gets right, and those that only a does.
    gained: list[FlippedProbe]
    lost: list[FlippedProbe]
    groups: list[GroupComparison]
    # Questions that the other set lacks, or has no answer to.
    only_a: int
    only_b: int


def compare_sets(session: Session, first: str | int, second: str | int) -> RunComparison:
    set_a, set_b = _named(session, first), _named(session, second)
    if set_a.id == set_b.id:
        raise InputError(f"Both are the set {set_a.name}. `multimon probes findings` lists the sets.")
    own, other = probes_of(session, set_a.id), probes_of(session, set_b.id)
    shared = _paired(own, other)
    pairs = [(a, b) for a, b in shared if a.response is not None and b.response is not None]
    if not pairs:
        raise InputError(
            f"{set_a.name} and {set_b.name} have answered no question in common. Choose two runs of one file."
        )
    missing = max(_missing(found, {a.group for a, _ in shared}) for found in (set_a, set_b))
    unanswered, asked = len(shared) - len(pairs) + missing, len(shared) + missing
    if not is_measured(unanswered, asked):
        raise InputError(
            f"No comparison: {set_a.name} or {set_b.name} has no answer to {unanswered:,} of their {asked:,} "
            "questions, which is more than a tenth.\nAsk those again, with more tokens if the replies were cut off."
        )
    gained = [(a, b) for a, b in pairs if b.correct and not a.correct]
    lost = [(a, b) for a, b in pairs if a.correct and not b.correct]
    before, after = ([float(pair[side].correct) for pair in pairs] for side in (0, 1))
    images = [image_of(a) for a, _ in pairs]
    p_value = _mcnemar(len(gained), len(lost))
    return {
        "set_a": set_a.name,
        "set_b": set_b.name,
        "a": sum(before) / len(pairs),
        "b": sum(after) / len(pairs),
        "n": len(pairs),
        "change": paired_change(before, after, [1] * len(pairs), images),
        "p_value": p_value,
        "p_value_by_image": max(p_value, _mcnemar_by_cluster(pairs, images)),
        "gained": list(map(_flipped, gained)),
        "lost": list(map(_flipped, lost)),
        "groups": _by_group(pairs),
        "only_a": len(own) - len(pairs),
        "only_b": len(other) - len(pairs),
    }


def _named(session: Session, wanted: str | int) -> Finding[Any]:
    """Two runs' files often have one name."""
    found = matching(list_sets(session), wanted)
    if len(found) > 1:
        raise InputError(f"The sets {', '.join(str(one.id) for one in found)} are all called {wanted}. Give an id.")
    if not found:
        raise InputError(f"The session {session.name} has no set {wanted}. `multimon probes findings` lists them.")
    return found[0]


def _missing(found: Finding[Any], subjects: set[str]) -> int:
    """How many questions of these subjects its outputs left out."""
    parts = found.evidence.get("scores", {}).get("subjects", ())
    return sum(part.get("missing", 0) for part in parts if part["name"] in subjects)


def _paired(own: Sequence[Probe], other: Sequence[Probe]) -> list[Paired]:
    """POPE's three files use the same ids for different questions, so an id alone pairs nothing."""
    by_name: defaultdict[str, list[Probe]] = defaultdict(list)
    for probe in other:
        by_name[probe.name].append(probe)
    pairs = []
    for probe in own:
        if same := [one for one in by_name[probe.name] if _asks_the_same(probe, one)]:
            by_name[probe.name].remove(same[0])
            pairs.append((probe, same[0]))
    return pairs


def _asks_the_same(a: Probe, b: Probe) -> bool:
    """What only one of the files says is no difference. A harness may add an instruction to a question."""
    questions = sorted((stems(a.question), stems(b.question)), key=len)
    images = a.details.get("image"), b.details.get("image")
    return (
        set(a.truth) == set(b.truth)
        and questions[1][: len(questions[0])] == questions[0]
        and (not all(images) or images[0] == images[1])
    )


def _mcnemar(gained: int, lost: int) -> float:
    """Exact and two-sided: the chance of so uneven a split, if each flip were a coin's."""
    flips, ways, tail = gained + lost, 1, 0
    for count in range(min(gained, lost) + 1):
        tail += ways
        ways = ways * (flips - count) // (count + 1)
    return min(1.0, 2 * tail / 2**flips)


def _mcnemar_by_cluster(pairs: Sequence[Paired], clusters: Sequence[str]) -> float:
    """The questions about one image flip together, so each image's net change counts as one observation."""
    net: Counter[str] = Counter()
    for (a, b), cluster in zip(pairs, clusters, strict=True):
        net[cluster] += int(b.correct) - int(a.correct)
    spread = sum(change**2 for change in net.values())
    return math.erfc(abs(net.total()) / math.sqrt(2 * spread)) if spread else 1.0


def _flipped(pair: Paired) -> FlippedProbe:
    a, b = pair
    return {**b.as_json(), "id_a": a.id, "response_a": a.response, "parsed_a": a.parsed}


def _by_group(pairs: Sequence[Paired]) -> list[GroupComparison]:
    """The largest loss first."""
    groups: defaultdict[str, list[Paired]] = defaultdict(list)
    for pair in pairs:
        groups[pair[0].group].append(pair)
    compared = [
        GroupComparison(
            name=name,
            n=len(own),
            a=sum(a.correct for a, _ in own) / len(own),
            b=sum(b.correct for _, b in own) / len(own),
            gained=sum(b.correct and not a.correct for a, b in own),
            lost=sum(a.correct and not b.correct for a, b in own),
        )
        for name, own in groups.items()
    ]
    return sorted(compared, key=lambda group: (group["gained"] - group["lost"], group["name"]))
