"""What the models of images in the transformers format share."""

from collections.abc import Sequence
from typing import Any

import torch

from multimon_core.config.model_names import ModelName
from multimon_core.media.pictures import Picture, open_all
from multimon_core.models.batching import BatchedModel, Result
from multimon_core.models.loading import load_config, load_processor, load_weights, revision_of


class TransformersImageModel(BatchedModel[Picture, Result]):
    # The transformers class that loads it.
    model_class: Any

    def __init__(self, name: ModelName | str, device: torch.device, cpu_batch: int, gpu_batch: int) -> None:
        super().__init__(str(name), revision_of(str(name)), device, cpu_batch, gpu_batch)
        self._config = load_config(self.name)

    def parts(self, dtype: torch.dtype) -> tuple[Any, Any]:
        """A fresh copy of the model, and its processor."""
        return load_weights(self.model_class, self.name, self.device, dtype), load_processor(self.name)

    def _load(self) -> Any:
        model, self._processor = self.parts(self.dtype)
        return model

    def _prepare(self, pictures: Sequence[Picture]) -> Any:
        return self._processor(images=open_all(pictures), return_tensors="pt")
