"""Whether two texts contradict each other, by a natural-language-inference cross-encoder."""

import os
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from multimon_core.devices import measuring_dtype
from multimon_core.errors import ModelError
from multimon_core.kernels import speed_up
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import load_config, load_tokenizer, load_weights, loading, revision_of
from multimon_core.progress import SILENT, Progress

_MAX_TOKENS = 512
_LONG_TEXT_WORDS = 100
_CONTEXT_WORDS = 20


class Verifier:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self._device = name, device
        self._batcher = Batcher(device, on_cpu=32, on_gpu=512)
        with loading("verifier", name):
            self.revision = revision_of(name)
            labels = load_config(name).id2label
            # Models order their labels differently.
            columns = [int(column) for column, label in labels.items() if label.lower().startswith("contradict")]
            if not columns:
                raise ModelError(f"{name} has no label for contradiction. Choose an NLI cross-encoder as --verifier.")
            self._column = columns[0]
            self._tokenizer = load_tokenizer(name)
            model_class = transformers.AutoModelForSequenceClassification
            self._model: Any = load_weights(model_class, name, device, measuring_dtype(device))
        speed_up(self._model)

    def contradiction(self, pairs: Sequence[tuple[str, str]], progress: Progress = SILENT) -> list[float]:
        """For each pair, the probability that its second text contradicts its first."""
        order = sorted(range(len(pairs)), key=lambda position: sum(map(len, pairs[position])))
        scores = [0.0] * len(pairs)
        for place, batch in self._batcher.run(self._forward, [_from_first_difference(*pairs[i]) for i in order]):
            for position, score in zip(order[place], batch, strict=True):
                scores[position] = score
            progress.tick()
        return scores

    def _forward(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        firsts, seconds = map(list, zip(*pairs, strict=True))
        inputs = self._tokenizer(
            firsts, seconds, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        return self._model(**inputs.to(self._device)).logits.float().softmax(-1)[:, self._column].tolist()


def _from_first_difference(first: str, second: str) -> tuple[str, str]:
    """Long texts lose most of their shared opening, or truncation could cut off all that differs."""
    first_words, second_words = first.split(), second.split()
    shared = len(os.path.commonprefix([first_words, second_words]))
    if shared < _LONG_TEXT_WORDS:
        return first, second
    return " ".join(first_words[shared - _CONTEXT_WORDS :]), " ".join(second_words[shared - _CONTEXT_WORDS :])
