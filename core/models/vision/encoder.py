"""Images as unit vectors: CLIP's and SigLIP's image towers, or a backbone such as DINOv2."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.batching import BatchedModel
from multimon_core.models.encoders.base import unit_vectors
from multimon_core.models.providers import Kind, open_model
from multimon_core.models.vision.base import TransformersImageModel


class TransformersImageEncoder(TransformersImageModel[Vectors]):
    model_class = transformers.AutoModel

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=8, gpu_batch=256)
        self.has_text_tower = hasattr(self._config, "vision_config")
        if self._config.model_type == "clip":
            self.dimension: int = self._config.projection_dim
        elif self.has_text_tower or hasattr(self._config, "patch_size"):
            self.dimension = getattr(self._config, "vision_config", self._config).hidden_size
        else:
            raise InputError(f"{name} cannot encode images. Choose one of the CLIP, SigLIP or DINOv2 families.")

    def _load(self) -> Any:
        model = super()._load()
        if self.has_text_tower:
            model.text_model = None
        return speed_up(model)

    def _forward(self, inputs: Any) -> Sequence[Vectors]:
        tower = self._model.get_image_features if self.has_text_tower else self._model
        return unit_vectors(tower(**inputs.to(self.device, self.dtype)).pooler_output, self.name)


class OpenClipImageEncoder(BatchedModel[Picture, Vectors]):
    has_text_tower = True

    def __init__(self, name: ModelName, device: torch.device) -> None:
        self._texts = open_model(name, Kind.TEXT_ENCODER, device)
        super().__init__(name.text, self._texts.revision, device, cpu_batch=8, gpu_batch=256)
        self.dimension: int = self._texts.dimension

    def _load(self) -> Any:
        model, self._transform = self._texts.source.create()
        return model.visual.to(self.device, self.dtype).eval()

    def _prepare(self, pictures: Sequence[Picture]) -> torch.Tensor:
        return torch.stack([self._transform(image) for image in open_all(pictures)])

    def _forward(self, inputs: torch.Tensor) -> Sequence[Vectors]:
        outputs = self._model(inputs.to(self.device, self.dtype))
        return unit_vectors(outputs[0] if isinstance(outputs, tuple) else outputs, self.name)


ImageEncoder = TransformersImageEncoder | OpenClipImageEncoder
