"""The encoder's say on what a detector has found, since a detector may take a running dog for a horse."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from multimon_core.captions.contents import LISTS, Inventory
from multimon_core.compute.vectors import Vectors


def with_best_matches(
    inventories: Sequence[Inventory], images: Vectors, directions: Callable[[Sequence[str]], Vectors]
) -> list[Inventory]:
    """The class that an image matches best may be in it, whatever the detector says.

    Alignment cannot do this job: in a set that is full of dogs, no dog stands out from the typical image.
    """
    result = list(inventories)
    detected = [row for row, inventory in enumerate(inventories) if inventory.known and inventory.source != LISTS]
    if not detected:
        return result
    classes = sorted(inventories[detected[0]].known)
    best = (images @ directions(classes).T).argmax(1)
    for row in detected:
        result[row] = replace(result[row], possible=result[row].possible | {classes[best[row]]})
    return result
