"""What every encoder of texts, and every encoder of images, offers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch

from multimon_core.compute.vectors import Rows, Vectors
from multimon_core.media.pictures import Picture
from multimon_core.models.batching import BatchedModel, Item
from multimon_core.models.encoders.tokenizing import Tokens
from multimon_core.models.local_weights import finite
from multimon_core.models.query_correction import Correction


class Encoder(BatchedModel[Item, Vectors]):
    revision_has_precision = False
    dimension: int
    # What the user is told, once in each job.
    remark = ""
    # Only of a served one: its vectors of some fixed inputs, by which it is known.
    fingerprint: Vectors | None = None

    def is_revision(self, revision: str, fingerprint: Vectors | None) -> bool:
        """Whether it is the model that once had this revision and this fingerprint."""
        return revision == self.revision


class TextEncoder(Encoder[str]):
    """Gives each text a float32 vector of length 1."""

    role = "encoder"
    design: str
    # Which of the model's outputs is compared, where it has no one vector for a text. It is in the cache's key.
    vector = ""
    # What it makes of the vectors of its `base`.
    correction: Correction | None = None

    def __init__(self, name: str, revision: str, device: torch.device, cpu_batch: int) -> None:
        super().__init__(name, revision, device, cpu_batch, gpu_batch=1024)

    @abstractmethod
    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]: ...

    def batch_order(self, texts: Sequence[str]) -> Rows:
        """Their positions, with texts side by side if they are cheap to encode together."""
        return np.argsort(list(map(len, texts)), kind="stable")

    @property
    def base(self) -> "TextEncoder":
        """The encoder without its query correction. Most have none, and are their own base."""
        return self

    @property
    def family(self) -> str:
        """Equal for checkpoints of one design and width, whose cosines run alike."""
        return f"{self.design} {self.dimension}"

    @property
    def manifest(self) -> dict[str, str]:
        return {"vector": self.vector} if self.vector else {}

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        with self._tokenizing:
            return self._tokenize(texts) if texts else []

    def _forward(self, inputs: Any) -> Sequence[Vectors]:
        return unit_vectors(self._model(inputs), self.name)


class ImageEncoder(Encoder[Picture]):
    """Gives each image a float32 vector of length 1."""

    # Whether the same name gives a text encoder whose vectors can be compared with these.
    has_text_tower = True
    # For the keys of caches: what the name and the revision do not already decide of how images are prepared.
    preprocessing: tuple[Any, ...] = ()

    def __init__(self, name: str, revision: str, device: torch.device) -> None:
        super().__init__(name, revision, device, cpu_batch=8, gpu_batch=256)


def unit_vectors(outputs: torch.Tensor, name: str) -> Sequence[Vectors]:
    vectors = finite(torch.nn.functional.normalize(outputs.float(), dim=-1), name)
    return cast(Sequence[Vectors], vectors.cpu().numpy())
