"""Which provider opens which kind of model. Its libraries take seconds to import, so each waits until it is needed."""

import pkgutil
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from multimon_core.config.model_names import ModelName, Provider
from multimon_core.config.precision import Precision
from multimon_core.errors import ModelError

if TYPE_CHECKING:
    import torch


class ModelKind(StrEnum):
    """What a model is opened as. Messages call it by the value."""

    TEXT_ENCODER = "encoder"
    IMAGE_ENCODER = "image encoder"
    VERIFIER = "verifier"
    FLUENCY = "fluency model"
    LANGUAGE_MODEL = "language model"
    VLM = "vision-language model"
    CLASSIFIER = "classifier"
    DETECTOR = "detector under test"
    PRESENCE_DETECTOR = "detector"
    FUNCTION = "function"
    GENERATOR = "generator"


_ENCODERS = {
    ModelKind.TEXT_ENCODER: "encoders.families:open_text_encoder",
    ModelKind.IMAGE_ENCODER: "encoders.families:open_image_encoder",
}
# Each entry is called with the model's name and where it runs: a device or, for OpenAI's protocol, a server.
PROVIDERS = {
    Provider.HUGGING_FACE: {
        **_ENCODERS,
        ModelKind.VERIFIER: "verifier:Verifier",
        ModelKind.FLUENCY: "fluency:FluencyModel",
        ModelKind.VLM: "vision.vlm:LocalVLM",
        ModelKind.CLASSIFIER: "vision.classifiers:Classifier",
        ModelKind.DETECTOR: "vision.detector:Detector",
        ModelKind.PRESENCE_DETECTOR: "vision.detector:PresenceDetector",
        ModelKind.GENERATOR: "generators:DiffusersGenerator",
    },
    Provider.LOCAL: {ModelKind.LANGUAGE_MODEL: "language.local:LocalModel", ModelKind.VLM: "vision.vlm:LocalVLM"},
    Provider.OPENAI: {
        ModelKind.LANGUAGE_MODEL: "language.remote:RemoteModel",
        ModelKind.VLM: "language.remote:RemoteModel",
        ModelKind.GENERATOR: "generators:RemoteGenerator",
    },
    Provider.OPEN_CLIP: _ENCODERS,
    Provider.PYTHON: {ModelKind.FUNCTION: "vision.own_function:OwnFunction"},
}
# The others are told their precision afterwards, before their first batch.
_OPENED_WITH_PRECISION = (ModelKind.FLUENCY, ModelKind.LANGUAGE_MODEL, ModelKind.VLM, ModelKind.GENERATOR)


def find_opener(name: ModelName, kind: ModelKind) -> Any:
    entry = PROVIDERS.get(name.provider, {}).get(kind)
    if entry is None:
        raise ModelError(f"Cannot load the {kind} {name}: no {kind} is named that way.\nCheck the name.")
    return pkgutil.resolve_name(f"multimon_core.models.{entry}")


def open_model(name: ModelName, kind: ModelKind, device: "torch.device", precision: Precision = Precision.AUTO) -> Any:
    """A fresh model on a device of this machine."""
    from multimon_core.models.batching import BatchedModel
    from multimon_core.models.loading import loading

    with loading(kind, str(name)):
        opener = find_opener(name, kind)
        model = opener(name, device, precision) if kind in _OPENED_WITH_PRECISION else opener(name, device)
    if isinstance(model, BatchedModel):
        model.set_precision(precision)
        model.recipe = (_replica, name, kind, precision)
    return model


def _replica(name: ModelName, kind: ModelKind, precision: Precision, device: "torch.device") -> Any:
    return open_model(name, kind, device, precision)
