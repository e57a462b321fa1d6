"""Whether two texts contradict each other, by a natural-language-inference cross-encoder."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import torch
import transformers

from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.batching import BatchedModel
from multimon_core.models.loading import load_config, load_tokenizer, load_weights, revision_of
from multimon_core.models.local_weights import finite
from multimon_core.progress import SILENT, Progress
from multimon_core.text.words import is_unspaced

_MAX_TOKENS = 512
_LONG_TEXT_WORDS = 100
_CONTEXT_WORDS = 20


class Verifier(BatchedModel[tuple[str, str], float]):
    role = "verifier"

    def __init__(self, name: ModelName, device: torch.device) -> None:
        super().__init__(name.model, revision_of(name.model), device, cpu_batch=32, gpu_batch=512)
        # Models order their labels differently.
        labels = load_config(self.name).id2label
        columns = [int(column) for column, label in labels.items() if label.lower().startswith("contradict")]
        if not columns:
            raise ModelError(f"{name} has no label for contradiction. Choose an NLI cross-encoder as --verifier.")
        self._column = columns[0]

    def contradiction(self, pairs: Sequence[tuple[str, str]], progress: Progress = SILENT) -> list[float]:
        """For each pair, the probability that its second text contradicts its first."""
        order = sorted(range(len(pairs)), key=lambda position: sum(map(len, pairs[position])))
        batches = self.predict([_from_first_difference(*pairs[position]) for position in order], progress)
        scores = dict(zip(order, chain.from_iterable(batches), strict=True))
        return [scores[position] for position in range(len(pairs))]

    def _load(self) -> Any:
        self._tokenizer = load_tokenizer(self.name)
        model = load_weights(transformers.AutoModelForSequenceClassification, self.name, self.device, self.dtype)
        _skip_far_positions(model)
        return speed_up(model)

    def _prepare(self, pairs: Sequence[tuple[str, str]]) -> Any:
        firsts, seconds = map(list, zip(*pairs, strict=True))
        with self._tokenizing:
            return self._tokenizer(
                firsts, seconds, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )

    def _forward(self, inputs: Any) -> list[float]:
        logits = finite(self._model(**inputs.to(self.device)).logits, self.name)
        return logits.float().softmax(-1)[:, self._column].tolist()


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
    if is_unspaced(first):
        shared = len(os.path.commonprefix([first, second]))
        start = shared - 2 * _CONTEXT_WORDS if shared >= 2 * _LONG_TEXT_WORDS else 0
        return first[start:], second[start:]
    first_words, second_words = first.split(), second.split()
    shared = len(os.path.commonprefix([first_words, second_words]))
    if shared < _LONG_TEXT_WORDS:
        return first, second
    return " ".join(first_words[shared - _CONTEXT_WORDS :]), " ".join(second_words[shared - _CONTEXT_WORDS :])
