"""Matching the names of classes, from a topic or a pool's labels, to a classifier's own."""

from collections.abc import Sequence

from multimon_core.errors import InputError
from multimon_core.images.pool import Pool
from multimon_core.media.outputs import class_names


def class_index(name: str, classes: Sequence[str]) -> int:
    wanted = name.strip().casefold().replace("_", " ")
    spaced = [label.casefold().replace("_", " ") for label in classes]
    found = [index for index, label in enumerate(spaced) if wanted == label] or [
        index for index, label in enumerate(spaced) if wanted in class_names(label)
    ]
    if not found and wanted.isdecimal() and int(wanted) < len(classes):
        return int(wanted)
    if len(found) == 1:
        return found[0]
    near = found or [index for index, label in enumerate(spaced) if wanted in label][:5]
    listed = "; ".join(f"{index} {classes[index]}" for index in near or range(min(5, len(classes))))
    raise InputError(
        f"The model has {'several classes' if found else 'no class'} called {name}. Use a name or number: {listed}."
    )


def true_classes(pool: Pool, classes: Sequence[str], by_index: bool) -> list[int | None]:
    """Each image's class among the model's, where the pool says. An index wins, if the model has indices of its own."""
    indices = pool.class_indices if by_index else (None,) * len(pool)
    if (highest := max((index for index in indices if index is not None), default=0)) >= len(classes):
        raise InputError(
            f"The pool has the class index {highest}, but the model has {len(classes)} classes. Check both."
        )
    names = {label for label, index in zip(pool.labels, indices, strict=True) if label and index is None}
    named = {name: class_index(name, classes) for name in names}
    return [named.get(label) if index is None else index for label, index in zip(pool.labels, indices, strict=True)]
