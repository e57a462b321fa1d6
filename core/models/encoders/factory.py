"""From a name to an encoder. Each library is imported only when it is needed: they take seconds."""

import torch

from multimon_core.models.encoders.base import TextEncoder
from multimon_core.models.encoders.hugging_face import ClipEncoder, SiglipEncoder
from multimon_core.models.loading import load_config, loading, revision_of


def open_encoder(name: str, device: torch.device) -> TextEncoder:
    with loading("encoder", name):
        encoder = _open(name, device)
    encoder.recipe = (open_encoder, name)
    return encoder


def _open(name: str, device: torch.device) -> TextEncoder:
    if name.startswith("open_clip:"):
        from multimon_core.models.encoders.open_clip_towers import OpenClipEncoder

        return OpenClipEncoder(name, device)
    revision = revision_of(name)
    config = load_config(name)
    encoder: TextEncoder
    if config.model_type.startswith("siglip"):
        encoder = SiglipEncoder(name, device, config)
    elif config.model_type in ("clip", "clip_text_model"):
        encoder = ClipEncoder(name, device, config)
    else:
        from multimon_core.models.encoders.sentence import SentenceEncoder

        encoder = SentenceEncoder(name, device)
    encoder.revision = revision
    return encoder
