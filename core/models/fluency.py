"""How natural a text reads, by a small causal language model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import transformers

from multimon_core.compute.devices import fastest_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.config.precision import Precision
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import load_tokenizer, load_weights, revision_of
from multimon_core.models.local_weights import LocalWeights, finite
from multimon_core.progress import SILENT, Progress

_MAX_TOKENS = 128


class FluencyModel(LocalWeights):
    role = "fluency model"

    def __init__(self, name: ModelName, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        super().__init__(name.model, device, fastest_dtype(device), precision)
        self.revision = precision.mark(revision_of(name.model))
        self._batcher = Batcher(device, on_cpu=32, on_gpu=128)
        self._tokenizer = load_tokenizer(self.name)
        self.load()

    def _load(self) -> Any:
        return speed_up(load_weights(transformers.AutoModelForCausalLM, self.name, self.device, self.dtype))

    def surprise(self, texts: Sequence[str], progress: Progress = SILENT) -> list[float]:
        """Each text's negative log-likelihood in nats, read as a whole sentence on a line of its own."""

        def score(batch: Sequence[str]) -> list[float]:
            with self.in_use():
                return self._without_overflow(self._forward, batch)

        surprises: list[float] = []
        for batch in self._noting_overflow(self._batcher.batches(score, texts), progress):
            surprises += batch
            progress.tick()
        return surprises

    def _forward(self, texts: Sequence[str]) -> list[float]:
        lines = [f"\n{text[:1].upper()}{text[1:].rstrip('. ')}." for text in texts]
        rows = self._tokenizer(lines, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=-1)
        ids = ids.to(self.device)
        logits = self._model(input_ids=ids[:, :-1].clamp(min=0), use_cache=False).logits
        # A text at a time, since a second copy of a batch's logits can take most of a gigabyte.
        loss = partial(torch.nn.functional.cross_entropy, ignore_index=-1, reduction="sum")
        losses = [loss(scores.float(), targets) for scores, targets in zip(logits, ids[:, 1:], strict=True)]
        return finite(torch.stack(losses), self.name).tolist()
