"""The context length and image size that an open_clip checkpoint was trained with.

Training can force other sizes than the architecture's. open_clip then loads the checkpoint by interpolating its
position embeddings, without a word, which gives a model that nobody trained.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import open_clip
from safetensors import safe_open

from multimon_core.errors import ModelError

# The last is Apple's name in MobileCLIP.
_TEXT_KEYS = (
    "positional_embedding",
    "text.positional_embedding",
    "text_encoder.positional_embedding.pos_embed.pos_embed",
)
_IMAGE_KEYS = ("visual.positional_embedding", "visual.attnpool.positional_embedding")
_RESNET_STRIDE = 32
# Image sizes in use are multiples of this, or else of the patch.
_SIZE_STEP = 16


class Positions(NamedTuple):
    """How many position embeddings each tower has. None for a design that open_clip does not interpolate."""

    text: int | None
    image: int | None

    @classmethod
    def read(cls, file: Path) -> "Positions":
        """Without reading any weights."""
        shapes: dict[str, Sequence[int]] = {}
        if file.suffix == ".safetensors":
            with safe_open(file, "pt") as saved:
                shapes = {key.removeprefix("module."): saved.get_slice(key).get_shape() for key in saved.keys()}  # noqa: SIM118
        elif file.suffix != ".npz":
            saved = open_clip.factory.load_state_dict(str(file), device="meta")
            shapes = {key: saved[key].shape for key in (*_TEXT_KEYS, *_IMAGE_KEYS) if key in saved}
        return cls(
            *(next((shapes[key][-2] for key in own if key in shapes), None) for own in (_TEXT_KEYS, _IMAGE_KEYS))
        )

    def context_length(self, text_cfg: dict[str, Any]) -> int | None:
        """CoCa has one more position, for a token of its own."""
        return self.text and self.text - bool(text_cfg.get("embed_cls"))

    def fit(self, vision_cfg: dict[str, Any], image_size: Any) -> bool:
        """Whether images of this size have as many patches as the checkpoint has positions."""
        if self.image is None:
            return True
        patches = math.prod(side // patch for side, patch in zip(_pair(image_size), _patch(vision_cfg), strict=True))
        return patches + 1 == self.image

    def only_image_size(self, vision_cfg: dict[str, Any]) -> int | None:
        """None unless one size alone is likely. Ten patches of 32 pixels fit both 320 and 336, for instance."""
        patch = _patch(vision_cfg)[0]
        size = math.isqrt(self.image or 0) * patch
        is_clear = size % _SIZE_STEP == 0 and patch <= _SIZE_STEP
        return size if is_clear and self.fit(vision_cfg, size) else None


def refuse_resampled_arrays(file: Path, model: Any) -> None:
    """big_vision's files go into a timm tower, whose size is known only once it is built."""
    with np.load(file) as arrays:
        saved = [arrays[key].shape[-2] for key in arrays if key.endswith("img/pos_embedding")]
    if saved and saved[0] != (own := math.prod(model.visual.trunk.pos_embed.shape[:-1])):
        raise ModelError(
            f"{file.name} was trained on images of {saved[0]} patches, and this architecture takes {own}.\n"
            "Name the architecture with that image size."
        )


def _patch(vision_cfg: dict[str, Any]) -> tuple[int, int]:
    is_resnet = isinstance(vision_cfg.get("layers"), list | tuple)
    return _pair(_RESNET_STRIDE if is_resnet else vision_cfg.get("patch_size", open_clip.CLIPVisionCfg.patch_size))


def _pair(size: Any) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else (size[0], size[1])
