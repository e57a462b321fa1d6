"""The training loop, which can be stopped at any step and resumed."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy, softplus

from multimon_core.compute.memory_budget import reserve_memory
from multimon_core.compute.vectors import Vectors
from multimon_core.errors import ModelError
from multimon_core.harm.photos import Photo
from multimon_core.models.batching import Batcher
from multimon_core.models.encoders.trainable import TrainableTower
from multimon_core.models.local_weights import finite
from multimon_core.models.query_correction import Correction
from multimon_core.progress import Progress
from multimon_core.repair.checkpoint import Checkpoint
from multimon_core.repair.distilling import corrected_queries
from multimon_core.repair.schedule import Schedule
from multimon_core.repair.training_data import Example, TowerData, class_prompts

_FIRST_LOSS_SCALE = 256.0
_WARM_UP = 0.05
# A step ranks at most this many photos for each caption.
_PHOTOS_RANKED = 4096
_ANCHORS_AN_EXAMPLE = 0.2
_QUERIES_AN_EXAMPLE, _MOST_QUERIES = 1.0, 50_000
_PROMPTS_A_STEP = 16
# What each part of the loss weighs, against 1 for ranking the photos.
_NEGATIVES, _POSITIVES, _HOLD, _HOLD_ANCHORS, _HOLD_PROMPTS, _HOLD_BLIND = 3.0, 0.15, 2.0, 10.0, 0.5, 0.5
_QUERY_VECTORS, _QUERY_SCORES = 8.0, 0.4


def encode(tower: TrainableTower, texts: Sequence[str], progress: Progress, stage: str) -> torch.Tensor:
    """On the host, since those of a long training take a gigabyte."""
    distinct, parts, done = sorted(set(texts), key=str.lower), [], 0
    progress.update(stage, done, len(distinct))
    for part in Batcher(tower.device, on_cpu=96, on_gpu=512).batches(tower, distinct):
        parts.append(finite(part, tower.name).cpu())
        progress.update(stage, done := done + len(part), len(distinct))
    rows = {text: row for row, text in enumerate(distinct)}
    return torch.cat(parts)[[rows[text] for text in texts]]


@dataclass
class TrainingSetup:
    """What both trainings share."""

    examples: list[Example]
    anchors: list[str]
    prompts: list[str]
    batch: int
    rate: float
    seed: int
    photo_rows: dict[Photo, int]
    photo_vectors: torch.Tensor
    # Each text's vector before any training.
    old: dict[str, torch.Tensor]
    # Short and negated queries, and the corrected vectors that they are pulled to.
    queries: list[str]
    corrected: torch.Tensor

    @classmethod
    def of(
        cls,
        tower: TrainableTower,
        data: TowerData,
        correction: Correction,
        anchors: list[str],
        schedule: Schedule,
        seed: int,
        progress: Progress,
    ) -> "TrainingSetup":
        """Call it before any training."""
        examples = data.examples
        anchors = random.Random(seed).sample(anchors, min(len(anchors), math.ceil(_ANCHORS_AN_EXAMPLE * len(examples))))
        texts = [text for one in examples for text in (one.trial.caption, one.trial.edited, one.paraphrase) if text]
        prompts = class_prompts(examples)
        texts = list(dict.fromkeys([*texts, *anchors, *prompts]))
        old = dict(zip(texts, encode(tower, texts, progress, "noting the old vectors"), strict=True))
        rows = {photo: row for row, photo in enumerate(data.vectors)}
        vectors = torch.from_numpy(np.stack(list(data.vectors.values()))).to(tower.device)

        def embed(texts: Sequence[str]) -> Vectors:
            return encode(tower, texts, progress, "correcting the queries to learn from").numpy()

        count = min(_MOST_QUERIES, math.ceil(_QUERIES_AN_EXAMPLE * len(examples)))
        queries, targets = corrected_queries(embed, correction, data.tests, count, seed)
        corrected = torch.from_numpy(targets)
        return cls(
            examples, anchors, prompts, schedule.batch, schedule.rate, seed, rows, vectors, old, queries, corrected
        )

    @property
    def steps(self) -> int:
        return len(self.examples) // self.batch

    def old_vectors(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.stack([self.old[text] for text in texts]).to(self.photo_vectors.device)


def train(
    tower: TrainableTower, setup: TrainingSetup, negatives: bool, saved: Path, progress: Progress, stage: str
) -> None:
    """Without `negatives` it is plain training, which learns neither from edited captions nor from the correction.

    From the tower as it is or, if an earlier try left its state in `saved`, from there.
    """
    # A gradient, and AdamW's two averages.
    needed = 3 * sum(parameter.nbytes for parameter in tower.parameters)
    reserve_memory(f"Training {tower.name}", needed, tower.device, smaller="fewer --layers")
    optimizer = torch.optim.AdamW(tower.parameters, setup.rate, weight_decay=0, fused=True)
    # In float16 small gradients would round to zero.
    scaler = torch.amp.GradScaler(tower.device.type, _FIRST_LOSS_SCALE, enabled=tower.dtype == torch.float16)
    checkpoint = Checkpoint(saved, tower, optimizer, scaler)
    for step in range(checkpoint.restore(), setup.steps):
        progress.update(stage, step, setup.steps)
        done = (step + 1) / setup.steps
        optimizer.param_groups[0]["lr"] = setup.rate * min(done / _WARM_UP, 1.05 - done)
        loss = _backward(tower, setup, _drawn_step(setup, step, negatives), scaler)
        scaler.unscale_(optimizer)
        norm = torch.nn.utils.clip_grad_norm_(tower.parameters, 1.0)
        # The scaler skips a step whose gradient has overflowed.
        if not loss.isfinite() or not (scaler.is_enabled() or norm.isfinite()):
            remedy = " or --precision float32" if tower.dtype == torch.float16 else ""
            raise ModelError(f"The training diverged. Try again with a lower --rate{remedy}.")
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        if checkpoint.is_due or step + 1 == setup.steps:
            checkpoint.save(step + 1, is_last=step + 1 == setup.steps)


def set_weights(tower: TrainableTower, weights: Sequence[torch.Tensor]) -> None:
    with torch.no_grad():
        for parameter, value in zip(tower.parameters, weights, strict=True):
            parameter.copy_(value)


class _Step(NamedTuple):
    examples: list[Example]
    captions: list[str]
    reworded: list[str]
    anchors: list[str]
    prompts: list[str]
    # These two are empty in plain training. The second holds places among the setup's queries.
    edited: list[str]
    asked: list[int]
    rivals: list[int]


def _drawn_step(setup: TrainingSetup, step: int, negatives: bool) -> _Step:
    rng = random.Random(f"{setup.seed} {step}")
    examples = setup.examples[step * setup.batch : (step + 1) * setup.batch]
    each = math.ceil(_QUERIES_AN_EXAMPLE * setup.batch) if negatives else 0
    return _Step(
        examples,
        captions=[example.trial.caption for example in examples],
        reworded=[example.paraphrase or example.trial.caption for example in examples],
        anchors=rng.sample(setup.anchors, max(1, round(_ANCHORS_AN_EXAMPLE * len(examples)))),
        prompts=rng.sample(setup.prompts, min(_PROMPTS_A_STEP, len(setup.prompts))),
        edited=[example.trial.edited for example in examples] if negatives else [],
        asked=[(step * each + at) % len(setup.queries) for at in range(each)],
        rivals=rng.sample(range(len(setup.photo_vectors)), min(_PHOTOS_RANKED, len(setup.photo_vectors))),
    )


def _backward(tower: TrainableTower, setup: TrainingSetup, step: _Step, scaler: torch.amp.GradScaler) -> torch.Tensor:
    queries = [setup.queries[at] for at in step.asked]
    parts = step.captions, step.reworded, step.anchors, step.prompts, step.edited, queries

    def scaled_loss(vectors: torch.Tensor) -> torch.Tensor:
        return scaler.scale(_loss(tower.scale, setup, step, vectors.split([len(part) for part in parts])))

    return tower.backward([text for part in parts for text in part], scaled_loss)


def _loss(scale: float, setup: TrainingSetup, step: _Step, vectors: Sequence[torch.Tensor]) -> torch.Tensor:
    true, alike, anchored, prompted, false, queried = vectors
    own = [setup.photo_rows[example.trial.photo] for example in step.examples]
    columns = {row: column for column, row in enumerate(dict.fromkeys([*own, *step.rivals]))}
    ranked, photos = setup.photo_vectors[list(columns)], setup.photo_vectors[own]
    targets = torch.tensor([columns[row] for row in own], device=true.device)
    true_fit, alike_fit = (scale * (texts * photos).sum(-1) for texts in (true, alike))
    loss = cross_entropy(scale * torch.cat([true, alike]) @ ranked.T, targets.repeat(2))
    loss = loss + _POSITIVES * (alike_fit - true_fit).square().mean()
    loss = loss + _HOLD * _drift(setup, [*step.captions, *step.reworded], torch.cat([true, alike]))
    loss = loss + _HOLD_ANCHORS * _drift(setup, step.anchors, anchored)
    if step.prompts:
        # Classes lie so close that a small drift can hand one's photos to another.
        # Even a shift of all these alike would hand them to a class that is not among them.
        shifts = scale * (prompted - setup.old_vectors(step.prompts)) @ ranked.T
        loss = loss + _HOLD_PROMPTS * shifts.square().mean()
    if step.edited:
        # What a caption gains over its edit on the average photo needs no sight. That earns nothing, and is held.
        average = setup.photo_vectors.mean(0)
        old = setup.old_vectors(step.captions) - setup.old_vectors(step.edited)
        blind_gain = scale * (true - false - old) @ average
        margin = true_fit - scale * (false * photos).sum(-1)
        loss = loss + _NEGATIVES * softplus(blind_gain - margin).mean() + _HOLD_BLIND * blind_gain.square().mean()
        # The scores hold what matters on these photos, and the whole vector what carries over to others.
        misses = queried - setup.corrected[step.asked].to(queried.device)
        loss = loss + _QUERY_VECTORS * misses.square().sum(-1).mean() / 2
        loss = loss + _QUERY_SCORES * (scale * misses @ ranked.T).square().mean()
    return loss


def _drift(setup: TrainingSetup, texts: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
    return 1 - (vectors * setup.old_vectors(texts)).sum(-1).mean()
