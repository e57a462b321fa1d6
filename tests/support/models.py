"""Fresh models by name, outside any cache."""

from multimon_core.config.model_names import parse_model_name
from multimon_core.models.providers import ModelKind, open_model

RESNET = "timm/resnet18.a1_in1k"


def open_encoder(name, device):
    return open_model(parse_model_name(name), ModelKind.TEXT_ENCODER, device)


def open_image_encoder(name, device):
    return open_model(parse_model_name(name), ModelKind.IMAGE_ENCODER, device)


def open_verifier(name, device):
    return open_model(parse_model_name(name), ModelKind.VERIFIER, device)
