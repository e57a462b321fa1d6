"""sentence-transformers models."""

from collections.abc import Sequence

import torch
from sentence_transformers import SentenceTransformer

from multimon_core.kernels import speed_up
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_to
from multimon_core.models.loading import pinned, refuse_missing


class SentenceEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, device, cpu_batch=128)
        self._model = SentenceTransformer(
            name, device=str(device), model_kwargs={"dtype": self.dtype}, **pinned(name)
        ).eval()
        # The library fills missing weights at random without saying so; transformers will tell. Poolers go unused.
        inner = self._model.transformers_model
        _, report = type(inner).from_pretrained(name, config=inner.config, output_loading_info=True, **pinned(name))
        refuse_missing(name, [key for key in report["missing_keys"] if "pooler" not in key])
        self.dimension = self._model.get_embedding_dimension()
        speed_up(inner)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._model.tokenizer, texts, self._model.max_seq_length)

    def load(self) -> object:
        return self._model

    def _forward(self, texts: Sequence[str]) -> torch.Tensor:
        return self._model.encode(list(texts), batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False)
