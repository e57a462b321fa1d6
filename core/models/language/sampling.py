"""Choosing each reply's next token."""

from collections.abc import Sequence

import torch

from multimon_core.text.chat import Request

# A sampled token is one of this many likeliest.
LIKELIEST = 40


class Sampler:
    """Each request has its own random stream, so its reply does not depend on the rest of the batch.

    The streams are drawn on the host before the first token, so that a seed means the same on every device. The
    choice is then made for all rows at once where the logits are, and the host need not see them.
    """

    def __init__(self, requests: Sequence[Request], device: torch.device) -> None:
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
        is_greedy = temperatures == 0
        chances = (likeliest / temperatures.masked_fill(is_greedy, 1)).softmax(1)
        drawn = (chances / self._waits[rows, step, : tokens.shape[1]]).argmax(1, keepdim=True)
        return torch.where(is_greedy, logits.argmax(1, keepdim=True), tokens.gather(1, drawn))[:, 0]
