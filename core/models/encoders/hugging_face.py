"""Text encoders in the transformers format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.vectors import Rows
from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_to
from multimon_core.models.encoders.tokenizing import PADDING, TokenRows, for_clip, for_siglip
from multimon_core.models.encoders.towers import Layer, Parts, Tower, Tree, prefix_tree, shared_prefix_order
from multimon_core.models.loading import Files, has_two_towers, load_config, load_tokenizer, load_weights, revision_of

_SAME_VECTOR = 0.999


def open_text_encoder(name: ModelName, device: torch.device) -> TextEncoder:
    config = load_config(name.model)
    if config.model_type.startswith("siglip"):
        return SiglipEncoder(name.model, device, config)
    if config.model_type in ("clip", "clip_text_model"):
        return ClipEncoder(name.model, device, config, Files(name.model))
    if has_two_towers(config):
        return TwoTowerEncoder(name.model, device, config)
    from multimon_core.models.encoders.sentence import SentenceEncoder

    return SentenceEncoder(name.model, device)


class SiglipEncoder(TextEncoder):
    """SigLIP reads its vector at the last position, so it must see all its padding, unmasked, as in training."""

    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, revision_of(name), device, cpu_batch=12)
        self._config, self._tokenizer = config.get_text_config(), load_tokenizer(name)
        self.dimension, self.design = self._config.projection_size, "siglip"
        self._token_rows = for_siglip(self._tokenizer, self._config.max_position_embeddings)

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return self._token_rows(texts).each()

    def _load(self) -> Any:
        is_siglip2 = self._config.model_type.startswith("siglip2")
        model_class = transformers.Siglip2TextModel if is_siglip2 else transformers.SiglipTextModel
        model = speed_up(load_weights(model_class, self.name, self.device, self.dtype, config=self._config))
        return lambda ids: model(input_ids=ids.to(self.device)).pooler_output

    def _prepare(self, texts: Sequence[str]) -> torch.Tensor:
        return self.padded(texts)

    def padded(self, texts: Sequence[str]) -> torch.Tensor:
        ids = self._token_rows(texts).ids
        padded = np.full((len(texts), self._config.max_position_embeddings), self._tokenizer.pad_token_id)
        np.copyto(padded[:, : ids.shape[1]], ids, where=ids != PADDING)
        return torch.from_numpy(padded)


class ClipEncoder(TextEncoder):
    def __init__(self, name: str, device: torch.device, config: Any, files: Files) -> None:
        super().__init__(name, files.revision, device, cpu_batch=96)
        self._files, self._config, self._tokenizer = files, config.get_text_config(), files.tokenizer()
        self._token_rows = for_clip(self._tokenizer, self._config.max_position_embeddings)
        is_projected = config.architectures != ["CLIPTextModel"]
        self._class: Any = transformers.CLIPTextModelWithProjection if is_projected else transformers.CLIPTextModel
        if is_projected:
            # A whole model's projection size may differ from the unused one in its text section.
            self.dimension = self._config.projection_dim = config.projection_dim
            self.design = "clip"
        else:
            self.dimension, self.design = self._config.hidden_size, "unprojected clip"
            self.vector = "the last layer's state at the end token, with no projection"
            self.remark = f"{name} is compared by {self.vector}."

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return self._token_rows(texts).cut_at_end().each()

    def _load(self) -> Tower:
        return Tower(clip_parts(self._files.weights(self._class, self.device, self.dtype, config=self._config)))

    def batch_order(self, texts: Sequence[str]) -> Rows:
        return shared_prefix_order(texts)

    def _prepare(self, texts: Sequence[str]) -> Tree:
        return prefix_tree(self._token_rows(texts).cut_at_end().ids)


class TwoTowerEncoder(TextEncoder):
    """MetaCLIP 2, Chinese-CLIP and their like. Each pools in its own way, so the library runs it whole."""

    vector = "the projected vector that the model compares with images"

    def __init__(self, name: str, device: torch.device, config: Any) -> None:
        super().__init__(name, revision_of(name), device, cpu_batch=32)
        self.design, self._tokenizer = config.model_type, load_tokenizer(name)
        self._context = min(self._tokenizer.model_max_length, config.get_text_config().max_position_embeddings)
        (alone,), (padded, _) = self.predict_batch(["a"]), self.predict_batch(["a", "a dog on a bed"])
        if alone @ padded < _SAME_VECTOR:
            raise ModelError(
                f"{name} gives a text another vector when it is padded, and how it was padded in training is unknown.\n"
                "Use its open_clip version, if it has one."
            )
        self.dimension = len(alone)

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        rows = cut_to(self._tokenizer, texts, self._context)
        return TokenRows.of(rows).cut_at_end().each() if self.design == "metaclip_2" else rows

    def _load(self) -> Any:
        model = load_weights(transformers.AutoModel, self.name, self.device, self.dtype)
        model.vision_model = None
        speed_up(model)
        return lambda inputs: model.get_text_features(**inputs.to(self.device)).pooler_output

    def _prepare(self, texts: Sequence[str]) -> Any:
        rows = [list(tokens.ids) for tokens in self.tokenize(texts)]
        return self._tokenizer.pad({"input_ids": rows}, padding_side="right", return_tensors="pt")


def clip_parts(model: Any) -> Parts:
    if hasattr(model, "text_projection"):
        text = model.text_model
        head = torch.nn.Sequential(text.final_layer_norm, model.text_projection)
    else:
        text, head = model, torch.nn.Sequential(model.final_layer_norm)
    layers = [_layer(block) for block in text.encoder.layers]
    return Parts(text.embeddings.token_embedding, text.embeddings.position_embedding.weight, layers, head)


def _layer(block: Any) -> Layer:
    attention = block.self_attn
    parts = (attention.q_proj, attention.k_proj, attention.v_proj)
    weight, bias = torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
    # The library's three matrices become views of the joined one, so that training it trains them.
    for part, own_weight, own_bias in zip(parts, weight.chunk(3), bias.chunk(3), strict=True):
        part.weight.data, part.bias.data = own_weight, own_bias
    return Layer(
        block.layer_norm1,
        weight,
        bias,
        attention.num_heads,
        attention.out_proj,
        block.layer_norm2,
        block.mlp,
    )
