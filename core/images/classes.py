"""Matching the names of classes, from a topic or a pool's labels, to a classifier's own."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TypedDict

from multimon_core.errors import InputError
from multimon_core.media.outputs import class_names, plain_class
from multimon_core.store.sessions import Key, Session

_SUGGESTED = 3


class ModelClasses(TypedDict):
    model: str
    names: list[str]
    # Whether their numbers are a data set's, which those of a zero-shot classifier are not.
    numbered: bool


# Kept so that a class can be checked without loading the model.
MODEL_CLASSES = Key[ModelClasses]("model classes")


def known_classes(session: Session) -> ModelClasses | None:
    """Those of the session's model, if it is a classifier that has been run."""
    known = session.get(MODEL_CLASSES)
    return known if known and known["model"] == session.settings.get("model") else None


def check_class(session: Session, name: str | None) -> None:
    if name and name.strip() and (known := known_classes(session)):
        class_index(name, known["names"])


def class_index(name: str, classes: Sequence[str]) -> int:
    wanted = plain_class(name)
    found = [index for index, label in enumerate(classes) if wanted == plain_class(label)] or [
        index for index, label in enumerate(classes) if wanted in class_names(label)
    ]
    if not found and wanted.isdecimal() and int(wanted) < len(classes):
        return int(wanted)
    if len(found) == 1:
        return found[0]
    if found:
        listed = "; ".join(f"{index} {classes[index]}" for index in found)
        raise InputError(f"The model has several classes called {name}. Use a number: {listed}.")
    nearest, *others = _nearest(wanted, classes)
    also = f" It also has {' and '.join(others)}." if others else ""
    raise InputError(f"The model has no class called {name}. Did you mean {nearest}?{also}")


def _nearest(wanted: str, classes: Sequence[str]) -> list[str]:
    """A shared last word counts most, since it says what the thing is: a fuel pump is some pump."""

    def likeness(name: str) -> float:
        same_kind = name.split()[-1:] == wanted.split()[-1:]
        return SequenceMatcher(None, wanted, name).ratio() + (0.5 if same_kind else 0)

    ranked = sorted(classes, key=lambda label: -max(map(likeness, class_names(label))))
    return [label.partition(",")[0] for label in ranked[:_SUGGESTED]]


def true_classes(
    labels: Sequence[str | None], indices: Sequence[int | None], classes: Sequence[str], by_index: bool
) -> list[int | None]:
    """Each image's class among the model's, where the pool says. An index wins, if the model has indices of its own."""
    if not by_index:
        indices = [None] * len(labels)
    if (highest := max((index for index in indices if index is not None), default=0)) >= len(classes):
        raise InputError(
            f"The pool has the class index {highest}, but the model has {len(classes)} classes. Check both."
        )
    names = {label for label, index in zip(labels, indices, strict=True) if label and index is None}
    named = {name: class_index(name, classes) for name in names}
    return [named.get(label or "") if index is None else index for label, index in zip(labels, indices, strict=True)]
