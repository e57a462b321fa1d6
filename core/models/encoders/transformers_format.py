"""What the families in the transformers format share: an image tower, and a copy that can be trained and saved."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from multimon_core.compute.kernels import speed_up_image_tower
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.encoders.base import ImageEncoder, TextEncoder, unit_vectors
from multimon_core.models.loading import (
    has_two_towers,
    load_config,
    load_processor,
    load_tokenizer,
    load_weights,
    revision_of,
)


class TransformersImageEncoder(ImageEncoder):
    """An image tower, or a backbone that pools its patches. The revision covers its processor's file."""

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name.text, revision_of(name.text), device)
        config = load_config(self.name)
        self.has_text_tower = has_two_towers(type(config))
        if not self.has_text_tower and not hasattr(config, "patch_size"):
            raise self._refusal()
        self.dimension = self._width(config)

    def _width(self, config: Any) -> int:
        """Measured. A family whose configuration gives it can use cached vectors without loading the weights."""
        with self.in_use(), torch.inference_mode():
            return len(self._forward(self._processor(images=[Image.new("RGB", (224, 224))], return_tensors="pt"))[0])

    def _refusal(self) -> InputError:
        return InputError(f"{self.name} cannot encode images. Choose one of the CLIP, SigLIP or DINOv2 families.")

    def _load(self) -> Any:
        model = load_weights(transformers.AutoModel, self.name, self.device, self.dtype)
        self._processor = load_processor(self.name)
        if self.has_text_tower:
            model.text_model = None
        return speed_up_image_tower(self._shortened(model))

    def _shortened(self, model: Any) -> Any:
        """Without the work that cannot change its vectors, where a family knows of any."""
        return model

    def _prepare(self, pictures: Sequence[Picture]) -> Any:
        return self._processor(images=open_all(pictures), return_tensors="pt")

    def _forward(self, inputs: Any) -> Sequence[Vectors]:
        tower = self._model.get_image_features if self.has_text_tower else self._model
        pooled = getattr(tower(**inputs.to(self.device, self.dtype)), "pooler_output", None)
        if pooled is None or pooled.ndim != 2:
            raise self._refusal()
        return unit_vectors(pooled, self.name)


def copy_to_train(encoder: TextEncoder) -> tuple[Any, Callable[[Path], None]]:
    """The whole model in float32, and what saves it to a folder."""
    model = load_weights(transformers.AutoModel, encoder.name, encoder.device, torch.float32)
    return model, partial(_save_pretrained, [model, load_tokenizer(encoder.name), load_processor(encoder.name)])


def _save_pretrained(parts: list[Any], folder: Path) -> None:
    # Weights that are views of one matrix would be taken for tied ones, and saved only once.
    for parameter in parts[0].parameters():
        parameter.data = parameter.data.clone()
    for part in parts:
        part.save_pretrained(folder)
