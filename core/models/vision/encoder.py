"""Images as unit vectors: CLIP's and SigLIP's image towers, or a backbone such as DINOv2."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch
import transformers
from PIL import Image

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.memory_budget import moved
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.batching import BatchedModel
from multimon_core.models.encoders.base import unit_vectors
from multimon_core.models.loading import has_two_towers
from multimon_core.models.providers import ModelKind, open_model
from multimon_core.models.vision.base import TransformersImageModel

# Their configurations are known to give the width, so cached vectors can be used without loading the weights.
_WIDTHS: dict[str, Callable[[Any], int]] = {
    "clip": lambda config: config.projection_dim,
    "siglip": lambda config: config.vision_config.hidden_size,
    "dinov2": lambda config: config.hidden_size,
}


class TransformersImageEncoder(TransformersImageModel[Vectors]):
    model_class = transformers.AutoModel
    revision_has_precision = False
    # The processor's file is among those that the revision covers.
    preprocessing: tuple[Any, ...] = ()
    remark = ""

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=8, gpu_batch=256)
        self.has_text_tower = has_two_towers(self._config)
        if not self.has_text_tower and not hasattr(self._config, "patch_size"):
            raise self._refusal()
        known = _WIDTHS.get(self._config.model_type)
        self.dimension: int = known(self._config) if known else self._measured_width()

    def _measured_width(self) -> int:
        with self.in_use(), torch.inference_mode():
            return len(self._forward(self._processor(images=[Image.new("RGB", (224, 224))], return_tensors="pt"))[0])

    def _refusal(self) -> InputError:
        return InputError(f"{self.name} cannot encode images. Choose one of the CLIP, SigLIP or DINOv2 families.")

    def _load(self) -> Any:
        model = super()._load()
        if self.has_text_tower:
            model.text_model = None
        return speed_up(model)

    def _forward(self, inputs: Any) -> Sequence[Vectors]:
        tower = self._model.get_image_features if self.has_text_tower else self._model
        pooled = getattr(tower(**inputs.to(self.device, self.dtype)), "pooler_output", None)
        if pooled is None or pooled.ndim != 2:
            raise self._refusal()
        return unit_vectors(pooled, self.name)


class OpenClipImageEncoder(BatchedModel[Picture, Vectors]):
    has_text_tower = True
    revision_has_precision = False

    def __init__(self, name: ModelName, device: torch.device) -> None:
        self._texts = open_model(name, ModelKind.TEXT_ENCODER, device)
        super().__init__(name.text, self._texts.revision, device, cpu_batch=8, gpu_batch=256)
        self.dimension: int = self._texts.dimension
        source = self._texts.source
        # For the keys of caches: what the name and the revision do not already decide.
        self.preprocessing: tuple[Any, ...] = () if source.is_tag else tuple(source.preprocessing)
        self.remark: str = source.assumption
        self.manifest = {"preprocessing": source.preprocessing._asdict() | {"assumed": bool(source.assumption)}}

    def _load(self) -> Any:
        model, self._transform = self._texts.source.create()
        return moved(self.name, model.visual, self.device, self.dtype).eval()

    def _prepare(self, pictures: Sequence[Picture]) -> torch.Tensor:
        return torch.stack([self._transform(image) for image in open_all(pictures)])

    def _forward(self, inputs: torch.Tensor) -> Sequence[Vectors]:
        outputs = self._model(inputs.to(self.device, self.dtype))
        return unit_vectors(outputs[0] if isinstance(outputs, tuple) else outputs, self.name)


def refuse_pipeline(name: ModelName, device: torch.device) -> NoReturn:
    raise InputError(
        f"{name} is a pipeline's text encoder, and has no image tower to compare its vectors with.\n"
        "For work on images, choose a CLIP or SigLIP model as --encoder."
    )


ImageEncoder = TransformersImageEncoder | OpenClipImageEncoder
