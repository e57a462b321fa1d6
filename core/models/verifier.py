"""Whether two texts contradict each other, by a natural-language-inference cross-encoder."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import transformers

from multimon_core.compute.device_pool import DevicePool, Recipe
from multimon_core.compute.devices import measuring_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.errors import ModelError
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import load_config, load_tokenizer, load_weights, loading, revision_of
from multimon_core.progress import SILENT, Progress

_MAX_TOKENS = 512
_LONG_TEXT_WORDS = 100
_CONTEXT_WORDS = 20


class Verifier:
    """Opening one checks its name. Its weights wait until a pair is put to it."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.recipe: Recipe = (Verifier, name)
        self.device_pool = DevicePool([device])
        self._batcher = Batcher(device, on_cpu=32, on_gpu=512)
        self._model: Any = None
        self._tokenizing, self._computing = threading.Lock(), threading.Lock()
        with loading("verifier", name):
            self.revision = revision_of(name)
            labels = load_config(name).id2label
        # Models order their labels differently.
        columns = [int(column) for column, label in labels.items() if label.lower().startswith("contradict")]
        if not columns:
            raise ModelError(f"{name} has no label for contradiction. Choose an NLI cross-encoder as --verifier.")
        self._column = columns[0]

    def load(self) -> None:
        if self._model is not None or not self.device_pool.local:
            return
        with loading("verifier", self.name):
            if self._model is None:
                self._tokenizer = load_tokenizer(self.name)
                model_class = transformers.AutoModelForSequenceClassification
                model = load_weights(model_class, self.name, self.device, measuring_dtype(self.device))
                speed_up(model)
                _skip_far_positions(model)
                self._model = model

    def contradiction(self, pairs: Sequence[tuple[str, str]], progress: Progress = SILENT) -> list[float]:
        """For each pair, the probability that its second text contradicts its first."""
        order = sorted(range(len(pairs)), key=lambda position: sum(map(len, pairs[position])))
        batches = self._batcher.split([_from_first_difference(*pairs[i]) for i in order], self.device_pool.kind)
        results = self.device_pool.map(Verifier.score_batch, self, ((batch,) for batch in batches), progress)
        scores = dict(zip(order, (score for batch in results for score in batch), strict=True))
        return [scores[position] for position in range(len(pairs))]

    def score_batch(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        self.load()
        return [score for _, scores in self._batcher.run(self._forward, pairs) for score in scores]

    def _forward(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        firsts, seconds = map(list, zip(*pairs, strict=True))
        with self._tokenizing:
            inputs = self._tokenizer(
                firsts, seconds, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
        with self._computing:
            return self._model(**inputs.to(self.device)).logits.float().softmax(-1)[:, self._column].tolist()


def _skip_far_positions(model: Any) -> None:
    """DeBERTa scores every token against 512 distances in each layer, though a short pair has only a few dozen."""

    def narrow(span: int, attention: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        attention.pos_ebd_size = near = min(span, arguments[0].shape[1])
        return arguments, options | {"rel_embeddings": options["rel_embeddings"][span - near : span + near]}

    for module in model.modules():
        if type(module).__name__ == "DisentangledSelfAttention" and hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(partial(narrow, module.pos_ebd_size), with_kwargs=True)


def _from_first_difference(first: str, second: str) -> tuple[str, str]:
    """Long texts lose most of their shared opening, or truncation could cut off all that differs."""
    first_words, second_words = first.split(), second.split()
    shared = len(os.path.commonprefix([first_words, second_words]))
    if shared < _LONG_TEXT_WORDS:
        return first, second
    return " ".join(first_words[shared - _CONTEXT_WORDS :]), " ".join(second_words[shared - _CONTEXT_WORDS :])
