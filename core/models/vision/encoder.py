"""Images as unit vectors: CLIP's and SigLIP's image towers, or a backbone such as DINOv2."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from multimon_core.compute.kernels import speed_up
from multimon_core.errors import InputError
from multimon_core.models.encoders.base import finite_units
from multimon_core.models.loading import load_config, load_processor, load_weights, loading, revision_of
from multimon_core.models.vision.base import ImageModel


class TransformersImageEncoder(ImageModel[np.ndarray]):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=8, gpu_batch=256)
        self.revision, config = revision_of(name), load_config(name)
        self.has_text_tower = hasattr(config, "vision_config")
        if config.model_type == "clip":
            self.dimension: int = config.projection_dim
        elif self.has_text_tower or hasattr(config, "patch_size"):
            self.dimension = getattr(config, "vision_config", config).hidden_size
        else:
            raise InputError(f"{name} cannot encode images. Choose one of the CLIP, SigLIP or DINOv2 families.")

    def _load(self) -> None:
        self._processor = load_processor(self.name)
        self._model = load_weights(transformers.AutoModel, self.name, self.device, self.dtype)
        if self.has_text_tower:
            self._model.text_model = None
        speed_up(self._model)

    def _prepare(self, images: list[Image.Image]) -> Any:
        return self._processor(images=images, return_tensors="pt")

    def _forward(self, inputs: Any) -> Sequence[np.ndarray]:
        tower = self._model.get_image_features if self.has_text_tower else self._model
        return list(finite_units(tower(**inputs.to(self.device, self.dtype)).pooler_output, self.name))


class OpenClipImageEncoder(ImageModel[np.ndarray]):
    has_text_tower = True

    def __init__(self, name: str, device: torch.device) -> None:
        from multimon_core.models.encoders.open_clip_towers import OpenClipEncoder

        super().__init__(name, device, cpu_batch=8, gpu_batch=256)
        self._texts = OpenClipEncoder(name, device)
        self.revision, self.dimension = self._texts.revision, self._texts.dimension

    def _load(self) -> None:
        model, self._transform = self._texts.create()
        self._visual = model.visual.to(self.device, self.dtype).eval()

    def _prepare(self, images: list[Image.Image]) -> torch.Tensor:
        return torch.stack([self._transform(image) for image in images])

    def _forward(self, inputs: torch.Tensor) -> Sequence[np.ndarray]:
        outputs = self._visual(inputs.to(self.device, self.dtype))
        return list(finite_units(outputs[0] if isinstance(outputs, tuple) else outputs, self.name))


ImageEncoder = TransformersImageEncoder | OpenClipImageEncoder


def open_image_encoder(name: str, device: torch.device) -> ImageEncoder:
    with loading("encoder", name):
        kind = OpenClipImageEncoder if name.startswith("open_clip:") else TransformersImageEncoder
        encoder = kind(name, device)
    encoder.recipe = (open_image_encoder, name)
    return encoder
