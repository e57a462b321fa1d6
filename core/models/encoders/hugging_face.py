"""CLIP and SigLIP text towers in the transformers format."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_at_end, cut_to
from multimon_core.models.encoders.towers import Layer, Tower, Tree, full_rows, prefix_tree, shared_prefix_order
from multimon_core.models.loading import load_tokenizer, load_weights


class _TransformersEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device, config: Any, cpu_batch: int) -> None:
        super().__init__(name, device, cpu_batch)
        self._config = config.get_text_config()
        self._context = self._config.max_position_embeddings
        self._tokenizer = load_tokenizer(name)

    def _load_text_model(self, model_class: Any) -> Any:
        return load_weights(model_class, self.name, self.device, self.dtype, config=self._config)


class SiglipEncoder(_TransformersEncoder):
    """Not causal, and pooled at the last position: it must see all its padding, unmasked, as in training."""

    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, device, config, cpu_batch=12)
        self.dimension = self._config.projection_size

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        # Both generations were trained on lower case, but SigLIP 2's tokenizer does not lower it.
        return cut_to(self._tokenizer, [text.lower() for text in texts], self._context)

    def _load(self) -> Tower:
        second = self._config.model_type.startswith("siglip2")
        text = self._load_text_model(transformers.Siglip2TextModel if second else transformers.SiglipTextModel)
        return _tower(text, text.head, causal=False)

    def _prepare(self, texts: Sequence[str]) -> Tree:
        padding = (self._tokenizer.pad_token_id,) * self._context
        return full_rows([(tokens.ids + padding)[: self._context] for tokens in self._tokenize(texts)])


class ClipEncoder(_TransformersEncoder):
    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, device, config, cpu_batch=96)
        # A whole model's projection size may differ from the unused one in its text section.
        self.dimension = self._config.projection_dim = config.projection_dim

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return [cut_at_end(tokens, tokens.ids[-1]) for tokens in cut_to(self._tokenizer, texts, self._context)]

    def _load(self) -> Tower:
        model = self._load_text_model(transformers.CLIPTextModelWithProjection)
        return _tower(model.text_model, model.text_projection, causal=True)

    def _batch_order(self, text: str) -> Any:
        return shared_prefix_order(text)

    def _prepare(self, texts: Sequence[str]) -> Tree:
        return prefix_tree([tokens.ids for tokens in self._tokenize(texts)])


def _tower(text: Any, projection: torch.nn.Module, causal: bool) -> Tower:
    return Tower(
        text.embeddings.token_embedding,
        text.embeddings.position_embedding.weight,
        [_layer(block) for block in text.encoder.layers],
        torch.nn.Sequential(text.final_layer_norm, projection),
        causal,
    )


def _layer(block: Any) -> Layer:
    attention = block.self_attn
    parts = (attention.q_proj, attention.k_proj, attention.v_proj)
    return Layer(
        block.layer_norm1,
        torch.cat([part.weight for part in parts]),
        torch.cat([part.bias for part in parts]),
        attention.num_heads,
        attention.out_proj,
        block.layer_norm2,
        block.mlp,
    )
