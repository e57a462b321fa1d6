"""What kind of model --model names."""

from typing import Any

import transformers

from multimon_core.config.model_names import ModelName, Provider
from multimon_core.errors import InputError
from multimon_core.models.encoders.families import family_of
from multimon_core.models.loading import has_two_towers, load_config, loading
from multimon_core.models.providers import ModelKind

_ONLY_KIND = {
    Provider.PYTHON: ModelKind.FUNCTION,
    Provider.OPENAI: ModelKind.VLM,
    Provider.OPEN_CLIP: ModelKind.IMAGE_ENCODER,
}


def kind_under_test(name: ModelName) -> ModelKind:
    """Where its provider has several kinds, the model's configuration tells."""
    if not name.text:
        raise InputError("No model under test is set. Name one, such as --model timm/resnet18.a1_in1k.")
    if name.provider in _ONLY_KIND:
        return _ONLY_KIND[name.provider]
    with loading("model", name.text):
        if family_of(name).is_zero_shot:
            return ModelKind.IMAGE_ENCODER
        config = load_config(name.text)
    heads = " ".join(config.architectures or ())
    if config.model_type == "timm_wrapper" or "ForImageClassification" in heads:
        return ModelKind.CLASSIFIER
    if "ForObjectDetection" in heads:
        return ModelKind.DETECTOR
    if config.model_type.startswith(("clip", "siglip")) or (has_two_towers(type(config)) and not _generates(config)):
        return ModelKind.IMAGE_ENCODER
    if _generates(config):
        return ModelKind.VLM
    raise InputError(
        f"{name} is no classifier, detector or captioner. Choose one, or wrap it: python:FILE.py:FUNCTION."
    )


def _generates(config: Any) -> bool:
    return type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
