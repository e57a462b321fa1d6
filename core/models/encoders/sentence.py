"""Any model in the transformers format with one tower. sentence-transformers runs those of text."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Vectors
from multimon_core.config.model_names import ModelName
from multimon_core.models.encoders.base import TextEncoder, unit_vectors
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.tokenizing import Tokens, cut_to
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder
from multimon_core.models.loading import Files, load_config, pinned, refuse_missing, revision_of


class SentenceEncoder(TextEncoder):
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self._config = load_config(name.model)
        super().__init__(name.model, revision_of(name.model), device, cpu_batch=128)
        self.load()
        # The library fills missing weights at random without saying so; transformers will tell. Poolers go unused.
        inner = self._model.transformers_model
        options = {"config": inner.config, "output_loading_info": True, **pinned(self.name)}
        _, report = type(inner).from_pretrained(self.name, **options)
        refuse_missing(self.name, [key for key in report["missing_keys"] if "pooler" not in key])
        self.dimension = self._model.get_embedding_dimension()
        self.design = inner.config.model_type
        self._tokenizer, self._most_tokens = self._model.tokenizer, self._model.max_seq_length

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._tokenizer, texts, self._most_tokens)

    def _load(self) -> Any:
        # It takes seconds to import, and this file is also read on the way to other families.
        from sentence_transformers import SentenceTransformer

        files = Files(self.name)
        # Of a model such as T5, the library loads only the encoder.
        if type(self._config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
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
        from sentence_transformers.util import batch_to_device

        outputs = self._model(batch_to_device(features, self.device))["sentence_embedding"]
        return unit_vectors(outputs[:, : self.dimension], self.name)


FAMILY = EncoderFamily(lambda saved: bool(saved.model_type), SentenceEncoder, TransformersImageEncoder)
