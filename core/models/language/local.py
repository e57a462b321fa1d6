"""A chat model run in this process by transformers."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from multimon_core.compute.devices import fits_7b_model, writing_dtype
from multimon_core.compute.kernels import speed_up
from multimon_core.compute.memory import release_freed_memory
from multimon_core.compute.memory_budget import reserve_memory
from multimon_core.compute.quantizing import quantize
from multimon_core.config.model_names import ModelName
from multimon_core.config.precision import Precision
from multimon_core.errors import ModelError
from multimon_core.models.batching import Batcher
from multimon_core.models.language import generating
from multimon_core.models.language.decoding import Prefixes, Prompt, TreeBatch, cache_bytes_per_token
from multimon_core.models.language.generating import Sampler
from multimon_core.models.language.transcripts import Transcriber, revision_with
from multimon_core.models.loading import load_config, load_tokenizer, load_weights, loading, revision_of
from multimon_core.models.local_weights import LocalWeights
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request, without_system_role

CPU_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
GPU_DEFAULT = "Qwen/Qwen2.5-7B-Instruct"
_STRONG_PARAMETERS = 3e9
# On the CPU, a larger model's weights are held in 8 bits.
_QUANTIZED_PARAMETERS = 5e8
# On the CPU, a batch's key-value cache may take this much, or more beside a large model.
_CACHE_BYTES = 1e9
_CACHE_BYTES_PER_PARAMETER = 0.5


def default_model(device: torch.device) -> str:
    return GPU_DEFAULT if fits_7b_model(device) else CPU_DEFAULT


def is_strong(name: ModelName) -> bool:
    """From the model's configuration alone."""
    with loading("language model", name.text), torch.device("meta"):
        empty = transformers.AutoModelForCausalLM.from_config(load_config(name.model))
    return empty.num_parameters() >= _STRONG_PARAMETERS


class LocalModel(LocalWeights):
    role = "language model"

    def __init__(self, name: ModelName, device: torch.device, precision: Precision = Precision.AUTO) -> None:
        super().__init__(name.text, device, writing_dtype(device), precision)
        self._source, self._weights, self.thinking = name.model, precision.mark(revision_of(name.model)), False
        self._batcher = Batcher(device, on_cpu=16, on_gpu=32)
        self._tokenizer = load_tokenizer(name.model)
        if not self._tokenizer.chat_template:
            raise ModelError(f"{name.model} has no chat template. Choose an instruction-tuned model as --llm.")
        self._transcriber = Transcriber(self._tokenizer)
        # Whether the prompts of a batch share one sequence, which is over twice as fast on a CPU.
        self._shares_tokens = False
        self._cache_tokens = math.inf
        self._parameters = 0
        self.load()
        self.strong = self._parameters >= _STRONG_PARAMETERS
        ends = self._model.generation_config.eos_token_id
        self._end_tokens = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}

    @property
    def revision(self) -> str:
        return revision_with(self._weights, self.thinking)

    def _load(self) -> Any:
        if self.device.type == "cpu":
            model = self._load_on_cpu()
        else:
            model = load_weights(transformers.AutoModelForCausalLM, self._source, self.device, self.dtype)
            self._parameters = model.num_parameters()
        self._prefixes = Prefixes(model, most_tokens=self._cache_tokens / 4)
        return model

    def _load_on_cpu(self) -> Any:
        """A CPU gives no warning before its memory runs out, so the weights and the cache are kept small."""
        release_freed_memory()
        load = partial(load_weights, transformers.AutoModelForCausalLM, self._source, self.device)
        stored = load(None)
        # Counted first, since the faster layers hide their weights.
        self._parameters = stored.num_parameters()
        if self._parameters > _QUANTIZED_PARAMETERS:
            # A byte for each weight.
            reserve_memory(self._source, self._parameters, self.device)
            model = quantize(stored, self.dtype)
        else:
            model = speed_up(load(self.dtype))
        cache_bytes = max(_CACHE_BYTES, _CACHE_BYTES_PER_PARAMETER * self._parameters)
        self._cache_tokens = cache_bytes / cache_bytes_per_token(model.config, self.dtype)
        self._shares_tokens = TreeBatch.suits(model)
        return model

    def _drop(self) -> None:
        super()._drop()
        del self._prefixes

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        def answer(batch: Sequence[Request]) -> list[Reply]:
            with self.in_use():
                return self._without_overflow(self._answer, progress, batch)

        for position, reply in enumerate(self._noting_overflow(self._batcher.run(answer, requests), progress)):
            yield position, reply
            progress.tick()

    @contextmanager
    def _ticking(self, progress: Progress) -> Iterator[None]:
        """Checking for a cancel between layers keeps cancelling quick, even while a long prompt is read."""
        hooks = [
            module.register_forward_pre_hook(lambda *_: progress.tick())
            for module in self._model.modules()
            if type(module).__name__.endswith("DecoderLayer")
        ]
        try:
            yield
        finally:
            for hook in hooks:
                hook.remove()

    def _answer(self, progress: Progress, requests: Sequence[Request]) -> list[Reply]:
        """As many at a time as fit the cache's memory budget, and at least one."""
        prompts = list(map(self._prompt, requests))
        written: list[list[int]] = []
        while (start := len(written)) < len(prompts):
            end = len(prompts)
            while end > start + 1 and self._most_tokens(prompts[start:end]) > self._cache_tokens:
                end -= 1
            release_freed_memory()
            with self._ticking(progress):
                written += self._write(progress, requests[start:end], prompts[start:end])
        release_freed_memory()
        return list(map(self._reply, prompts, written))

    def _prompt(self, request: Request) -> Prompt:
        another_chat = [*request.messages[:-1], {**request.messages[-1], "content": "?"}]
        tokens, others = self._tokens(request.messages), self._tokens(another_chat)
        return Prompt(tokens, opening=len(os.path.commonprefix([tokens, others])), reply_limit=request.max_tokens)

    def _tokens(self, messages: list[dict[str, str]]) -> list[int]:
        options = {"add_generation_prompt": True, "enable_thinking": self.thinking, "return_dict": True}
        try:
            return self._tokenizer.apply_chat_template(messages, **options)["input_ids"]
        except TemplateError:
            return self._tokenizer.apply_chat_template(without_system_role(messages), **options)["input_ids"]

    def _most_tokens(self, prompts: Sequence[Prompt]) -> int:
        if self._shares_tokens:
            return TreeBatch(self._model, self._prefixes, prompts).most_tokens()
        return generating.most_tokens(prompts)

    def _write(self, progress: Progress, requests: Sequence[Request], prompts: Sequence[Prompt]) -> list[list[int]]:
        sampler = Sampler(requests, self._model.device, self.name)
        if not self._shares_tokens:
            return generating.generate(self._model, prompts, sampler, self._end_tokens, progress)
        batch = TreeBatch(self._model, self._prefixes, prompts)
        written: list[list[int]] = [[] for _ in requests]
        active = list(range(len(requests)))
        logits = batch.read_prompts()
        while True:
            progress.tick()
            step = len(written[active[0]])
            for row, token in zip(active, sampler.choose(logits, step, active).tolist(), strict=True):
                written[row].append(token)
            active = [
                row
                for row in active
                if written[row][-1] not in self._end_tokens and len(written[row]) < requests[row].max_tokens
            ]
            if not active:
                return written
            logits = batch.read_next(active, [written[row][-1] for row in active])

    def _reply(self, prompt: Prompt, tokens: list[int]) -> Reply:
        text = self._transcriber.reply(prompt.tokens, tokens)
        return Reply(text, len(prompt.tokens), len(tokens), cut_off=tokens[-1] not in self._end_tokens)
