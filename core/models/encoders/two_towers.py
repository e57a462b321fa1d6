"""Any other model in the transformers format that embeds both texts and images, such as MetaCLIP 2 or Chinese-CLIP."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.families import EncoderFamily, SavedModel
from multimon_core.models.encoders.tokenizing import TokenRows, Tokens, cut_to
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder
from multimon_core.models.loading import has_two_towers, load_config, load_tokenizer, load_weights, revision_of

_SAME_VECTOR = 0.999


class TwoTowerEncoder(TextEncoder):
    """Each of these models pools in its own way, so the library runs it whole."""

    vector = "the projected vector that the model compares with images"

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name.model, revision_of(name.model), device, cpu_batch=32)
        config = load_config(self.name)
        self.design, self._tokenizer = config.model_type, load_tokenizer(self.name)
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


def _recognizes(saved: SavedModel) -> bool:
    model_type, known = saved.model_type, transformers.CONFIG_MAPPING
    return model_type in known and has_two_towers(known[model_type])


FAMILY = EncoderFamily(_recognizes, TwoTowerEncoder, TransformersImageEncoder)
