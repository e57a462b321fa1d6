"""open_clip's text towers, from a tag or a checkpoint."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import open_clip
import torch
from open_clip.tokenizer import SimpleTokenizer
from open_clip.transformer import ResidualAttentionBlock

from multimon_core.config.model_names import ModelName
from multimon_core.errors import InputError, ModelError
from multimon_core.models.downloads import cached_tag
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_at_end
from multimon_core.models.encoders.towers import Layer, Tower, prefix_tree, shared_prefix_order
from multimon_core.models.loading import pinned, revision_of


class OpenClipEncoder(TextEncoder):
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self._architecture, self._weights = name.architecture, name.model
        if not self._weights:
            raise InputError(
                f"{name} names no weights, and random ones are no test. Use open_clip:ARCH/TAG_OR_CHECKPOINT."
            )
        # Checked here because open_clip gives an unknown name CLIP's tokenizer, with only a warning.
        if self._architecture not in open_clip.list_models():
            raise ModelError(f"open_clip has no architecture {self._architecture}. See open_clip.list_models().")
        config = open_clip.get_model_config(self._architecture)
        self.dimension = config["embed_dim"]
        self._tag = tag = open_clip.get_pretrained_cfg(self._architecture, self._weights)
        if tag:
            # A tag fixes its activation; open_clip only warns when the architecture has the other one.
            if config.get("quick_gelu") and not tag.get("quick_gelu"):
                raise InputError(f"The tag {self._weights} was trained without QuickGELU. Leave out -quickgelu.")
            revision = tag.get("hf_hub") or tag["url"]
        elif Path(self._weights).is_file():
            revision = revision_of(self._weights)
        else:
            tags = ", ".join(open_clip.list_pretrained_tags_by_model(self._architecture)) or "none"
            raise ModelError(f"{self._weights} is neither a file nor a tag of {self._architecture}. Its tags: {tags}.")
        super().__init__(name.text, revision, device, cpu_batch=96)
        on_hub = config["text_cfg"].get("hf_tokenizer_name")
        options = pinned(on_hub, "tokenizer_config.json") if on_hub else {}
        self._tokenizer = open_clip.get_tokenizer(self._architecture, **options)
        self._word_tokens = lru_cache(maxsize=200_000)(lambda word: self._tokenizer.encode(word))

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        context = self._tokenizer.context_length
        if isinstance(self._tokenizer, SimpleTokenizer) and self._tokenizer.reduction_fn is None:
            start, end = self._tokenizer.sot_token_id, self._tokenizer.eot_token_id
            bodies = [self._body(text) for text in texts]
            return [
                cut_at_end(Tokens((start, *body[: context - 2], end), len(body) > context - 2), end) for body in bodies
            ]
        # Other tokenizers only give padded rows. A text was cut if more room changes what fills the context.
        rows = self._tokenizer(list(texts)).tolist()
        roomier = self._tokenizer(list(texts), context_length=context + 1).tolist()
        return [Tokens(tuple(row), row != wide[:context]) for row, wide in zip(rows, roomier, strict=True)]

    def _body(self, text: str) -> list[int]:
        """Cleaning a text is too slow to feed a GPU. On plain ASCII it works word by word, and words repeat."""
        if text.isascii() and text.isprintable() and "&" not in text:
            return [token for word in text.split() for token in self._word_tokens(word)]
        return self._tokenizer.encode(text)

    def create(self) -> tuple[Any, Any]:
        """Both towers, and the transform of images that goes with the weights."""
        # Given a tag, open_clip asks the hub every time. Given the file, it must be told what the tag implies.
        model, _, transform = open_clip.create_model_and_transforms(
            self._architecture,
            cached_tag(self._tag.get("hf_hub", "")) or self._weights,
            force_quick_gelu=self._tag.get("quick_gelu", False),
            require_pretrained=True,
            **{f"image_{key}": self._tag.get(key) for key in ("mean", "std", "interpolation", "resize_mode")},
        )
        return model, transform

    def _load(self) -> Any:
        model = self.create()[0]
        model.visual = None
        model = model.to(self.device, self.dtype).eval().requires_grad_(False)
        fast = _causal_tower(model) if isinstance(self._tokenizer, SimpleTokenizer) else None
        return fast or (lambda tokens: model.encode_text(tokens.to(self.device)))

    def batch_order(self, text: str) -> Any:
        return shared_prefix_order(text)

    def _prepare(self, texts: Sequence[str]) -> Any:
        if isinstance(self._model, Tower):
            return prefix_tree([tokens.ids for tokens in self.tokenize(texts)])
        with self._tokenizing:
            return self._tokenizer(list(texts))


def _causal_tower(model: Any) -> Tower | None:
    """The fast tower, only for the plain causal design that it reproduces exactly."""
    text = getattr(model, "text", model)
    if (
        getattr(text, "attn_mask", None) is None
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

    def head(states: torch.Tensor) -> torch.Tensor:
        states, projection = text.ln_final(states), text.text_projection
        if projection is None:
            return states
        return projection(states) if isinstance(projection, torch.nn.Module) else states @ projection

    return Tower(text.token_embedding, text.positional_embedding, layers, head)
