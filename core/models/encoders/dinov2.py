"""DINOv2, which encodes only images."""

from typing import Any, NoReturn

import torch

from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder


class Dinov2Encoder(TransformersImageEncoder):
    def _width(self, config: Any) -> int:
        return config.hidden_size


def _refuse_texts(name: ModelName, device: torch.device) -> NoReturn:
    raise ModelError(f"Cannot load the encoder {name}: it encodes only images.\nChoose a model with a text tower.")


FAMILY = EncoderFamily(lambda saved: saved.model_type == "dinov2", _refuse_texts, Dinov2Encoder)
