"""Classifiers under test: trained ones from transformers or timm, and encoders used zero-shot."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from multimon_core.errors import InputError
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.models.embedding_cache import embed
from multimon_core.models.encoders.factory import open_encoder
from multimon_core.models.loading import load_config, load_processor, load_weights
from multimon_core.models.vision.base import ImageModel
from multimon_core.models.vision.encoder import open_image_encoder
from multimon_core.progress import Progress
from multimon_core.text.strings import digest

# CLIP's learned temperature. SigLIP's is close to it.
_ZERO_SHOT_SCALE = 100


def _likeliest(logits: torch.Tensor, classes: Sequence[str]) -> list[Output]:
    chances, indices = logits.float().softmax(-1).max(-1)
    return [Output(classes[i], chance, i) for chance, i in zip(chances.tolist(), indices.tolist(), strict=True)]


class Classifier(ImageModel[Output]):
    """transformers wraps timm's models too."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=16, gpu_batch=256)
        self.per_round = 200 if device.type == "cpu" else 2000
        self.classes = [label for _, label in sorted(load_config(name).id2label.items())]

    def parts(self, dtype: torch.dtype) -> tuple[Any, Any]:
        """A fresh copy of the model, and its processor."""
        model = load_weights(transformers.AutoModelForImageClassification, self.name, self.device, dtype)
        return model, load_processor(self.name)

    def _load(self) -> None:
        self._model, self._processor = self.parts(self.dtype)
        self._model.to(memory_format=torch.channels_last)

    def _prepare(self, images: list[Image.Image]) -> torch.Tensor:
        return self._processor(images, return_tensors="pt")["pixel_values"]

    def _forward(self, inputs: torch.Tensor) -> list[Output]:
        return _likeliest(self._model(pixel_values=inputs.to(self.device, self.dtype)).logits, self.classes)


class ZeroShotClassifier:
    def __init__(self, name: str, classes: Sequence[str], device: torch.device) -> None:
        if len(classes) < 2:
            raise InputError(
                f"{name} is an encoder, so it needs classes to choose from. List them: --classes 'cat, dog'."
            )
        self.name, self.classes, self._device = name, list(classes), device
        self._images = open_image_encoder(name, device)
        self.revision = digest(self._images.revision, self.classes)
        self.per_round = 40 if device.type == "cpu" else 2000
        self._prompts: np.ndarray | None = None

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[list[Output]]:
        if self._prompts is None:
            prompts = [f"a photo of a {name}" for name in self.classes]
            self._prompts = embed(open_encoder(self.name, self._device), prompts)
        for vectors in self._images.predict(pictures, progress):
            yield _likeliest(_ZERO_SHOT_SCALE * torch.from_numpy(np.stack(vectors) @ self._prompts.T), self.classes)
