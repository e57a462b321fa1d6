"""From a name to a model under test. Its kind is read from its configuration."""

import torch
import transformers

from multimon_core.compute.devices import is_large_gpu
from multimon_core.errors import InputError
from multimon_core.models.loading import load_config, loading, revision_of
from multimon_core.models.vision.base import ModelUnderTest
from multimon_core.models.vision.classifiers import Classifier, ZeroShotClassifier
from multimon_core.models.vision.detector import Detector
from multimon_core.models.vision.own_function import OwnFunction
from multimon_core.models.vision.vlm import Captioner, LocalVLM, RemoteVLM, VisionLanguageModel
from multimon_core.settings import Settings

_ON_A_LARGE_GPU, _ELSEWHERE = "Qwen/Qwen2.5-VL-7B-Instruct", "HuggingFaceTB/SmolVLM-256M-Instruct"


def open_model_under_test(name: str, settings: Settings, device: torch.device) -> ModelUnderTest:
    if not name:
        raise InputError("No model under test is set. Name one, such as --model timm/resnet18.a1_in1k.")
    if name.startswith("python:"):
        return OwnFunction(name)
    if name.startswith("openai:"):
        vlm = RemoteVLM(name.removeprefix("openai:"), settings.model_url, settings.llm_timeout, "model")
        return Captioner(vlm, settings.question)
    classes = list(filter(None, map(str.strip, settings.classes.split(","))))
    if name.startswith("open_clip:"):
        return ZeroShotClassifier(name, classes, device)
    with loading("model", name):
        revision, config = revision_of(name), load_config(name)
        heads = " ".join(config.architectures or ())
        model: type[Classifier | Detector] | None = None
        if config.model_type == "timm_wrapper" or "ForImageClassification" in heads:
            model = Classifier
        elif "ForObjectDetection" in heads:
            model = Detector
        if model:
            subject = model(name, device)
            subject.revision, subject.recipe = revision, (open_model_under_test, name, settings)
            return subject
    if config.model_type.startswith(("clip", "siglip")):
        return ZeroShotClassifier(name, classes, device)
    if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return Captioner(LocalVLM(name, device), settings.question)
    raise InputError(
        f"{name} is no classifier, detector or captioner. Choose one, or wrap it: python:FILE.py:FUNCTION."
    )


def default_vlm(device: torch.device) -> str:
    return _ON_A_LARGE_GPU if is_large_gpu(device) else _ELSEWHERE


def open_local_vlm(name: str, flag: str, device: torch.device) -> VisionLanguageModel:
    if not name or name == "none" or name.startswith(("python:", "open_clip:")):
        raise InputError(f"This needs a vision-language model. Name one, such as {flag} {_ELSEWHERE}.")
    name = name.removeprefix("local:")
    with loading("vision-language model", name):
        revision_of(name)
        if type(load_config(name)) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise InputError(f"{name} does not answer in words. Choose a vision-language model, such as {_ELSEWHERE}.")
    return LocalVLM(name, device)
