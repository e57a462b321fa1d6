"""Sampling a reply's tokens, and replies by transformers' generation, which suits a GPU and every kind of attention."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
import transformers

from multimon_core.models.language.decoding import Prompt
from multimon_core.models.local_weights import finite
from multimon_core.progress import Progress
from multimon_core.text.chat import Request

# A sampled token is one of this many likeliest.
LIKELIEST = 40


class Sampler:
    """Each request has its own random stream, so its reply does not depend on the rest of the batch.

    The streams are drawn on the host before the first token, so that a seed means the same on every device. The
    choice is then made for all rows at once where the logits are, and the host need not see them.
    """

    def __init__(self, requests: Sequence[Request], device: torch.device, name: str) -> None:
        self._name = name
        waits = torch.ones(len(requests), max(request.max_tokens for request in requests), LIKELIEST)
        for own, request in zip(waits, requests, strict=True):
            if request.temperature:
                stream = torch.Generator().manual_seed(request.seed)
                for step in own[: request.max_tokens]:
                    step.exponential_(generator=stream)
        self._waits = waits.to(device)
        self._temperatures = torch.tensor([request.temperature for request in requests], device=device)[:, None]

    def choose(self, logits: torch.Tensor, step: int, rows: list[int] | slice = slice(None)) -> torch.Tensor:
        """A token for each of these rows. Of chances divided by exponential waits, the largest is a fair draw."""
        logits, temperatures = logits.float(), self._temperatures[rows]
        likeliest, tokens = logits.topk(min(LIKELIEST, logits.shape[1]))
        # NaN counts as the largest. Minus infinity only rules a token out.
        finite(likeliest[:, 0], self._name)
        is_greedy = temperatures == 0
        chances = (likeliest / temperatures.masked_fill(is_greedy, 1)).softmax(1)
        drawn = (chances / self._waits[rows, step, : tokens.shape[1]]).argmax(1, keepdim=True)
        return torch.where(is_greedy, logits.argmax(1, keepdim=True), tokens.gather(1, drawn))[:, 0]


def generate(
    model: Any, prompts: Sequence[Prompt], sampler: Sampler, end_tokens: Collection[int], progress: Progress
) -> list[list[int]]:
    """The tokens of each reply."""
    width, filler = max(len(prompt.tokens) for prompt in prompts), min(end_tokens)
    ids = [[filler] * (width - len(prompt.tokens)) + prompt.tokens for prompt in prompts]
    mask = [[0] * (width - len(prompt.tokens)) + [1] * len(prompt.tokens) for prompt in prompts]
    limits = torch.tensor([prompt.reply_limit for prompt in prompts], device=model.device)

    def steer(so_far: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Leave each row only its chosen token. The library has one limit and one random stream for all rows."""
        progress.tick()
        step = so_far.shape[1] - width
        chosen = sampler.choose(logits, step).masked_fill(limits <= step, filler)
        return torch.full_like(logits, -torch.inf).scatter_(1, chosen[:, None], 0)

    sequences = model.generate(
        torch.tensor(ids, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        logits_processor=transformers.LogitsProcessorList([steer]),
        max_new_tokens=max(prompt.reply_limit for prompt in prompts),
        eos_token_id=sorted(end_tokens),
        pad_token_id=filler,
        do_sample=False,
        num_beams=1,
        repetition_penalty=1.0,
        return_dict_in_generate=False,
    )
    rows = zip(sequences[:, width:].tolist(), prompts, strict=True)
    return [_through_first_end(row[: prompt.reply_limit], end_tokens) for row, prompt in rows]


def _through_first_end(tokens: list[int], end_tokens: Collection[int]) -> list[int]:
    return next((tokens[: place + 1] for place, token in enumerate(tokens) if token in end_tokens), tokens)


def most_tokens(prompts: Sequence[Prompt]) -> int:
    """How many tokens the cache holds if every reply runs to the longest limit."""
    longest_prompt = max(len(prompt.tokens) for prompt in prompts)
    return len(prompts) * (longest_prompt + max(prompt.reply_limit for prompt in prompts))
