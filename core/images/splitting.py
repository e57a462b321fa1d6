"""Which images a fix trains on, and which it is judged by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multimon_core.errors import InputError
from multimon_core.images.classes import class_index, true_classes
from multimon_core.images.pool import Pool
from multimon_core.images.queries import select_tests
from multimon_core.images.topics import Topic, find_topic, list_topics
from multimon_core.jobs.work import Work
from multimon_core.store.labels import FAIL, PASS
from multimon_core.text.strings import digest

HELD_OUT_SHARE = 0.3
LEAK_COSINE = 0.95
_REPLAYED_FOR_EACH = 3


class Example(NamedTuple):
    row: int
    target: int


@dataclass(frozen=True)
class Split:
    topics: list[Topic]
    train: list[Example]
    # Untreated images, on which the model is held to its old answers. They need no label.
    replay: list[int]
    held_out: dict[str, list[Example]]
    # How many of the pool's images each of the groups that were sampled from it stands for.
    sizes: dict[str, int]


def split_images(work: Work, pool: Pool, classes: Sequence[str], wanted: Sequence[str], most_judged: int) -> Split:
    """The images that the analyst passed or failed are their topic's class; off-topic ones are not."""
    chosen = [find_topic(work.session, name) for name in wanted]
    topics = {topic.id: topic for topic in list_topics(work.session) if topic.expected}
    treated = {id_: topic for id_, topic in topics.items() if not chosen or any(c.holds(topic.name) for c in chosen)}
    targets = {id_: class_index(topic.expected or "", classes) for id_, topic in topics.items()}
    train: dict[int, Example] = {}
    groups: dict[str, dict[int, Example]] = {"treated": {}, "control": {}}
    for test in select_tests(work.session, "label IN (?, ?)", [FAIL, PASS]):
        if test.topic_id in topics and (row := pool.row_of.get(test.content)) is not None:
            # By content, so that an image stays on its side in every topic and as more are labelled.
            held = int(digest(work.settings.seed, test.content)[:8], 16) < HELD_OUT_SHARE * 16**8
            side = groups["control"] if test.topic_id not in treated else groups["treated"] if held else train
            side.setdefault(row, Example(row, targets[test.topic_id]))
    if not train or not groups["treated"]:
        raise InputError(
            "There are too few labelled images to train on and hold out. Give a topic its class, and label 20 or more."
        )

    rng, truth = np.random.default_rng(work.settings.seed), true_classes(pool, classes, by_index=True)
    fixed = {example.target for example in train.values()}
    near = {row for rows in pool.matching(work, [topic.name for topic in treated.values()]) for row in rows.tolist()}
    used = {*train, *groups["treated"], *groups["control"]}
    others = [row for row in rng.permutation(len(pool)).tolist() if row not in used]
    untreated = [row for row in others if (row not in near if truth[row] is None else truth[row] not in fixed)]
    replay = untreated[: min(_REPLAYED_FOR_EACH * len(train), len(untreated) // 2)]
    sizes = {}
    for name, rows in (
        ("treated_classes", [r for r in others if truth[r] in fixed]),
        ("untreated", untreated[len(replay) :]),
    ):
        known = [Example(row, target) for row in rows if (target := truth[row]) is not None]
        groups[name] = {example.row: example for example in known[:most_judged]}
        sizes[name] = sum(target is not None and (target in fixed) == (name != "untreated") for target in truth)

    trained_on = pool.vectors[np.array([*train, *replay])].read()

    def unseen(examples: dict[int, Example]) -> list[Example]:
        blocks = pool.vectors[np.array(list(examples), dtype=np.int64)].blocks()
        nearest = (cosine for _, block in blocks for cosine in (block @ trained_on.T).max(1))
        return [example for example, cosine in zip(examples.values(), nearest, strict=True) if cosine <= LEAK_COSINE]

    held_out = {name: unseen(examples) for name, examples in groups.items()}
    return Split(list(treated.values()), list(train.values()), replay, held_out, sizes)
