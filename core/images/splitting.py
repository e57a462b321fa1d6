"""Which images a fix trains on, and which it is judged by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multimon_core.errors import InputError
from multimon_core.images.classes import class_index, true_classes
from multimon_core.images.pool import Pool
from multimon_core.images.queries import passed_or_failed
from multimon_core.images.topics import Topic, list_topics, topics_under
from multimon_core.jobs.work import Work
from multimon_core.text.strings import digest

HELD_OUT_SHARE = 0.3
LEAK_COSINE = 0.95
_REPLAYED_FOR_EACH = 3


class Example(NamedTuple):
    row: int
    target: int


@dataclass(frozen=True)
class FinetuningSplit:
    topics: list[Topic]
    train: list[Example]
    # Untreated images, on which the model is held to its old answers. They need no label.
    replay: list[int]
    held_out: dict[str, list[Example]]
    # How many of the pool's images each of the groups that were sampled from it stands for.
    sizes: dict[str, int]


def split_images(
    work: Work, pool: Pool, classes: Sequence[str], wanted: Sequence[str], most_judged: int
) -> FinetuningSplit:
    """The images that the analyst passed or failed are their topic's class; off-topic ones are not."""
    treated = {topic.id: topic for topic in topics_under(work.session, wanted) if topic.expected}
    targets = {topic.id: class_index(topic.expected, classes) for topic in list_topics(work.session) if topic.expected}
    train: dict[int, Example] = {}
    groups: dict[str, dict[int, Example]] = {"treated": {}, "control": {}}
    for test in passed_or_failed(work.session):
        if test.finding_id in targets and (row := pool.row_of.get(test.image.content)) is not None:
            # By content, so that an image stays on its side in every topic and as more are labelled.
            is_held_out = int(digest(work.settings.seed, test.image.content)[:8], 16) < HELD_OUT_SHARE * 16**8
            side = groups["control"]
            if test.finding_id in treated:
                side = groups["treated"] if is_held_out else train
            side.setdefault(row, Example(row, targets[test.finding_id]))
    if not train or not groups["treated"]:
        raise InputError(
            "There are too few labelled images to train on and hold out. Give a topic its class, and label 20 or more."
        )

    rng, truth = (
        np.random.default_rng(work.settings.seed),
        true_classes(pool.labels, pool.class_indices, classes, by_index=True),
    )
    fixed = {example.target for example in train.values()}
    near = {row for rows in pool.matching(work, [topic.name for topic in treated.values()]) for row in rows.tolist()}
    used = {*train, *groups["treated"], *groups["control"]}
    others = [row for row in rng.permutation(len(pool)).tolist() if row not in used]
    untreated = [row for row in others if (row not in near if truth[row] is None else truth[row] not in fixed)]
    replay = untreated[: min(_REPLAYED_FOR_EACH * len(train), len(untreated) // 2)]
    of_treated_classes = [row for row in others if truth[row] in fixed]
    for name, rows in (("treated_classes", of_treated_classes), ("untreated", untreated[len(replay) :])):
        known = [Example(row, target) for row in rows if (target := truth[row]) is not None]
        groups[name] = {example.row: example for example in known[:most_judged]}
    is_treated = [target in fixed for target in truth if target is not None]
    sizes = {"treated_classes": is_treated.count(True), "untreated": is_treated.count(False)}

    trained_on = pool.vectors[np.array([*train, *replay])].read()

    def unseen(examples: dict[int, Example]) -> list[Example]:
        blocks = pool.vectors[np.array(list(examples), dtype=np.int64)].blocks()
        nearest = (cosine for _, block in blocks for cosine in (block @ trained_on.T).max(1))
        return [example for example, cosine in zip(examples.values(), nearest, strict=True) if cosine <= LEAK_COSINE]

    held_out = {name: unseen(examples) for name, examples in groups.items()}
    return FinetuningSplit(list(treated.values()), list(train.values()), replay, held_out, sizes)
