"""Replies by transformers' own generation, which suits a GPU and every kind of attention."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
import transformers

from multimon_core.models.language.decoding import Prompt
from multimon_core.models.language.sampling import Sampler
from multimon_core.progress import Progress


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
