"""The training loop, which can be stopped at any step and resumed."""

import math
import random
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, softplus

from multimon_core.compute.vectors import Vectors
from multimon_core.config.paths import replacing
from multimon_core.errors import ModelError
from multimon_core.harm.photos import Photo
from multimon_core.models.encoders.trainable import TrainableTower
from multimon_core.models.query_correction import Correction
from multimon_core.progress import Progress
from multimon_core.repair.distilling import corrected_queries
from multimon_core.repair.schedule import Schedule
from multimon_core.repair.training_data import Example, TowerData, class_prompts

_SAVE_SECONDS = 30
_WARM_UP = 0.05
# A step ranks at most this many photos for each caption.
_PHOTOS_RANKED = 4096
_ANCHORS_AN_EXAMPLE = 0.2
_QUERIES_AN_EXAMPLE, _MOST_QUERIES = 1.0, 50_000
_PROMPTS_A_STEP = 16
_READ_AT_A_TIME = 96
# What each part of the loss weighs, against 1 for ranking the photos.
_NEGATIVES, _POSITIVES, _HOLD, _HOLD_ANCHORS, _HOLD_PROMPTS, _HOLD_BLIND = 3.0, 0.15, 2.0, 10.0, 0.5, 0.5
_QUERY_VECTORS, _QUERY_SCORES = 8.0, 0.4


def encode(tower: TrainableTower, texts: Sequence[str], progress: Progress, stage: str) -> torch.Tensor:
    distinct, parts = sorted(set(texts), key=str.lower), []
    with torch.no_grad():
        for start in range(0, len(distinct), _READ_AT_A_TIME):
            progress.update(stage, start, len(distinct))
            parts.append(tower(distinct[start : start + _READ_AT_A_TIME]))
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
            return encode(tower, texts, progress, "correcting the queries to learn from").cpu().numpy()

        count = min(_MOST_QUERIES, math.ceil(_QUERIES_AN_EXAMPLE * len(examples)))
        queries, targets = corrected_queries(embed, correction, data.tests, count, seed)
        corrected = torch.from_numpy(targets).to(tower.device)
        return cls(
            examples, anchors, prompts, schedule.batch, schedule.rate, seed, rows, vectors, old, queries, corrected
        )

    @property
    def steps(self) -> int:
        return len(self.examples) // self.batch


def train(
    tower: TrainableTower, setup: TrainingSetup, negatives: bool, saved: Path, progress: Progress, stage: str
) -> None:
    """Without `negatives` it is plain training, which learns neither from edited captions nor from the correction.

    From the tower as it is or, if an earlier try left its state in `saved`, from there.
    """
    optimizer = torch.optim.AdamW(tower.parameters, setup.rate, weight_decay=0, fused=True)
    first = 0
    if state := _saved_state(saved, tower.device):
        first = state["step"]
        set_weights(tower, state["weights"])
        optimizer.load_state_dict(state["optimizer"])
    saved_at = time.monotonic()
    for step in range(first, setup.steps):
        progress.update(stage, step, setup.steps)
        done = (step + 1) / setup.steps
        optimizer.param_groups[0]["lr"] = setup.rate * min(done / _WARM_UP, 1.05 - done)
        loss = _loss(tower, setup, step, negatives)
        if not loss.isfinite():
            raise ModelError("The training diverged. Try again with a lower --rate.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tower.parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if time.monotonic() - saved_at > _SAVE_SECONDS or step + 1 == setup.steps:
            with replacing(saved) as scratch:
                torch.save(
                    {"step": step + 1, "weights": tower.parameters, "optimizer": optimizer.state_dict()}, scratch
                )
            saved_at = time.monotonic()


def _saved_state(saved: Path, device: torch.device) -> dict[str, Any] | None:
    """A file that was cut short is no zip archive any more, and the training then starts afresh."""
    return torch.load(saved, map_location=device) if zipfile.is_zipfile(saved) else None


def set_weights(tower: TrainableTower, weights: Sequence[torch.Tensor]) -> None:
    with torch.no_grad():
        for parameter, value in zip(tower.parameters, weights, strict=True):
            parameter.copy_(value)


def _loss(tower: TrainableTower, setup: TrainingSetup, step: int, negatives: bool) -> torch.Tensor:
    rng = random.Random(f"{setup.seed} {step}")
    examples = setup.examples[step * setup.batch : (step + 1) * setup.batch]
    anchors = rng.sample(setup.anchors, max(1, round(_ANCHORS_AN_EXAMPLE * len(examples))))
    prompts = rng.sample(setup.prompts, min(_PROMPTS_A_STEP, len(setup.prompts)))
    captions = [example.trial.caption for example in examples]
    reworded = [example.paraphrase or example.trial.caption for example in examples]
    edited = [example.trial.edited for example in examples] if negatives else []
    each = math.ceil(_QUERIES_AN_EXAMPLE * setup.batch) if negatives else 0
    asked = [(step * each + at) % len(setup.queries) for at in range(each)]
    parts = captions, reworded, anchors, prompts, edited, [setup.queries[at] for at in asked]
    vectors = tower([text for part in parts for text in part])
    true, alike, anchored, prompted, false, queried = vectors.split([len(part) for part in parts])

    own = [setup.photo_rows[example.trial.photo] for example in examples]
    rivals = rng.sample(range(len(setup.photo_vectors)), min(_PHOTOS_RANKED, len(setup.photo_vectors)))
    columns = {row: column for column, row in enumerate(dict.fromkeys([*own, *rivals]))}
    ranked, photos = setup.photo_vectors[list(columns)], setup.photo_vectors[own]
    targets = torch.tensor([columns[row] for row in own], device=tower.device)
    true_fit, alike_fit = (tower.scale * (texts * photos).sum(-1) for texts in (true, alike))
    loss = cross_entropy(tower.scale * torch.cat([true, alike]) @ ranked.T, targets.repeat(2))
    loss = loss + _POSITIVES * (alike_fit - true_fit).square().mean()
    loss = loss + _HOLD * _drift(setup, [*captions, *reworded], torch.cat([true, alike]))
    loss = loss + _HOLD_ANCHORS * _drift(setup, anchors, anchored)
    if prompts:
        # Classes lie so close that a small drift can hand one's photos to another.
        # Even a shift of all these alike would hand them to a class that is not among them.
        shifts = tower.scale * (prompted - torch.stack([setup.old[text] for text in prompts])) @ ranked.T
        loss = loss + _HOLD_PROMPTS * shifts.square().mean()
    if negatives:
        # What a caption gains over its edit on the average photo needs no sight. That earns nothing, and is held.
        average = setup.photo_vectors.mean(0)
        old = torch.stack([setup.old[example.trial.caption] - setup.old[example.trial.edited] for example in examples])
        blind_gain = tower.scale * (true - false - old) @ average
        margin = true_fit - tower.scale * (false * photos).sum(-1)
        loss = loss + _NEGATIVES * softplus(blind_gain - margin).mean() + _HOLD_BLIND * blind_gain.square().mean()
        # The scores hold what matters on these photos, and the whole vector what carries over to others.
        misses = queried - setup.corrected[asked]
        loss = loss + _QUERY_VECTORS * misses.square().sum(-1).mean() / 2
        loss = loss + _QUERY_SCORES * (tower.scale * misses @ ranked.T).square().mean()
    return loss


def _drift(setup: TrainingSetup, texts: Sequence[str], vectors: torch.Tensor) -> torch.Tensor:
    return 1 - (vectors * torch.stack([setup.old[text] for text in texts])).sum(-1).mean()
