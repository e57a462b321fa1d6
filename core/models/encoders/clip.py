"""CLIP in the transformers format, whole or as its text model alone."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.compute.vectors import Rows
from multimon_core.config.model_names import ModelName
from multimon_core.models.encoders.class_token import ClassTokenBlocks
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.tokenizing import Tokenize, TokenRows, Tokens, WordByWord, cut_to, one_at_a_time
from multimon_core.models.encoders.towers import Layer, Parts, Tower, Tree, prefix_tree, shared_prefix_order
from multimon_core.models.encoders.trainable import RepairableEncoder, TrainableCausalTower, TrainableTower
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder, copy_to_train
from multimon_core.models.loading import Files


class ClipEncoder(RepairableEncoder):
    def __init__(
        self, name: ModelName, device: torch.device, files: Files | None = None, skips_last_layer: bool = False
    ) -> None:
        """The last two are for one that is a part of a pipeline."""
        files = files or Files(name.model)
        config = files.config()
        super().__init__(name.text, files.revision, device, cpu_batch=96)
        self._files, self._config, self._tokenizer = files, config.get_text_config(), files.tokenizer()
        self._token_rows = batch_tokenizer(self._tokenizer, self._config.max_position_embeddings)
        is_projected = config.architectures != ["CLIPTextModel"]
        self._class: Any = transformers.CLIPTextModelWithProjection if is_projected else transformers.CLIPTextModel
        self._skips_last_layer = skips_last_layer
        if skips_last_layer:
            self.dimension, self.design = self._config.hidden_size, "clip without its last layer"
            self.vector = "the last layer but one's state at the end token"
        elif is_projected:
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
        parts = _causal_parts(self._files.weights(self._class, self.device, self.dtype, config=self._config))
        if self._skips_last_layer:
            parts = parts._replace(layers=parts.layers[:-1], head=torch.nn.Sequential())
        return Tower(parts)

    def batch_order(self, texts: Sequence[str]) -> Rows:
        return shared_prefix_order(texts)

    def _prepare(self, texts: Sequence[str]) -> Tree:
        return prefix_tree(self._token_rows(texts).cut_at_end().ids)

    def trainable(self) -> TrainableTower | None:
        if self.vector:
            # It has no image tower to be trained against.
            return None
        model, save = copy_to_train(self)
        return TrainableCausalTower(self, model, save, _causal_parts(model))


class ClipImageEncoder(TransformersImageEncoder):
    def _width(self, config: Any) -> int:
        return config.projection_dim

    def _shortened(self, model: Any) -> Any:
        model.vision_model.encoder = _ImageBlocks(list(map(_layer, model.vision_model.encoder.layers)))
        return model


class _ImageBlocks(torch.nn.Module):
    """In the place of the library's encoder."""

    def __init__(self, layers: list[Layer]) -> None:
        super().__init__()
        self._blocks = ClassTokenBlocks(layers)

    def forward(self, inputs_embeds: torch.Tensor, **_: Any) -> Any:
        return transformers.modeling_outputs.BaseModelOutput(last_hidden_state=self._blocks(inputs_embeds))


def batch_tokenizer(tokenizer: Any, limit: int) -> Tokenize:
    """A token that was added to the tokenizer may span words."""
    is_usual = type(tokenizer) is transformers.CLIPTokenizer and tokenizer.truncation_side == "right"
    if not is_usual or any(" " in token for token in tokenizer.get_added_vocab()):
        return one_at_a_time(lambda texts: TokenRows.of(cut_to(tokenizer, texts, limit)))
    start, end = tokenizer("")["input_ids"]
    return WordByWord(lambda text: tokenizer.encode(text, add_special_tokens=False), start, end, limit)


def _causal_parts(model: Any) -> Parts:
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


FAMILY = EncoderFamily(lambda saved: saved.model_type in ("clip", "clip_text_model"), ClipEncoder, ClipImageEncoder)
