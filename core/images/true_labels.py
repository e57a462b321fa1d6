"""Labels that follow from the true classes of a pool."""

from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from multimon_core.errors import InputError
from multimon_core.images.classes import ModelClasses, class_index, known_classes, true_classes
from multimon_core.images.queries import ImageTest
from multimon_core.images.topic_queries import own_model
from multimon_core.media.outputs import class_names, plain_class
from multimon_core.store.cases import Label
from multimon_core.store.history import action
from multimon_core.store.sessions import Session

BY_TRUE_CLASS = "true class"


class LabelledFromPool(TypedDict):
    labelled: int
    failed: int
    passed: int
    off_topic: int


def label_from_pool(session: Session, tests: Iterable[ImageTest]) -> LabelledFromPool:
    """Those of the session's own model that have no label yet. It is one step to undo."""
    own, known = own_model(session), known_classes(session)
    waiting = [test for test in tests if test.model == own and not test.label]
    labels = {test.id: label for test in waiting if (label := true_label(test, known))}
    if waiting and not labels:
        raise InputError("That needs a classifier's outputs, and a pool with the column label or class_index.")
    with action(session, f"labels from the pool, {len(labels):,}") as change:
        for label in set(labels.values()):
            change.label([case_id for case_id in labels if labels[case_id] == label], label, BY_TRUE_CLASS)
    counts = Counter(labels.values())
    return {
        "labelled": len(labels),
        "failed": counts[Label.FAIL],
        "passed": counts[Label.PASS],
        "off_topic": counts[Label.OFF_TOPIC],
    }


def true_label(test: ImageTest, known: ModelClasses | None) -> Label | None:
    if known and test.output.class_index is not None:
        (truth,) = true_classes([test.true_class], [test.true_index], known["names"], known["numbered"])
        if truth is None:
            return None
        is_on_topic = not test.expected or class_index(test.expected, known["names"]) == truth
        is_right = test.output.class_index == truth
    elif test.true_class and test.output.is_a_name:
        is_on_topic = not test.expected or plain_class(test.expected) in class_names(test.true_class)
        is_right = any(map(test.output.names, class_names(test.true_class)))
    else:
        return None
    if not is_on_topic:
        return Label.OFF_TOPIC
    return Label.PASS if is_right else Label.FAIL
