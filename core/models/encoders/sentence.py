"""sentence-transformers models."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Vectors
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_to, unit_vectors
from multimon_core.models.loading import Files, pinned, refuse_missing, revision_of


class SentenceEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(name, revision_of(name), device, cpu_batch=128)
        self.load()
        # The library fills missing weights at random without saying so; transformers will tell. Poolers go unused.
        inner = self._model.transformers_model
        _, report = type(inner).from_pretrained(name, config=inner.config, output_loading_info=True, **pinned(name))
        refuse_missing(name, [key for key in report["missing_keys"] if "pooler" not in key])
        self.dimension = self._model.get_embedding_dimension()
        self.design = inner.config.model_type
        self._tokenizer, self._most_tokens = self._model.tokenizer, self._model.max_seq_length

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._tokenizer, texts, self._most_tokens)

    def _load(self) -> Any:
        files = Files(self.name)
        # Of a model such as T5, the library loads only the encoder.
        if type(files.config()) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
            files.reserve_memory(transformers.AutoModelForTextEncoding, self.device, self.dtype)
        else:
            files.reserve_memory(transformers.AutoModel, self.device, self.dtype)
        library = SentenceTransformer(
            self.name, device=str(self.device), model_kwargs={"dtype": self.dtype}, **pinned(self.name)
        ).eval()
        speed_up(library.transformers_model)
        return library

    def _prepare(self, texts: Sequence[str]) -> dict[str, Any]:
        prompt = self._model.prompts.get(self._model.default_prompt_name)
        with self._tokenizing:
            return self._model.preprocess(list(texts), prompt=prompt)

    def _forward(self, features: dict[str, Any]) -> Sequence[Vectors]:
        outputs = self._model(batch_to_device(features, self.device))["sentence_embedding"]
        return unit_vectors(outputs[:, : self.dimension], self.name)
