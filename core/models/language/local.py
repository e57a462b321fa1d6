"""A chat model run in this process by transformers."""

import copy
import itertools
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
import transformers

from multimon_core.compute.devices import is_large_gpu, writing_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.config.model_names import ModelName
from multimon_core.errors import ModelError
from multimon_core.models.batching import Batcher
from multimon_core.models.loading import load_tokenizer, load_weights, revision_of
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request

CPU_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
GPU_DEFAULT = "Qwen/Qwen2.5-7B-Instruct"
_STRONG_PARAMETERS = 3e9


def default_model(device: torch.device) -> str:
    return GPU_DEFAULT if is_large_gpu(device) else CPU_DEFAULT


class LocalModel:
    def __init__(self, name: ModelName, device: torch.device) -> None:
        self.name, self.revision, self._device = name.text, revision_of(name.model), device
        self._batcher = Batcher(device, on_cpu=16, on_gpu=32)
        self._tokenizer = load_tokenizer(name.model)
        if not self._tokenizer.chat_template:
            raise ModelError(f"{name.model} has no chat template. Choose an instruction-tuned model as --llm.")
        self._model = load_weights(transformers.AutoModelForCausalLM, name.model, device, writing_dtype(device))
        # Counted first, since the faster layers hide their weights.
        self.strong = self._model.num_parameters() >= _STRONG_PARAMETERS
        speed_up(self._model)
        ends = self._model.generation_config.eos_token_id
        self._end_tokens = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._prefixes: dict[tuple[int, ...], Any] = {}

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        # Checking for a cancel between layers keeps cancelling quick, even while a long prompt is read.
        hooks = [
            module.register_forward_pre_hook(lambda *_: progress.tick())
            for module in self._model.modules()
            if type(module).__name__.endswith("DecoderLayer")
        ]
        try:
            yield from enumerate(self._batcher.run(partial(self._write, progress), requests))
        finally:
            for hook in hooks:
                hook.remove()

    def _write(self, progress: Progress, requests: Sequence[Request]) -> list[Reply]:
        chats = [request.messages for request in requests]
        prompts = self._tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=True)["input_ids"]
        shared = min(len(os.path.commonprefix(prompts)), min(map(len, prompts)) - 1)
        cache = self._read_prefix(tuple(prompts[0][:shared]))
        cache.batch_repeat_interleave(len(prompts))
        # Padding goes between the shared prefix and each prompt's own part, so that all end together.
        gaps = [max(map(len, prompts)) - len(prompt) for prompt in prompts]
        tensor = partial(torch.tensor, device=self._device)
        ids = tensor([[0] * gap + prompt[shared:] for prompt, gap in zip(prompts, gaps, strict=True)])
        mask = tensor([[1] * shared + [0] * gap + [1] * (ids.shape[1] - gap) for gap in gaps])

        # Each request has its own random stream, so its reply does not depend on the rest of the batch.
        streams = [torch.Generator().manual_seed(request.seed) for request in requests]
        written: list[list[int]] = [[] for _ in requests]
        active = list(range(len(requests)))
        while active:
            progress.tick()
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            output = self._model(ids, attention_mask=mask, position_ids=positions, cache=cache, logits_to_keep=1)
            for row, logits in zip(active, output.logits[:, -1].float().cpu(), strict=True):
                written[row].append(_sample(logits, requests[row].temperature, streams[row]))
            going = [
                written[row][-1] not in self._end_tokens and len(written[row]) < requests[row].max_tokens
                for row in active
            ]
            if not all(going):
                kept = tensor(going).nonzero()[:, 0]
                cache.batch_select_indices(kept)
                mask, active = mask[kept], list(itertools.compress(active, going))
            ids = tensor([written[row][-1:] for row in active])
            mask = torch.cat([mask, mask.new_ones(len(active), 1)], dim=1)
        return list(map(self._reply, prompts, written))

    def _reply(self, prompt: list[int], tokens: list[int]) -> Reply:
        text = self._tokenizer.decode(tokens, skip_special_tokens=True)
        return Reply(text, len(prompt), len(tokens), cut_off=tokens[-1] not in self._end_tokens)

    def _read_prefix(self, prefix: tuple[int, ...]) -> Any:
        """A fresh copy of the model's state after `prefix`. The last few are kept: instructions repeat."""
        if prefix not in self._prefixes:
            cache = transformers.DynamicCache(config=self._model.config)
            if prefix:
                self._model(torch.tensor([prefix], device=self._device), cache=cache, logits_to_keep=1)
            self._prefixes = dict(list(self._prefixes.items())[-2:]) | {prefix: cache}
        return copy.deepcopy(self._prefixes[prefix])


def _sample(logits: torch.Tensor, temperature: float, stream: torch.Generator) -> int:
    if temperature == 0:
        return int(logits.argmax())
    likeliest, tokens = logits.topk(min(40, len(logits)))
    return int(tokens[torch.multinomial((likeliest / temperature).softmax(0), 1, generator=stream)])
