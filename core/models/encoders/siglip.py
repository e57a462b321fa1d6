"""SigLIP and SigLIP 2, in the transformers format."""

import re
import string
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from multimon_core.compute.kernels import speed_up
from multimon_core.compute.process_pool import usable_cores
from multimon_core.config.model_names import ModelName
from multimon_core.models.encoders.families import EncoderFamily
from multimon_core.models.encoders.tokenizing import (
    PADDING,
    Tokenize,
    TokenRows,
    Tokens,
    cut_to,
    flattened,
    framed,
    one_at_a_time,
)
from multimon_core.models.encoders.trainable import RepairableEncoder, TrainableTower
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder, copy_to_train
from multimon_core.models.loading import load_config, load_tokenizer, load_weights, revision_of

_PUNCTUATION = string.punctuation.encode()
_PIECE_SPACE = "▁"
_SPACES = re.compile(r"\s+")
_TEXTS_A_THREAD = 128


class SiglipEncoder(RepairableEncoder):
    """SigLIP reads its vector at the last position, so it must see all its padding, unmasked, as in training."""

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name.model, revision_of(name.model), device, cpu_batch=12)
        self._config, self._tokenizer = load_config(self.name).get_text_config(), load_tokenizer(self.name)
        self.dimension, self.design = self._config.projection_size, "siglip"
        self._token_rows = batch_tokenizer(self._tokenizer, self._config.max_position_embeddings)

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return self._token_rows(texts).each()

    def _load(self) -> Any:
        is_siglip2 = self._config.model_type.startswith("siglip2")
        model_class = transformers.Siglip2TextModel if is_siglip2 else transformers.SiglipTextModel
        model = speed_up(load_weights(model_class, self.name, self.device, self.dtype, config=self._config))
        return lambda ids: model(input_ids=ids.to(self.device)).pooler_output

    def _prepare(self, texts: Sequence[str]) -> torch.Tensor:
        return self.padded(texts)

    def padded(self, texts: Sequence[str]) -> torch.Tensor:
        ids = self._token_rows(texts).ids
        padded = np.full((len(texts), self._config.max_position_embeddings), self._tokenizer.pad_token_id)
        np.copyto(padded[:, : ids.shape[1]], ids, where=ids != PADDING)
        return torch.from_numpy(padded)

    def trainable(self) -> TrainableTower:
        return _TrainableSiglip(self, *copy_to_train(self))


class SiglipImageEncoder(TransformersImageEncoder):
    def _width(self, config: Any) -> int:
        return config.vision_config.hidden_size if config.model_type == "siglip" else super()._width(config)


class _TrainableSiglip(TrainableTower):
    def __init__(self, encoder: SiglipEncoder, model: Any, save: Callable[[Path], None]) -> None:
        self._encoder, self._text = encoder, model.text_model
        super().__init__(encoder, model, save, self._text.encoder.layers)

    def _tokens(self) -> int:
        return self._text.config.max_position_embeddings

    def _head_parameters(self) -> list[nn.Parameter]:
        return [*self._text.final_layer_norm.parameters(), *self._text.head.parameters()]

    def _lower(self, texts: list[str]) -> Sequence[torch.Tensor]:
        states = self._text.embeddings(input_ids=self._encoder.padded(texts).to(self.device))
        for layer in self._frozen:
            states = layer(states, None)
        return list(states)

    def _upper(self, texts: list[str], states: list[torch.Tensor]) -> torch.Tensor:
        batch = torch.stack(states)
        for layer in self._trained:
            batch = layer(batch, None)
        return self._text.head(self._text.final_layer_norm(batch[:, -1]))


def batch_tokenizer(tokenizer: Any, limit: int) -> Tokenize:
    """Both generations were trained on lower case, but SigLIP 2's tokenizer does not lower it."""
    if type(tokenizer) is transformers.SiglipTokenizer and tokenizer.truncation_side == "right":
        added = tokenizer.get_added_vocab()
        if all(tokenizer.sp_model.piece_to_id(token) == number for token, number in added.items()):
            return _SiglipPieces(tokenizer, limit)
    return one_at_a_time(lambda texts: TokenRows.of(cut_to(tokenizer, [text.lower() for text in texts], limit)))


class _SiglipPieces:
    """The steps of transformers' SiglipTokenizer, which encodes each text three times and each token's name again.

    Whole texts are encoded, since rounding can settle a tie between two splits of a word by what precedes it.
    """

    def __init__(self, tokenizer: Any, limit: int) -> None:
        self._tokenizer, self._limit, self._unknown = tokenizer, limit, str(tokenizer.unk_token)
        self._by_library = one_at_a_time(partial(tokenizer, truncation=True, max_length=limit + 1))
        self._added = re.compile("|".join(map(re.escape, tokenizer.get_added_vocab())))

    def __call__(self, texts: Sequence[str]) -> TokenRows:
        lowered = [text.lower() for text in texts]
        threads = min(usable_cores(), 1 + len(texts) // _TEXTS_A_THREAD)
        rows = self._tokenizer.sp_model.encode(self._canonical(lowered), num_threads=threads)
        skipped = self._tokenizer.unk_token_length
        bodies = [row[skipped:] if len(row) >= skipped else row for row in rows]
        for position, text in enumerate(lowered):
            if self._added.search(text):
                bodies[position] = self._by_library(text)["input_ids"][:-1]
        return framed(*flattened(bodies), [], self._tokenizer.eos_token_id, self._limit)

    def _canonical(self, texts: list[str]) -> list[str]:
        # Bytes are deleted much faster than characters, and in UTF-8 no other character holds an ASCII byte.
        bare = [text.replace(_PIECE_SPACE, " ").encode().translate(None, _PUNCTUATION).decode() for text in texts]
        # Splitting is slow, and most texts have no spaces to mend. Only the plain space is printable.
        tidy = [text if text.isprintable() and "  " not in text else _SPACES.sub(" ", text) for text in bare]
        opening = self._unknown + _PIECE_SPACE
        return [opening + text.rstrip() for text in tidy]


FAMILY = EncoderFamily(lambda saved: saved.model_type.startswith("siglip"), SiglipEncoder, SiglipImageEncoder)
