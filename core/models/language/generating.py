"""Replies by transformers' own generation, which suits a GPU and every kind of attention."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
import transformers

from multimon_core.models.language.decoding import Prompt


def generate(
    model: Any, prompts: Sequence[Prompt], choose: Callable[[int, torch.Tensor], int], end_tokens: Collection[int]
) -> list[list[int]]:
    """The tokens of each reply. `choose` picks a row's next token from its logits."""
    width, filler = max(len(prompt.tokens) for prompt in prompts), min(end_tokens)
    ids = [[filler] * (width - len(prompt.tokens)) + prompt.tokens for prompt in prompts]
    mask = [[0] * (width - len(prompt.tokens)) + [1] * len(prompt.tokens) for prompt in prompts]
    written: list[list[int]] = [[] for _ in prompts]

    def steer(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Leave each row only its chosen token. The library has one limit and one random stream for all rows."""
        only = torch.full(logits.shape, -torch.inf)
        for row, (own, row_logits) in enumerate(zip(written, logits.float().cpu(), strict=True)):
            if len(own) == prompts[row].reply_limit or (own and own[-1] in end_tokens):
                only[row, filler] = 0
            else:
                own.append(choose(row, row_logits))
                only[row, own[-1]] = 0
        return only.to(logits)

    model.generate(
        torch.tensor(ids, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        logits_processor=transformers.LogitsProcessorList([steer]),
        max_new_tokens=max(prompt.reply_limit for prompt in prompts),
        eos_token_id=sorted(end_tokens),
        pad_token_id=filler,
        do_sample=False,
        num_beams=1,
        repetition_penalty=1.0,
    )
    return written


def most_tokens(prompts: Sequence[Prompt]) -> int:
    """How many tokens the cache holds if every reply runs to the longest limit."""
    longest_prompt = max(len(prompt.tokens) for prompt in prompts)
    return len(prompts) * (longest_prompt + max(prompt.reply_limit for prompt in prompts))
