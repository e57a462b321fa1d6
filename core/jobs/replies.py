"""The replies of language and vision-language models. Each is stored on arrival, so no answer is paid for twice.

A reply that is empty or cut off is no answer. It is asked for again with more tokens, and never found in the store.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import median_low

from multimon_core.config.model_names import parse_model_name
from multimon_core.models.interfaces import LanguageModel, Model
from multimon_core.models.model_cache import Models
from multimon_core.progress import Background, Progress
from multimon_core.settings import Settings
from multimon_core.store import calls
from multimon_core.store.sessions import Session
from multimon_core.text.chat import Fault, Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template

_ROLE = "language model"
_SHORT_ANSWER_TOKENS = 300
_GROWTH = 4
# A model that has said nothing yet is thinking, which often takes over 1,000 tokens for one word.
_TOKENS_TO_THINK = 4096
# A slow model that is still talking at this length is going round in circles.
_TOKENS_TO_RAMBLE = 512
# Once this many answers have shown how many tokens a model needs, later requests get that many at once.
_ENOUGH_TO_TELL = 4
_TRIAL_RUN = 20
_REMEDIES = {
    "cut off": "To give them more tokens, raise --most-reply-tokens, and --max-tokens if you gave it.",
    Fault.TOO_LONG: "Give the server a longer context; Ollama takes it from OLLAMA_CONTEXT_LENGTH.",
    Fault.LATE: "To wait longer, raise the setting llm_timeout.",
}
# Puts the requests at these positions to a model, each with a limit on its tokens. A reply comes with its position.
Send = Callable[[dict[int, int]], Iterator[tuple[int, Reply]]]


class OverBudget(Exception):
    """Not every request fits in the job's budget of tokens."""


@dataclass(frozen=True)
class Asking:
    """Requests to one model for one purpose."""

    model: Model
    purpose: str
    keys: Sequence[str]
    requests: Sequence[Request]
    send: Send
    # The most tokens that a reply may get.
    most_tokens: int
    slow: bool = False
    # Whether the start of a reply is all that is wanted.
    start_serves: bool = False

    def is_served_by(self, reply: Reply) -> bool:
        return bool(reply.answer) if self.start_serves else reply.is_answer


@dataclass
class _Open:
    """A request that has no answer yet."""

    request: Request
    most_tokens: int
    # Of every request with its key.
    positions: list[int] = field(default_factory=list)
    # The limit for its next try, and the reply and limit of its last.
    limit: int = 0
    last: Reply | None = None
    last_limit: int = 0
    failures: int = 0

    def try_again(self, reply: Reply, limit: int, slow: bool) -> bool:
        """After a reply that is no answer. Returns whether there is any point in another try."""
        if reply.fault in (Fault.LATE, Fault.FAILED):
            self.limit, self.last, self.failures = limit, reply, self.failures + 1
            return self.failures < 2
        if reply.fault:
            # It may be the added tokens that the server has no place for.
            self.limit = self.most_tokens = limit // 2
            return self.limit > max(self.last_limit, self.request.max_tokens)
        if not reply.cut_off and self.last and not (self.last.cut_off or self.last.fault):
            return False
        wanted = _GROWTH * limit
        if not reply.answer:
            wanted = max(wanted, _TOKENS_TO_THINK)
        elif slow:
            wanted = min(wanted, _TOKENS_TO_RAMBLE)
        self.limit, self.last, self.last_limit = min(wanted, self.most_tokens), reply, limit
        return self.limit > limit


class ReplyCache:
    def __init__(
        self,
        session: Session,
        job_id: int,
        settings: Settings,
        models: Models,
        progress: Progress,
        unanswered: dict[str, Reply],
    ) -> None:
        self._session, self._job_id, self._settings = session, job_id, settings
        self._models, self._progress, self._unanswered = models, progress, unanswered
        # For all the job's calls together. 0 is no limit.
        self.max_tokens = 0
        # The most by which a reply has passed its limit. Some servers do not count thinking against it.
        self._overrun = 0
        # By model and purpose, the limit that each request had when it was answered, or 0 if its own was enough.
        self._needed: dict[tuple[str, str], list[int]] = {}

    def short_limit(self, slow: bool, few: int) -> int:
        """For a word or a letter. A model that writes slowly gets only a `few` tokens at first."""
        return self._settings.reply_tokens or (few if slow else _SHORT_ANSWER_TOKENS)

    def ask(self, template: Template, requests: Sequence[Request], stage: str = "") -> list[Reply]:
        """The language model's replies, in order. With a `stage`, the progress bar follows them."""
        if not requests:
            return []
        model, purpose = self._models.language_model(), template.path.stem

        def send(limits: dict[int, int]) -> Iterator[tuple[int, Reply]]:
            positions = list(limits)
            sent = [replace(requests[position], max_tokens=limit) for position, limit in limits.items()]
            for index, reply in model.complete(sent, self._progress):
                self._session.record("model", role=_ROLE, name=model.name, revision=model.revision)
                self._session.record("prompt", name=purpose, sha256=template.sha256)
                yield positions[index], reply

        replies = dict(self.stream(self._asking(model, purpose, requests, send), stage))
        return [replies[position] for position in range(len(requests))]

    def answers(self, template: Template, requests: Sequence[Request], stage: str = "") -> list[Reply]:
        """As `ask`, but a reply that is no answer comes back empty. Only a reader of whole items can use the others."""
        replies = self.ask(template, requests, stage)
        if replies and not self._models.language_model().strong:
            return replies
        return [reply if reply.is_answer else Reply("") for reply in replies]

    def stream(self, asking: Asking, stage: str) -> Iterator[tuple[int, Reply]]:
        """Each request's position with its last reply, which is stored by then and may be no answer."""
        waiting: dict[str, _Open] = {}
        done = 0
        for position, (key, request) in enumerate(zip(asking.keys, asking.requests, strict=True)):
            if reply := self._known(asking, key):
                done += 1
                yield position, reply
            else:
                waiting.setdefault(key, _Open(request, asking.most_tokens)).positions.append(position)
        progress = self._progress if stage else Background(self._progress)
        if waiting:
            progress.update(stage, done, len(asking.keys))
        for one, reply in self._settle(asking, waiting):
            for position in one.positions:
                done += 1
                yield position, reply
            progress.update(stage, done, len(asking.keys))

    def affordable(self, requests: Sequence[Request]) -> int:
        """How many of the requests fit in the budget even if each costs its most. A stored answer is free."""
        if not self.max_tokens or not requests:
            return len(requests)
        asking = self._asking(self._models.language_model(), "", requests, lambda _: iter(()))
        left = self._tokens_left()
        for count, (key, request) in enumerate(zip(asking.keys, requests, strict=True)):
            if self._known(asking, key) is None:
                left -= request.most_tokens + self._overrun
                if left < 0:
                    return count
        return len(requests)

    def report_unanswered(self) -> None:
        if not self._unanswered:
            return
        causes = Counter(map(_cause, self._unanswered.values()))
        counted = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        remedy = "".join(f" {_REMEDIES[cause]}" for cause in causes if cause in _REMEDIES)
        self._progress.note(
            f"{causes.total():,} of the requests got no whole answer: {counted}. `multimon calls` lists them.{remedy}"
        )

    def _known(self, asking: Asking, key: str) -> Reply | None:
        stored = calls.stored_reply(self._session, key, asking.model.name)
        return stored if stored and asking.is_served_by(stored) else self._unanswered.get(key)

    def _settle(self, asking: Asking, waiting: dict[str, _Open]) -> Iterator[tuple[_Open, Reply]]:
        """Ask in rounds, until each request has an answer or no hope of one."""
        needed = self._needed.setdefault((asking.model.name, asking.purpose), [])
        while waiting:
            limits = self._next_round(asking, list(waiting.values()), needed)
            if not limits:
                for key, one in waiting.items():
                    if one.last is None:
                        raise OverBudget
                    self._unanswered[key] = one.last
                    yield one, one.last
                return
            for position, reply in asking.send(limits):
                key, limit = asking.keys[position], limits[position]
                one, serves = waiting[key], asking.is_served_by(reply)
                sent, kept_as = replace(one.request, max_tokens=limit), key if serves else None
                calls.save_call(self._session, self._job_id, kept_as, asking.model.name, asking.purpose, sent, reply)
                self._overrun = max(self._overrun, (reply.reply_tokens or 0) - limit)
                if serves:
                    needed.append(limit if limit > one.request.max_tokens else 0)
                elif one.try_again(reply, limit, asking.slow):
                    continue
                else:
                    self._unanswered[key] = reply
                yield waiting.pop(key), reply

    def _next_round(self, asking: Asking, waiting: list[_Open], needed: list[int]) -> dict[int, int]:
        """The limit of each request to send now, by its position."""
        if self.max_tokens:
            return self._within_budget(waiting)
        usual = 0
        if len(needed) >= _ENOUGH_TO_TELL:
            usual = min(median_low(needed), asking.most_tokens)
        elif len(waiting) > _TRIAL_RUN:
            # So that a model that thinks does not waste a try on each of thousands of requests.
            waiting = [one for one in waiting if one.last] or waiting[:_TRIAL_RUN]
        return {one.positions[0]: one.limit or max(one.request.max_tokens, usual) for one in waiting}

    def _within_budget(self, waiting: list[_Open]) -> dict[int, int]:
        """As many as fit at their worst cost. Every request has its first try before any has a second."""
        left, limits = self._tokens_left(), dict[int, int]()
        for one in [one for one in waiting if one.last is None] or waiting:
            prompt_cost = one.request.most_tokens - one.request.max_tokens + self._overrun
            limit = one.limit or one.request.max_tokens
            if one.last and not limits:
                limit = min(limit, left - prompt_cost)
            if limit <= one.last_limit or prompt_cost + limit > left:
                break
            left -= prompt_cost + limit
            limits[one.positions[0]] = limit
        return limits

    def _tokens_left(self) -> int:
        return self.max_tokens - calls.tokens_spent(self._session, self._job_id)

    def _asking(self, model: LanguageModel, purpose: str, requests: Sequence[Request], send: Send) -> Asking:
        """A small model runs on after its line or its word, so it is stopped there on purpose."""
        keys, most_tokens = self._keys(model, requests), self._settings.most_reply_tokens
        return Asking(model, purpose, keys, requests, send, most_tokens, start_serves=not model.strong)

    def _keys(self, model: Model, requests: Sequence[Request]) -> list[str]:
        """A key holds the model's revision, so that an overwritten checkpoint is asked afresh.

        A database may also hold replies under keys without one. Those serve only where they cannot be stale: the
        model is on a server and left to its own effort, or the session has had replies from no other revision of it.
        """
        settings, recorded = self._settings, self._session.recorded("model")
        revisions = {entry["revision"] for entry in recorded if (entry["role"], entry["name"]) == (_ROLE, model.name)}
        if parse_model_name(model.name).is_served:
            is_unchanged = settings.reasoning_effort == "auto"
        else:
            is_unchanged = revisions == {model.revision} and not settings.thinking
        keys = []
        for request in map(asdict, requests):
            without_revision = digest(settings.llm, settings.llm_url, request)
            if is_unchanged and calls.stored_reply(self._session, without_revision, model.name):
                keys.append(without_revision)
            else:
                keys.append(digest(model.name, model.revision, request))
        return keys


def _cause(reply: Reply) -> str:
    return reply.fault or ("cut off" if reply.cut_off else "empty")
