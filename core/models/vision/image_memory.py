"""Sparing a vision-language model a second look at an image, which costs far more than a short question about it."""

import hashlib
from collections import OrderedDict
from functools import wraps
from typing import Any

import torch

_MOST_BYTES = 1 << 28
# These pass their language model nothing of an image but its projected features.
_FAMILIES = ("idefics3", "smolvlm")


def remember_images(model: Any) -> None:
    if model.config.model_type not in _FAMILIES:
        return
    compute = model.model.get_image_features
    held: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()

    @wraps(compute)
    def features(*arguments: Any, **options: Any) -> Any:
        key = hashlib.blake2b()
        for value in (*arguments, *options.values()):
            if isinstance(value, torch.Tensor):
                key.update(value.cpu().contiguous().view(torch.uint8).numpy().data)
            key.update(repr(getattr(value, "shape", value)).encode())
        if key.digest() not in held:
            result = compute(*arguments, **options)
            small = type(result)(pooler_output=result.pooler_output)
            held[key.digest()] = small, sum(part.nbytes for part in result.pooler_output)
            while len(held) > 1 and sum(size for _, size in held.values()) > _MOST_BYTES:
                held.popitem(last=False)
        held.move_to_end(key.digest())
        return held[key.digest()][0]

    model.model.get_image_features = features
