"""The replies of language and vision-language models. Each is stored on arrival, so none is paid for twice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

from multimon_core.config.model_names import parse_model_name
from multimon_core.models.interfaces import Model
from multimon_core.models.model_cache import Models
from multimon_core.progress import Background, Progress
from multimon_core.settings import Settings
from multimon_core.store import calls
from multimon_core.store.sessions import Session
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template

_ROLE = "language model"
# Puts the requests at these positions to a model. Each reply comes with its index in that list.
Send = Callable[[list[int]], Iterator[tuple[int, Reply]]]


class OverBudget(Exception):
    """Not every request fits in the job's budget of tokens."""


class ReplyCache:
    def __init__(self, session: Session, job_id: int, settings: Settings, models: Models, progress: Progress) -> None:
        self._session, self._job_id, self._settings = session, job_id, settings
        self._models, self._progress = models, progress
        # For all the job's calls together. 0 is no limit.
        self.max_tokens = 0

    def ask(self, template: Template, requests: Sequence[Request], stage: str = "") -> list[Reply]:
        """The language model's replies, in order. With a `stage`, the progress bar follows them."""
        if not requests:
            return []
        model, purpose = self._models.language_model(), template.path.stem

        def send(positions: list[int]) -> Iterator[tuple[int, Reply]]:
            fitting = positions[: self.affordable([requests[position] for position in positions])]
            if not fitting:
                raise OverBudget
            for index, reply in model.complete([requests[position] for position in fitting], self._progress):
                self._session.record("model", role=_ROLE, name=model.name, revision=model.revision)
                self._session.record("prompt", name=purpose, sha256=template.sha256)
                yield index, reply

        replies = dict(self.stream(model, purpose, self._keys(model, requests), requests, send, stage))
        return [replies[position] for position in range(len(requests))]

    def stream(
        self, model: Model, purpose: str, keys: Sequence[str], requests: Sequence[Request], send: Send, stage: str
    ) -> Iterator[tuple[int, Reply]]:
        """Each request's position with its reply, which is stored by then. Only one request of each new key is sent."""
        missing: defaultdict[str, list[int]] = defaultdict(list)
        done = 0
        for position, key in enumerate(keys):
            if reply := calls.stored_reply(self._session, key, model.name):
                done += 1
                yield position, reply
            else:
                missing[key].append(position)
        progress = self._progress if stage else Background(self._progress)
        # `send` may stop short, where a budget has room for only some at their worst cost.
        while sent := [positions[0] for positions in missing.values()]:
            progress.update(stage, done, len(keys))
            for index, reply in send(sent):
                key, request = keys[sent[index]], requests[sent[index]]
                calls.save_call(self._session, self._job_id, key, model.name, purpose, request, reply)
                for position in missing.pop(key):
                    done += 1
                    yield position, reply
                progress.update(stage, done, len(keys))

    def affordable(self, requests: Sequence[Request]) -> int:
        """How many of the requests fit in the budget even if each costs its most. A stored reply is free."""
        if not self.max_tokens or not requests:
            return len(requests)
        model = self._models.language_model()
        left = self.max_tokens - calls.tokens_spent(self._session, self._job_id)
        for count, (key, request) in enumerate(zip(self._keys(model, requests), requests, strict=True)):
            if calls.stored_reply(self._session, key, model.name) is None:
                left -= request.most_tokens
                if left < 0:
                    return count
        return len(requests)

    def _keys(self, model: Model, requests: Sequence[Request]) -> list[str]:
        """A key holds the model's revision, so that an overwritten checkpoint is asked afresh.

        A database may also hold replies under keys without one. Those serve only where they cannot be stale: the
        model is on a server, or the session has had replies from no other revision of it.
        """
        settings, recorded = self._settings, self._session.recorded("model")
        revisions = {entry["revision"] for entry in recorded if (entry["role"], entry["name"]) == (_ROLE, model.name)}
        is_unchanged = parse_model_name(model.name).is_served or revisions == {model.revision}
        keys = []
        for request in map(asdict, requests):
            without_revision = digest(settings.llm, settings.llm_url, request)
            if is_unchanged and calls.stored_reply(self._session, without_revision, model.name):
                keys.append(without_revision)
            else:
                keys.append(digest(model.name, model.revision, request))
        return keys
