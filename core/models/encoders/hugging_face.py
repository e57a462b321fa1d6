"""CLIP and SigLIP text towers in the transformers format."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.kernels import speed_up
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_at_end, cut_to
from multimon_core.models.encoders.causal import CausalTower, Layer, shared_prefix_order
from multimon_core.models.loading import load_tokenizer, load_weights, loading


class _TransformersEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device, config: Any, cpu_batch: int) -> None:
        super().__init__(name, device, cpu_batch)
        self._config = config.get_text_config()
        self._context = self._config.max_position_embeddings
        self._tokenizer = load_tokenizer(name)
        self._tower: Any = None

    def _load_text_model(self, model_class: Any) -> Any:
        with loading("encoder", self.name):
            return load_weights(model_class, self.name, self.device, self.dtype, config=self._config)


class SiglipEncoder(_TransformersEncoder):
    """Not causal, and pooled at the last position: it must see all its padding, unmasked, as in training."""

    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, device, config, cpu_batch=12)
        self.dimension = self._config.projection_size

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        # Both generations were trained on lower case, but SigLIP 2's tokenizer does not lower it.
        return cut_to(self._tokenizer, [text.lower() for text in texts], self._context)

    def load(self) -> object:
        if self._tower is None:
            second = self._config.model_type.startswith("siglip2")
            self._tower = self._load_text_model(
                transformers.Siglip2TextModel if second else transformers.SiglipTextModel
            )
            speed_up(self._tower)
        return self._tower

    def _forward(self, texts: Sequence[str]) -> torch.Tensor:
        padding = (self._tokenizer.pad_token_id,) * self._context
        rows = [(tokens.ids + padding)[: self._context] for tokens in self.tokenize(texts)]
        return self._tower(input_ids=torch.tensor(rows, device=self.device)).pooler_output


class ClipEncoder(_TransformersEncoder):
    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, device, config, cpu_batch=96)
        # A whole model's projection size may differ from the unused one in its text section.
        self.dimension = self._config.projection_dim = config.projection_dim

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return [cut_at_end(tokens, tokens.ids[-1]) for tokens in cut_to(self._tokenizer, texts, self._context)]

    def load(self) -> object:
        if self._tower is None:
            model = self._load_text_model(transformers.CLIPTextModelWithProjection)
            text = model.text_model
            self._tower = CausalTower(
                text.embeddings.token_embedding,
                text.embeddings.position_embedding.weight,
                [_causal_layer(block) for block in text.encoder.layers],
                torch.nn.Sequential(text.final_layer_norm, model.text_projection),
            )
        return self._tower

    def _batch_order(self, text: str) -> Any:
        return shared_prefix_order(text)

    def _forward(self, texts: Sequence[str]) -> torch.Tensor:
        return self._tower([tokens.ids for tokens in self.tokenize(texts)])


def _causal_layer(block: Any) -> Layer:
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
