"""A causal model's state while it writes several replies at once.

That state, the key-value cache, can outgrow the weights: SmolLM2-1.7B keeps 0.4 MB for each token in float32.
"""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers
from transformers.cache_utils import DynamicLayer

# How many tokens of the prompts are read in one pass.
_TOKENS_PER_PASS = 512
_MOST_PREFIXES = 3


class Prompt(NamedTuple):
    tokens: list[int]
    # How many of them are the instructions and examples, which later prompts will repeat.
    opening: int
    reply_limit: int


class Prefixes:
    """The model's state after each of the last few prefixes."""

    def __init__(self, model: Any, most_tokens: float) -> None:
        self._model, self._most_tokens = model, most_tokens
        self._kept: dict[tuple[int, ...], Any] = {}

    def state_after(self, tokens: Sequence[int]) -> Any:
        """The caller must not change it."""
        prefix = tuple(tokens)
        cache = self._kept.pop(prefix, None)
        if cache is None:
            cache = transformers.DynamicCache(config=self._model.config)
            if prefix:
                self._model(torch.tensor([prefix], device=self._model.device), cache=cache, logits_to_keep=1)
        if len(prefix) <= self._most_tokens:
            self._kept[prefix] = cache
        while len(self._kept) > _MOST_PREFIXES or sum(map(len, self._kept)) > self._most_tokens:
            del self._kept[next(iter(self._kept))]
        return cache

    def clear(self) -> None:
        self._kept.clear()


class TreeBatch:
    """All prompts in one sequence, under a mask that shows each row only its own tokens. This suits the CPU.

    Tokens with which several prompts open are read and held once, and there is no padding. A row is a prompt's
    position among them.
    """

    def __init__(self, model: Any, prefixes: Prefixes, prompts: Sequence[Prompt]) -> None:
        self._model, self._prefixes, self._prompts = model, prefixes, prompts

    @staticmethod
    def suits(model: Any) -> bool:
        """A sliding window or a recurrent state would count other rows' tokens. Older models take no such mask."""
        layers = transformers.DynamicCache(config=model.config).layers
        return model.is_backend_compatible() and {type(layer) for layer in layers} == {DynamicLayer}

    def most_tokens(self) -> int:
        """How many tokens the cache holds if every reply runs to its limit."""
        shared = self._shared_length()
        return shared + sum(len(prompt.tokens) - shared + prompt.reply_limit for prompt in self._prompts)

    def read_prompts(self) -> torch.Tensor:
        """For each row, the logits of its reply's first token."""
        opening = min(self._shared_length(), *(prompt.opening for prompt in self._prompts))
        capacity = self.most_tokens()
        state = self._prefixes.state_after(self._prompts[0].tokens[:opening])
        self._cache = transformers.Cache(layers=[_ReservedLayer(layer, capacity) for layer in state.layers])
        self._mask_dtype = self._model.get_input_embeddings()(torch.tensor([0])).dtype
        # For each row, the slots of the cache that hold its tokens.
        self._visible = torch.zeros(len(self._prompts), capacity, dtype=torch.bool)
        self._visible[:, :opening] = True
        self._used = opening

        rows, tokens = self._place_prompts(opening)
        for start in range(0, len(tokens), _TOKENS_PER_PASS):
            part = slice(start, start + _TOKENS_PER_PASS)
            self._read(rows[part], tokens[part], logits_to_keep=1)
        return self.read_next(list(range(len(self._prompts))), [prompt.tokens[-1] for prompt in self._prompts])

    def read_next(self, rows: list[int], tokens: list[int]) -> torch.Tensor:
        """Add a token to each of these rows, and give the logits of the next. A row that is left out has ended."""
        self._visible[rows, self._used + torch.arange(len(rows))] = True
        return self._read(rows, tokens, logits_to_keep=len(rows))

    def _shared_length(self) -> int:
        """A prompt's last token is never shared, since reading it gives the first logits."""
        return len(os.path.commonprefix([prompt.tokens[:-1] for prompt in self._prompts]))

    def _place_prompts(self, opening: int) -> tuple[list[int], list[int]]:
        """Give a slot to each token but a prompt's last. Returns each new slot's first row, and its token."""
        slots: dict[tuple[int, int], int] = {}
        rows, tokens = [], []
        for row, prompt in enumerate(self._prompts):
            previous, path = opening - 1, []
            for token in prompt.tokens[opening:-1]:
                if (previous, token) not in slots:
                    slots[previous, token] = opening + len(slots)
                    rows.append(row)
                    tokens.append(token)
                previous = slots[previous, token]
                path.append(previous)
            self._visible[row, path] = True
        return rows, tokens

    def _read(self, rows: list[int], tokens: list[int], logits_to_keep: int) -> torch.Tensor:
        """Put the tokens in the next free slots. Each attends to its row's tokens as far as itself."""
        start, self._used = self._used, self._used + len(tokens)
        seen = self._visible[rows, : self._used].tril(start)
        mask = torch.zeros(seen.shape, dtype=self._mask_dtype).masked_fill(~seen, -torch.inf)
        inputs = {"attention_mask": mask[None, None], "position_ids": seen.sum(1)[None] - 1, "cache": self._cache}
        return self._model(torch.tensor([tokens]), **inputs, logits_to_keep=logits_to_keep).logits[0]


class _ReservedLayer(DynamicLayer):
    """One layer's cache, in memory that is reserved once. transformers' own copies all it holds at every step."""

    def __init__(self, start: Any, capacity: int) -> None:
        super().__init__()
        self._capacity = capacity
        if start.get_seq_length():
            self.update(start.keys, start.values)

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
            self._key_buffer, self._value_buffer = self._reserve(key_states), self._reserve(value_states)
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        self._key_buffer[:, :, start:end], self._value_buffer[:, :, start:end] = key_states, value_states
        self.keys, self.values = self._key_buffer[:, :, :end], self._value_buffer[:, :, :end]
        return self.keys, self.values

    def _reserve(self, like: torch.Tensor) -> torch.Tensor:
        sequences, heads, _, width = like.shape
        return like.new_empty(sequences, heads, self._capacity, width)


def cache_bytes_per_token(config: Any, dtype: torch.dtype) -> int:
    text = config.get_text_config()
    heads = getattr(text, "num_attention_heads", 1)
    key_heads = getattr(text, "num_key_value_heads", None) or heads
    head_width = getattr(text, "head_dim", None) or text.hidden_size // heads
    return 2 * text.num_hidden_layers * key_heads * head_width * dtype.itemsize
