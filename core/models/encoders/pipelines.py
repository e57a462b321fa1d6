"""The text encoders of a diffusers pipeline. They are transformers models, so diffusers itself is not needed.

A denoiser reads a state for every token. To compare two texts, each encoder here gives one vector, and says which.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import PIPELINE_INDEX, ModelName
from multimon_core.errors import ModelError
from multimon_core.models.encoders.base import TextEncoder, Tokens, cut_to
from multimon_core.models.encoders.hugging_face import ClipEncoder
from multimon_core.models.layouts import chosen_part, pipeline_parts
from multimon_core.models.loading import Files

# These pipelines pad T5's input to so many tokens and mask none of them, which changes every state.
_PADDED_TO = {"Flux": 512, "StableDiffusion3": 256}
_LONGEST = 512


def open_pipeline_encoder(name: ModelName, device: torch.device) -> TextEncoder:
    pipeline, parts = pipeline_parts(name.model)
    part = chosen_part(name, parts)
    files = Files(name.model, part, part.replace("text_encoder", "tokenizer"), PIPELINE_INDEX)
    for folder in (files.weights_folder, files.tokenizer_folder):
        if Path(name.model).is_dir() and not Path(name.model, folder).is_dir():
            raise ModelError(f"{name.model} has no folder {folder}.\nCopy it there from the original pipeline.")
    config = files.config()
    others = " or ".join(f"/{other}" for other in parts if other != part)
    choice = f" For another of its encoders, end the pipeline's name with {others}." if others else ""
    encoder: TextEncoder
    if config.model_type == "clip_text_model":
        encoder = ClipEncoder(name.text, device, config, files)
        encoder.vector = encoder.vector or "the projection of the last layer's state at the end token"
    elif config.model_type in ("t5", "mt5", "umt5"):
        padded_to = next((length for start, length in _PADDED_TO.items() if pipeline.startswith(start)), None)
        encoder = T5Encoder(name.text, device, config, files, padded_to)
    else:
        raise ModelError(
            f"The {part} of {name.model} is a {config.model_type} model, and only a pipeline's CLIP and T5 encoders "
            f"can be tested.\nTo test this pipeline, draw pairs with it: multimon pictures draw.{choice}"
        )
    encoder.vector = f"{part}: {encoder.vector}"
    encoder.remark = (
        f"Texts are compared by one vector of {name.model}, from {encoder.vector}. The denoiser also reads each "
        f"token's state, so it may tell apart what this vector does not.{choice}"
    )
    return encoder


class T5Encoder(TextEncoder):
    def __init__(self, name: str, device: torch.device, config: Any, files: Files, padded_to: int | None) -> None:
        super().__init__(name, files.revision, device, cpu_batch=4 if padded_to else 32)
        self._files, self._tokenizer, self._padded_to = files, files.tokenizer(), padded_to
        self._context = padded_to or min(self._tokenizer.model_max_length, _LONGEST)
        self.dimension, self.design = config.d_model, config.model_type
        self.vector = "the mean of the last layer's states over the text's own tokens"
        if padded_to:
            self.design += f" padded to {padded_to}"
            self.vector += f", read with padding to {padded_to} as in the pipeline"

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return cut_to(self._tokenizer, texts, self._context)

    def _load(self) -> Any:
        model = speed_up(self._files.weights(transformers.AutoModelForTextEncoding, self.device, self.dtype))

        def forward(inputs: Any) -> torch.Tensor:
            ids, own = inputs["input_ids"].to(self.device), inputs["attention_mask"].to(self.device)
            states = model(input_ids=ids, attention_mask=None if self._padded_to else own).last_hidden_state
            return states.float().masked_fill(own[..., None] == 0, 0).sum(1) / own.sum(1, keepdim=True)

        return forward

    def _prepare(self, texts: Sequence[str]) -> Any:
        rows = [list(tokens.ids) for tokens in self.tokenize(texts)]
        padding = "max_length" if self._padded_to else "longest"
        return self._tokenizer.pad(
            {"input_ids": rows}, padding, self._padded_to, padding_side="right", return_tensors="pt"
        )
