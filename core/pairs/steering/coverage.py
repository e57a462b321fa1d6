"""How much the corpus has on a steering text and, where that is too little, what would help."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multimon_core.pairs.results import COVERAGE, Coverage, PartCount
from multimon_core.store.sessions import Session


class Holdings(NamedTuple):
    """What the corpus has of a steering text."""

    steer: str
    labels: Sequence[str]
    # A row for each caption, and a column for each part.
    held: np.ndarray
    # Whether each caption is not avoided.
    allowed: np.ndarray
    composed: int


def measure_coverage(holdings: Holdings, most_pairs: int | None) -> Coverage:
    """The captions are too few if edits would run out, or would rest mostly on composed ones."""
    own = holdings.held[holdings.allowed]
    captions = int(own.all(axis=1).sum())
    too_few = most_pairs is not None or captions < holdings.composed
    return Coverage(
        steer=holdings.steer,
        captions=captions,
        corpus=len(holdings.held),
        parts=[PartCount(part=label, captions=int(own[:, at].sum())) for at, label in enumerate(holdings.labels)],
        composed=holdings.composed,
        too_few=too_few,
        most_pairs=most_pairs,
        advice=_advice(holdings, captions, most_pairs) if too_few else [],
    )


def _advice(holdings: Holdings, captions: int, most_pairs: int | None) -> list[str]:
    """The quickest first."""
    advice, own = [], holdings.held[holdings.allowed]
    if avoided := int(holdings.held.all(axis=1).sum()) - captions:
        advice.append(f"avoid less, which gives back {avoided:,}")
    without = {label: int(np.delete(own, at, axis=1).all(axis=1).sum()) for at, label in enumerate(holdings.labels)}
    in_the_way = [label for label, count in without.items() if count > captions]
    if len(without) > 1 and in_the_way:
        # The first part says what the text is about, so it goes only if no other is in the way.
        part = max(in_the_way, key=lambda label: (label != holdings.labels[0], without[label]))
        advice.append(f"leave out “{part}”, which gives {without[part]:,}")
    if most_pairs is not None and most_pairs < captions:
        advice.append("scrape with a higher --top, for more kinds of edit")
    return [*advice, "list other words for it, with commas", "scrape captions about it", "let a strong --llm write"]


def shortage(coverage: Coverage) -> str:
    """What is said before any pair is written."""
    count = f"{coverage['captions']:,} of {coverage['corpus']:,} captions"
    if len(coverage["parts"]) > 1:
        count += " (" + ", ".join(f"“{part['part']}” in {part['captions']:,}" for part in coverage["parts"]) + ")"
    sentences = [f"The corpus has too little on “{coverage['steer']}”: {count}."]
    if coverage["composed"]:
        sentences.append(f"Composed {coverage['composed']:,} more from those that lack a part; their pairs get a flag.")
    if (most := coverage["most_pairs"]) is not None:
        sentences.append(f"The most pairs that edits can write from them: {most:,}.")
    return " ".join([*sentences, f"What would help: {'; '.join(coverage['advice'])}."])


def save_coverage(session: Session, coverage: Coverage) -> None:
    with session.change():
        session.set(COVERAGE, coverage)


def coverage_of(session: Session, steer: str) -> Coverage | None:
    """None until a generation has read the corpus for this text."""
    latest = session.get(COVERAGE)
    return latest if latest and latest["steer"] == steer else None
