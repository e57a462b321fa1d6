"""Classifiers under test: trained ones from transformers or timm, and encoders used zero-shot."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder
from multimon_core.models.local_weights import finite
from multimon_core.models.vision.base import TransformersImageModel
from multimon_core.progress import Progress
from multimon_core.text.strings import digest

# CLIP's learned temperature. SigLIP's is close to it.
_ZERO_SHOT_SCALE = 100
_CLASSES_KEPT = 5


def _likeliest(logits: torch.Tensor, classes: Sequence[str]) -> list[Output]:
    chances, indices = logits.float().softmax(-1).topk(min(_CLASSES_KEPT, len(classes)))
    return [
        Output(classes[own[0]], shares[0], own[0], likeliest=tuple(zip((classes[i] for i in own), shares, strict=True)))
        for shares, own in zip(chances.tolist(), indices.tolist(), strict=True)
    ]


class Classifier(TransformersImageModel[Output]):
    # transformers wraps timm's models too.
    model_class = transformers.AutoModelForImageClassification

    def __init__(self, name: ModelName | str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=16, gpu_batch=256)
        self.per_round = 200 if device.type == "cpu" else 2000
        self.classes = [label for _, label in sorted(self._config.id2label.items())]

    def _load(self) -> Any:
        return super()._load().to(memory_format=torch.channels_last)

    def _forward(self, inputs: Any) -> list[Output]:
        pixels = inputs["pixel_values"].to(self.device, self.dtype)
        return _likeliest(finite(self._model(pixel_values=pixels).logits, self.name), self.classes)


class ZeroShotClassifier:
    def __init__(self, images: ImageEncoder, texts: TextEncoder, classes: str) -> None:
        """`classes` has their names with commas between."""
        self.name, self._images, self._texts = texts.name, images, texts
        self.classes = [name.strip() for name in classes.split(",") if name.strip()]
        if len(self.classes) < 2:
            raise InputError(
                f"{self.name} is an encoder, so it needs classes to choose from. List them: --classes 'cat, dog'."
            )
        self.revision = digest(images.asked_precision.mark(images.revision), self.classes, *images.preprocessing)
        if texts.base is not texts:
            self.revision = digest(self.revision, texts.revision)
        self.per_round = 40 if images.device.type == "cpu" else 2000

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[list[Output]]:
        prompts = embed(self._texts, [f"a photo of a {name}" for name in self.classes])
        for vectors in self._images.predict(pictures, progress):
            yield _likeliest(_ZERO_SHOT_SCALE * torch.from_numpy(np.stack(vectors) @ prompts.T), self.classes)
