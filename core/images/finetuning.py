"""The fix: splitting the labelled images, training a classifier on some, and evaluating it on the held-out ones."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from multimon_core.compute.memory_budget import reserve_memory
from multimon_core.compute.stats import Rate, wilson
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.paths import filling
from multimon_core.errors import InputError, ModelError
from multimon_core.images.classes import class_index, true_classes
from multimon_core.images.examining import PoolExaminer
from multimon_core.images.jobs import LAST_FINETUNING, FinetuneArgs, Finetuned
from multimon_core.images.pool import Pool
from multimon_core.images.queries import passed_or_failed
from multimon_core.images.topics import Topic, list_topics, topics_under
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import open_all
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import loading
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.models.vision.classifiers import Classifier
from multimon_core.text.strings import digest

_HELD_OUT_SHARE = 0.3
_LEAK_COSINE = 0.95
_REPLAYED_FOR_EACH = 3
_BATCH = 16
_WEIGHT_DECAY = 0.01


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
            is_held_out = int(digest(work.settings.seed, test.image.content)[:8], 16) < _HELD_OUT_SHARE * 16**8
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
        return [example for example, cosine in zip(examples.values(), nearest, strict=True) if cosine <= _LEAK_COSINE]

    held_out = {name: unseen(examples) for name, examples in groups.items()}
    return FinetuningSplit(list(treated.values()), list(train.values()), replay, held_out, sizes)


def finetune(work: Work, args: FinetuneArgs) -> Finetuned:
    target = Path(args.out)
    pool = Pool.open(work)
    examiner = PoolExaminer(work, pool)
    if not isinstance(original := examiner.model, Classifier):
        raise InputError(f"Only a timm or transformers classifier can be trained, and {original.name} is none.")
    if target.resolve().is_relative_to(Path(original.name).resolve()):
        raise InputError(f"{target} lies in the original model's folder. Name another with --out.")
    split = split_images(work, pool, original.classes, args.topic, args.judged)
    if not split.replay:
        work.progress.note("The pool has no untreated images to mix in, so the model may forget other classes.")
    rows = list(dict.fromkeys(example.row for examples in split.held_out.values() for example in examples))
    before = {row: output.class_index for row, output in examiner.outputs(rows).items()}
    with loading("model", original.name):
        model, processor = original.parts(torch.float32)
    _train(work, pool, model, processor, split, args.epochs, args.rate)

    with filling(target) as scratch:
        model.save_pretrained(scratch)
        processor.save_pretrained(scratch)
        del model
        # What is judged is the model as it was saved, in the precision in which the original was.
        saved = open_model(
            parse_model_name(str(scratch)), ModelKind.CLASSIFIER, original.device, work.settings.precision
        )
        after: dict[int, int | None] = {}
        for outputs in saved.predict(pool.pictures(work, rows), work.progress):
            for output in outputs:
                after[rows[len(after)]] = output.class_index
            work.progress.update("judging the new model", len(after), len(rows))
        result: Finetuned = {
            "before": _accuracies(split, before),
            "after": _accuracies(split, after),
            "model": original.name,
            "revision": original.revision,
            "out": args.out,
            "topics": [treated.name for treated in split.topics],
            "trained_on": len(split.train),
            "replayed": len(split.replay),
            "epochs": args.epochs,
            "rate": args.rate,
            "seed": work.settings.seed,
        }
        (scratch / "finetuning.json").write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
    work.session.set(LAST_FINETUNING, result)
    return result


def _train(
    work: Work, pool: Pool, model: Any, processor: Any, split: FinetuningSplit, epochs: int, rate: float
) -> None:
    """The model stays in evaluation mode: batch statistics from a few topics would shift every other class."""

    def logits(rows: Sequence[int]) -> torch.Tensor:
        pixels = processor(open_all(pool.pictures(work, rows)), return_tensors="pt")
        return model(pixel_values=pixels["pixel_values"].to(model.device)).logits

    def backward(groups: Sequence[tuple[Sequence[int], torch.Tensor]], size: int) -> None:
        """Each group's rows and targets give a mean loss. Taken `size` at a time, they give the same gradient."""
        model.zero_grad()
        for rows, targets in groups:
            for start in range(0, len(rows), size):
                part = slice(start, start + size)
                loss = cross_entropy(logits(rows[part]), targets[part].to(model.device), reduction="sum") / len(rows)
                if not loss.isfinite():
                    raise ModelError("The training diverged. Try again with a lower --rate.")
                loss.backward()

    # A gradient, and AdamW's two averages.
    reserve_memory("Training the model", 3 * sum(weight.nbytes for weight in model.parameters()), model.device)
    rng, batcher = np.random.default_rng(work.settings.seed), Batcher(model.device, _BATCH, _BATCH)
    old_answers: dict[int, torch.Tensor] = {}
    answers = batcher.run(lambda rows: list(logits(rows).softmax(-1).cpu()), split.replay)
    for row, answer in zip(split.replay, answers, strict=True):
        work.progress.update("noting the old answers", len(old_answers), len(split.replay))
        old_answers[row] = answer
    steps = epochs * math.ceil(len(split.train) / _BATCH)
    optimizer = torch.optim.AdamW(model.requires_grad_(True).parameters(), rate, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, steps)
    orders = (rng.permutation(len(split.train)) for _ in range(epochs))
    batches = (order[start : start + _BATCH] for order in orders for start in range(0, len(order), _BATCH))
    for step, batch in enumerate(batches):
        work.progress.update("training", step, steps)
        examples = [split.train[place] for place in batch]
        groups = [([example.row for example in examples], torch.tensor([example.target for example in examples]))]
        if replayed := rng.choice(split.replay, min(_BATCH, len(split.replay)), replace=False).tolist():
            groups.append((replayed, torch.stack([old_answers[row] for row in replayed])))
        batcher.fitting(partial(backward, groups), _BATCH)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def _accuracies(split: FinetuningSplit, answers: dict[int, int | None]) -> dict[str, Rate]:
    """Overall, the two groups from the pool are taken in the proportion that they have there."""
    right = {name: [answers[row] == target for row, target in examples] for name, examples in split.held_out.items()}
    sizes = {name: size for name, size in split.sizes.items() if size}
    share = min((len(right[name]) / size for name, size in sizes.items()), default=0)
    right["overall"] = [hit for name, size in sizes.items() for hit in right[name][: round(share * size)]]
    right["overall"] = right["overall"] or right["treated"] + right["control"]
    return {name: wilson(sum(hits), len(hits)) for name, hits in right.items()}
