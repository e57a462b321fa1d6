"""Any other model in the transformers format. Its design does not say how to pool a text, so its files have to."""

import torch

from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.downloads import fetched_file, json_in
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.sentence import MODULES, Layout, SentenceEncoder
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder
from multimon_core.models.loading import load_config, pinned

_KEYS = ("pooling", "pooling_mode", "pooling_method", "pooling_strategy", "pooling_type")
# What configurations call a way to pool, and what sentence-transformers does.
_POOLINGS = {
    **dict.fromkeys(("cls", "cls_token", "first"), "cls"),
    **dict.fromkeys(("mean", "mean_tokens", "avg", "average"), "mean"),
    **dict.fromkeys(("last", "last_token", "lasttoken"), "lasttoken"),
    **dict.fromkeys(("max", "max_tokens"), "max"),
}


def _open_text_encoder(name: ModelName, device: torch.device) -> SentenceEncoder:
    config, revision = load_config(name.model), pinned(name.model).get("revision")
    if fetched_file(name.model, MODULES, revision):
        return SentenceEncoder(name, device)
    stated = config.to_dict() | json_in(fetched_file(name.model, "1_Pooling/config.json", revision))
    ways = [str(stated[key]).lower() for key in _KEYS if stated.get(key)]
    ways += [key.removeprefix("pooling_mode_") for key in stated if key.startswith("pooling_mode_") and stated[key]]
    if len(poolings := {_POOLINGS.get(way, "") for way in ways}) != 1 or "" in poolings:
        raise ModelError(
            f"{name} is a {config.model_type} model whose files do not say how its tokens become one vector.\n"
            'Use its sentence-transformers version, or add "pooling": "cls", "mean" or "last" to its config.json.'
        )
    return SentenceEncoder(name, device, Layout(name.model, pooling=poolings.pop()))


FAMILY = EncoderFamily(lambda saved: bool(saved.model_type), _open_text_encoder, TransformersImageEncoder)
