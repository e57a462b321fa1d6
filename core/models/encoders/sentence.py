"""sentence-transformers models."""

from collections.abc import Sequence
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from multimon_core.compute.kernels import speed_up
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_to
from multimon_core.models.loading import pinned, refuse_missing, revision_of


class SentenceEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, revision_of(name), device, cpu_batch=128)
        self._library = SentenceTransformer(
            name, device=str(device), model_kwargs={"dtype": self.dtype}, **pinned(name)
        ).eval()
        # The library fills missing weights at random without saying so; transformers will tell. Poolers go unused.
        inner = self._library.transformers_model
        _, report = type(inner).from_pretrained(name, config=inner.config, output_loading_info=True, **pinned(name))
        refuse_missing(name, [key for key in report["missing_keys"] if "pooler" not in key])
        self.dimension = self._library.get_embedding_dimension()
        self.design = inner.config.model_type
        speed_up(inner)

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._library.tokenizer, texts, self._library.max_seq_length)

    def _load(self) -> Any:
        def forward(features: dict[str, Any]) -> torch.Tensor:
            return self._library(batch_to_device(features, self.device))["sentence_embedding"][:, : self.dimension]

        return forward

    def _prepare(self, texts: Sequence[str]) -> dict[str, Any]:
        prompt = self._library.prompts.get(self._library.default_prompt_name)
        with self._tokenizing:
            return self._library.preprocess(list(texts), prompt=prompt)
