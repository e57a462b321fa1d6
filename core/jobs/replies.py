"""Replies of language models. Each is stored on arrival, so none is paid for twice."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from multimon_core.store import calls
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template

if TYPE_CHECKING:
    from multimon_core.jobs.work import Work


class OverBudget(Exception):
    """Not every request fits in the job's budget of tokens."""


class ReplyCache:
    def __init__(self, work: "Work") -> None:
        self._work = work
        # For all the job's calls together. 0 is no limit.
        self.max_tokens = 0

    def ask(self, template: Template, requests: Sequence[Request], stage: str = "") -> list[Reply]:
        """The language model's replies. Each is stored on arrival, and a stored one is never asked for again."""
        keys = list(map(self._call_key, requests))
        replies = {key: reply for key in keys if (reply := calls.stored_reply(self._work.session, key))}
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in replies}
        while missing:
            order = list(missing)[: self.affordable(list(missing.values()))]
            if not order:
                raise OverBudget
            model = self._work.models.language_model()
            if stage:
                self._work.progress.update(stage, len(replies), len(keys))
            for position, reply in model.complete([missing[key] for key in order], self._work.progress):
                key, purpose = order[position], template.path.stem
                with self._work.session.store.write():
                    calls.save_call(
                        self._work.session, self._work.job_id, key, model.name, purpose, missing.pop(key), reply
                    )
                    self._work.record_model("language model", model)
                    self._work.session.record("prompt", name=purpose, sha256=template.sha256)
                replies[key] = reply
                if stage:
                    self._work.progress.update(stage, len(replies), len(keys))
        return [replies[key] for key in keys]

    def affordable(self, requests: Sequence[Request]) -> int:
        """How many of the requests fit in the budget even if each costs its most. A stored reply is free."""
        if not self.max_tokens:
            return len(requests)
        left = self.max_tokens - calls.tokens_spent(self._work.session, self._work.job_id)
        for count, request in enumerate(requests):
            if calls.stored_reply(self._work.session, self._call_key(request)) is None:
                left -= request.most_tokens
                if left < 0:
                    return count
        return len(requests)

    def _call_key(self, request: Request) -> str:
        return digest(self._work.settings.llm, self._work.settings.llm_url, asdict(request))
