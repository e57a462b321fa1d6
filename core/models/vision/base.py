"""What every local model of images shares."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, Protocol, TypeVar

import torch
from PIL import Image

from multimon_core.compute.device_pool import DevicePool, Recipe
from multimon_core.compute.devices import measuring_dtype
from multimon_core.media.outputs import Output
from multimon_core.media.pictures import Picture
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import loading
from multimon_core.progress import Progress

Result = TypeVar("Result")


class ModelUnderTest(Protocol):
    """A model under test."""

    name: str
    revision: str
    # How many new images a round can ask about while the analyst waits.
    per_round: int

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[Sequence[Output]]:
        """A batch at a time, in order."""
        ...


class ImageModel(ABC, Generic[Result]):
    """Weights wait until an image is shown. On a GPU, one batch is decoded while another is computed."""

    revision: str
    recipe: Recipe

    def __init__(self, name: str, device: torch.device, cpu_batch: int, gpu_batch: int) -> None:
        self.name, self.device, self.dtype = name, device, measuring_dtype(device)
        self.device_pool = DevicePool([device])
        self._batcher = Batcher(device, cpu_batch, gpu_batch)
        self._computing, self._loaded = threading.Lock(), False

    @abstractmethod
    def _load(self) -> None: ...

    @abstractmethod
    def _prepare(self, images: list[Image.Image]) -> Any: ...

    @abstractmethod
    def _forward(self, inputs: Any) -> Sequence[Result]: ...

    def load(self) -> None:
        if not self._loaded:
            with loading("model", self.name):
                if not self._loaded:
                    self._load()
                    self._loaded = True

    def predict(self, pictures: Sequence[Picture], progress: Progress) -> Iterator[Sequence[Result]]:
        batches = ((batch,) for batch in self._batcher.split(pictures, self.device_pool.kind))
        return self.device_pool.map(ImageModel.predict_batch, self, batches, progress)

    def predict_batch(self, pictures: Sequence[Picture]) -> list[Result]:
        self.load()
        return [result for _, results in self._batcher.run(self._compute, pictures) for result in results]

    def _compute(self, pictures: Sequence[Picture]) -> Sequence[Result]:
        inputs = self._prepare(open_all(pictures))
        with self._computing:
            return self._forward(inputs)


def open_all(pictures: Sequence[Picture]) -> list[Image.Image]:
    """Pillow decodes outside Python's lock."""
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as threads:
        return list(threads.map(Picture.open, pictures))
