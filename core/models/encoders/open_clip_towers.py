"""open_clip's text towers."""

from collections.abc import Sequence
from typing import Any

import torch
from open_clip.tokenizer import SimpleTokenizer
from open_clip.transformer import ResidualAttentionBlock

from multimon_core.compute.memory_budget import moved
from multimon_core.compute.vectors import Rows
from multimon_core.config.model_names import ModelName
from multimon_core.models.encoders.base import TextEncoder, Tokens
from multimon_core.models.encoders.open_clip_sources import find_source
from multimon_core.models.encoders.tokenizing import TokenRows, for_open_clip
from multimon_core.models.encoders.towers import Layer, Parts, Tower, prefix_tree, shared_prefix_order


class OpenClipEncoder(TextEncoder):
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self.source = find_source(name)
        self.dimension = self.source.config["embed_dim"]
        super().__init__(name.text, self.source.revision, device, cpu_batch=96)
        self.tokenizer = self.source.tokenizer()
        self.design = "siglip" if "init_logit_bias" in self.source.config else "clip"
        is_plain = isinstance(self.tokenizer, SimpleTokenizer) and self.tokenizer.reduction_fn is None
        self._token_rows = for_open_clip(self.tokenizer) if is_plain else None

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        if self._token_rows:
            return self._token_rows(texts).cut_at_end().each()
        context = self.tokenizer.context_length
        # Other tokenizers only give padded rows. A text was cut if more room changes what fills the context.
        rows = self.tokenizer(list(texts)).tolist()
        roomier = self.tokenizer(list(texts), context_length=context + 1).tolist()
        return [Tokens(tuple(row), row != wide[:context]) for row, wide in zip(rows, roomier, strict=True)]

    def _load(self) -> Any:
        model = self.source.create()[0]
        model.visual = None
        model = moved(self.name, model, self.device, self.dtype).eval().requires_grad_(False)
        if parts := causal_parts(model, self.tokenizer):
            return Tower(parts)
        return lambda tokens: model.encode_text(tokens.to(self.device))

    def batch_order(self, texts: Sequence[str]) -> Rows:
        return shared_prefix_order(texts)

    def _prepare(self, texts: Sequence[str]) -> Any:
        if not isinstance(self._model, Tower):
            with self._tokenizing:
                return self.tokenizer(list(texts))
        rows = self._token_rows(texts).cut_at_end() if self._token_rows else TokenRows.of(self.tokenize(texts))
        return prefix_tree(rows.ids)


class _Head(torch.nn.Module):
    def __init__(self, text: Any) -> None:
        super().__init__()
        self.norm, self.projection = text.ln_final, text.text_projection

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        states = self.norm(states)
        if self.projection is None:
            return states
        return self.projection(states) if isinstance(self.projection, torch.nn.Module) else states @ self.projection


def causal_parts(model: Any, tokenizer: Any) -> Parts | None:
    """Only for the plain causal design, which our own tower reproduces exactly."""
    text = getattr(model, "text", model)
    if (
        not isinstance(tokenizer, SimpleTokenizer)
        or getattr(text, "attn_mask", None) is None
        or getattr(text, "text_pool_type", getattr(text, "pool_type", None)) != "argmax"
        or getattr(text, "cls_emb", None) is not None
        or getattr(text, "use_pad_mask", False)
        or any(type(block) is not ResidualAttentionBlock for block in text.transformer.resblocks)
    ):
        return None
    layers = [
        Layer(
            block.ln_1,
            block.attn.in_proj_weight,
            block.attn.in_proj_bias,
            block.attn.num_heads,
            torch.nn.Sequential(block.attn.out_proj, block.ls_1),
            block.ln_2,
            torch.nn.Sequential(block.mlp, block.ls_2),
        )
        for block in text.transformer.resblocks
    ]
    return Parts(text.token_embedding, text.positional_embedding, layers, _Head(text))
