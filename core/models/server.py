"""Calls to OpenAI, or to any server that speaks its protocol: with the right key, a real deadline and clear errors."""

import json
import math
import os
import queue
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import openai

from multimon_core.config.model_names import ServerRole, key_variable
from multimon_core.errors import InputError, ModelError, MultimonError, first_line
from multimon_core.progress import Progress
from multimon_core.settings import Settings

_FIRST_LEVEL = 4
# Until the server first objects, each reply allows this many more requests.
_QUICK_GROWTH = 3
# A server may queue what it cannot do at once. Its queue should take no more than this share of a call's deadline.
_SHARE_OF_DEADLINE = 1 / 3
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
# A server that has never answered, and turns down a lone request this often, is not merely busy.
_LONE_TRIES = 3
OPENAI_URL = "https://api.openai.com/v1"
MAX_RESPONSE_BYTES = 64_000_000
_RETRIES = 2
# How a proxy says that the server behind it took too long.
_TIMEOUT_STATUSES = (408, 504, 524)
# A server has stopped working once this many rounds of requests in a row are lost. One that never answered gets fewer.
_LOST_ROUNDS, _FIRST_LOST_ROUNDS = 4, 2
# The library reads the last of these back from its own request.
_PLAIN_HEADERS = (
    "host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent",
    "x-stainless-raw-response",
)  # fmt: skip
Item = TypeVar("Item")
Result = TypeVar("Result")


class Unfinished(Exception):
    """The server gave up on one request. Others may fare better."""


class RequestPace:
    """How many requests a server is given at once. Times are in seconds, on any one clock."""

    def __init__(self, most: int, deadline: float) -> None:
        self._most, self._deadline = most, deadline
        self._level = float(min(_FIRST_LEVEL, most))
        self._slowed_at: float | None = None
        self._paused_until = 0.0
        self._has_answered = False
        # Since the last reply: when the server began to object, how often it has, and how often to a lone request.
        self._objecting_since: float | None = None
        self._objections = self._lone_objections = 0
        self._began, self._replies = 0.0, 0
        # Since the last reply: how many rounds of requests were lost, and when the last of them was.
        self._lost_rounds, self._lost_at = 0, -math.inf

    def begin(self, now: float) -> None:
        """A run of requests starts. The time since the last run says nothing about the server's speed."""
        self._began, self._replies = now, 0

    def allowed(self, now: float) -> int:
        return 0 if now < self._paused_until else int(self._level)

    def answered(self, now: float) -> None:
        self._has_answered, self._objecting_since, self._objections = True, None, 0
        self._replies, self._lost_rounds = self._replies + 1, 0
        growth = _QUICK_GROWTH if self._slowed_at is None else 1 / self._level
        per_second = self._replies / max(now - self._began, 1e-3)
        can_clear = max(_FIRST_LEVEL, per_second * self._deadline * _SHARE_OF_DEADLINE)
        self._level = min(self._level + growth, can_clear, self._most)

    def back_off(self, now: float, sent_at: float, in_flight: int, wait: float | None) -> bool:
        """The server said 429, perhaps with how long to `wait`. Returns whether to try that request again."""
        if self._objecting_since is None:
            self._objecting_since = now
        if self._halved(now, sent_at, in_flight):
            self._objections += 1
            if in_flight == 1:
                self._lone_objections += 1
        if wait is None:
            wait = min(_FIRST_PAUSE * 2 ** max(0, self._objections - 1), _LONGEST_PAUSE)
        is_hopeless = not self._has_answered and self._lone_objections >= _LONE_TRIES
        if is_hopeless or now + wait - self._objecting_since >= self._deadline:
            return False
        self._paused_until = max(self._paused_until, now + wait)
        return True

    def lost(self, now: float, sent_at: float, is_repeat: bool) -> bool:
        """A request timed out or was given up. Returns whether the server still seems to work."""
        # It may have waited in the server's queue.
        self._halved(now, sent_at, self._level)
        # One that is lost again, while others were answered, is itself the trouble.
        if sent_at >= self._lost_at and not (is_repeat and self._has_answered):
            self._lost_rounds, self._lost_at = self._lost_rounds + 1, now
        return self._lost_rounds < (_LOST_ROUNDS if self._has_answered else _FIRST_LOST_ROUNDS)

    def _halved(self, now: float, sent_at: float, in_flight: float) -> bool:
        """The requests that were sent at the old level all tell the same thing."""
        if self._slowed_at is not None and sent_at < self._slowed_at:
            return False
        self._level, self._slowed_at = max(1.0, min(self._level, in_flight) / 2), now
        return True


def _openai_url() -> str:
    return (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")


def _paired_key(url: str, role: ServerRole) -> str:
    """The variable that has this server's key, where one such as MULTIMON_ENCODER_2_URL has its address."""
    for name, value in sorted(os.environ.items()):
        if re.fullmatch(rf"MULTIMON_{role.upper()}(_\w+)?_URL", name) and value.rstrip("/") == url.rstrip("/"):
            return f"{name.removesuffix('URL')}KEY"
    return ""


def endpoint(url: str, role: ServerRole = ServerRole.LLM, in_force: bool = True) -> tuple[str, str]:
    """The address to call, and the key that was set for it. OpenAI's key goes to no other server.

    An address is `in_force` if the role's setting holds it, and not if only a model's name does.
    """
    variable = key_variable(role)
    if not url or url.rstrip("/") == _openai_url():
        url, variable = _openai_url(), "OPENAI_API_KEY"
    elif paired := _paired_key(url, role):
        variable = paired
    elif os.environ.get(f"MULTIMON_{role.upper()}_URL") or not in_force:
        # An address in the environment says whose key stands beside it.
        return url, ""
    key = os.environ.get(variable, "").strip()
    if not key and url == OPENAI_URL and variable == "OPENAI_API_KEY":
        raise InputError("OPENAI_API_KEY is not set. Set it, name another server's address, or use a local model.")
    if not (key.isascii() and key.isprintable()):
        # The HTTP library's own complaint would quote the key.
        raise InputError(f"{variable} holds a line break or another character that no key has. Set it again.")
    return url, key


def complaint(error: Exception) -> str:
    """All that a server said. The library's message leaves out the error's code, and a body of any other shape."""
    if isinstance(error, openai.APIStatusError) and error.body:
        said = error.body.get("message") if isinstance(error.body, dict) else None
        return f"status {error.status_code}: {said or ''}\n{error.body}".replace(": \n", ": ", 1)
    return str(error)


def _whole(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The library lets its HTTP client's own errors through once a body has begun."""
    try:
        yield from chunks
    except Exception as error:
        raise ConnectionError(f"its answer broke off ({first_line(error)})") from None


def _is_busy(error: Exception) -> bool:
    return isinstance(error, openai.RateLimitError) and "insufficient_quota" not in complaint(error)


def _is_lost(error: Exception) -> bool:
    if isinstance(error, openai.APIStatusError):
        return error.status_code in _TIMEOUT_STATUSES
    return isinstance(error, TimeoutError | Unfinished)


def _wait(error: Any) -> float | None:
    """The seconds that a busy server asks for."""
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", value := error.response.headers.get(header, "")):
            return float(value) * seconds
    return None


def _leave_429_to_us(response: Any) -> None:
    """The library would retry each call on its own, however many others are in flight."""
    if response.status_code == 429:
        response.headers["x-should-retry"] = "false"


class Server:
    def __init__(
        self, url: str, deadline: float, role: ServerRole, in_flight: int = Settings.in_flight, in_force: bool = True
    ) -> None:
        """`deadline` is the seconds that one call may take. `role` says which flags and which key are this server's."""
        self._flag, self._variable, self._deadline = f"--{role}", key_variable(role), deadline
        self.url, self._key = endpoint(url, role, in_force)
        self._pace = RequestPace(in_flight, deadline)
        # The hashes of the items whose requests were lost.
        self._lost: set[int] = set()
        # Each call has a thread, and this holds its `deadline`.
        self._call = threading.local()

    @classmethod
    def for_role(cls, settings: Settings, role: ServerRole, longest_wait: float = math.inf, url: str = "") -> "Server":
        """`url` is the address in the model's name, if it has one."""
        own, deadline = getattr(settings, f"{role}_url"), min(settings.llm_timeout, longest_wait)
        return cls(url or own, deadline, role, settings.in_flight, in_force=url in ("", own.rstrip("/")))

    def each(
        self,
        call: Callable[[openai.OpenAI, Item], Result],
        items: Sequence[Item],
        progress: Progress,
        if_lost: Callable[[Exception], Result] | None = None,
    ) -> Iterator[tuple[int, Result]]:
        """Make one call for each item, as many at once as the server takes. Each result comes with its position.

        A call that times out or is given up gets the result of `if_lost`. Without that, it is made once more.
        """
        outcomes: queue.SimpleQueue[tuple[int, float, Result | Exception]] = queue.SimpleQueue()
        waiting = list(range(len(items)))[::-1]
        started: dict[int, float] = {}
        failure: Exception | None = None

        def attempt(position: int, sent_at: float) -> None:
            self._call.deadline = sent_at + self._deadline
            try:
                outcomes.put((position, sent_at, call(client, items[position])))
            except Exception as error:
                outcomes.put((position, sent_at, error if time.monotonic() < self._call.deadline else TimeoutError()))

        with self._client() as client:
            self._pace.begin(time.monotonic())
            while started or (waiting and not failure):
                while waiting and not failure and len(started) < self._pace.allowed(time.monotonic()):
                    position = waiting.pop()
                    started[position] = time.monotonic()
                    threading.Thread(target=attempt, args=(position, started[position]), daemon=True).start()
                try:
                    position, sent_at, outcome = outcomes.get(timeout=0.05)
                except queue.Empty:
                    # The library's timeout is per read, so a trickling server would never meet it.
                    for position, sent_at in started.items():
                        if time.monotonic() - sent_at > self._deadline:
                            outcomes.put((position, sent_at, TimeoutError()))
                    progress.tick()
                    continue
                if started.get(position) != sent_at:
                    continue
                now, in_flight = time.monotonic(), len(started)
                del started[position]
                if not isinstance(outcome, Exception):
                    self._pace.answered(now)
                    yield position, outcome
                elif _is_busy(outcome) and self._pace.back_off(now, sent_at, in_flight, _wait(outcome)):
                    waiting.append(position)
                elif _is_lost(outcome):
                    is_repeat = (known_by := hash(repr(items[position]))) in self._lost
                    self._lost.add(known_by)
                    if not self._pace.lost(now, sent_at, is_repeat) or (is_repeat and not if_lost):
                        failure = failure or outcome
                    if if_lost:
                        yield position, if_lost(outcome)
                    else:
                        waiting.append(position)
                else:
                    # Calls in flight are paid for, so their results are still collected.
                    failure = failure or outcome
        if failure:
            raise self._explain(failure) from None

    def read(self, call: AbstractContextManager[Any], take: Callable[[Any], Result], expected: str) -> Result:
        """`take` gets the JSON of a streamed response. The library's own parsing lets HTML and error bodies through."""
        body = bytearray()
        with call as response:
            for chunk in _whole(response.iter_bytes()):
                body += chunk
                self._check_deadline()
                if len(body) > MAX_RESPONSE_BYTES:
                    raise ValueError(f"its answer is longer than {MAX_RESPONSE_BYTES:,} bytes")
        text = body.decode(errors="replace")
        try:
            return take(json.loads(text))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError(f"its answer is no {expected}: {self.redact(text)[:80]!r}") from None

    def models(self, progress: Progress) -> list[str]:
        def listed(client: openai.OpenAI, _: None) -> list[str]:
            call = client.models.with_streaming_response.list()
            return self.read(call, lambda body: [str(model["id"]) for model in body["data"]], "list of models")

        return dict(self.each(listed, [None], progress))[0]

    def redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _client(self) -> openai.OpenAI:
        hooks: Any = {"request": [self._check_deadline, self._only_its_own_headers], "response": [_leave_429_to_us]}
        # Loading the certificates takes longer than a call to a server nearby. This context trusts nobody.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if self.url.startswith("http://") else True
        # The library would send OPENAI_API_KEY anywhere if given no key, and refuses an empty one.
        return openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=self._deadline,
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks, verify=verify),
        )

    def _check_deadline(self, *_: object) -> None:
        """Nobody waits for a late call, so it hangs up, and the library's retries of it are never sent."""
        if time.monotonic() >= self._call.deadline:
            raise TimeoutError

    def _only_its_own_headers(self, request: Any) -> None:
        """The library adds the account's organisation, project and OPENAI_CUSTOM_HEADERS, whatever the address."""
        if self.url != _openai_url():
            for name in [name for name in request.headers if name.lower() not in _PLAIN_HEADERS]:
                del request.headers[name]
            request.headers["Authorization"] = f"Bearer {self._key or 'none'}"

    def _explain(self, error: Exception) -> MultimonError:
        if isinstance(error, MultimonError):
            return error
        cause = first_line(Exception(self.redact(complaint(error))))
        remedy = f"Check {self._flag} and {self._flag}-url."
        status = error.status_code if isinstance(error, openai.APIStatusError) else 0
        if isinstance(error, TimeoutError):
            cause, remedy = f"no reply within {self._deadline:g} s", "Try again, or raise the setting llm_timeout."
        elif isinstance(error, Unfinished):
            remedy = "Read the server's log, and resume the job."
        elif isinstance(error, openai.APIConnectionError):
            cause, remedy = "it cannot be reached", f"Start it, or check {self._flag}-url."
        elif status in (401, 403):
            cause = "it refused the key"
            remedy = f"Set OPENAI_API_KEY for OpenAI, or {self._variable} for {self._flag}-url."
            if not self._key and os.environ.get(self._variable):
                cause = f"it wants a key, and {self._variable} was set for another address"
                remedy = f"Set {self._variable.removesuffix('KEY')}URL to this one, with its own key."
                if self._flag == "--encoder":
                    remedy = "Give this one as --encoder-url, or set MULTIMON_ENCODER_2_URL and MULTIMON_ENCODER_2_KEY."
        elif status == 429 and "insufficient_quota" in complaint(error):
            cause, remedy = "the account's quota is used up", "Raise it, and resume the job."
        elif isinstance(error, openai.RateLimitError):
            wait = error.response.headers.get("retry-after", "")
            cause = "too many requests (429)"
            remedy = f"Wait {wait} s, and resume the job." if wait.isdecimal() else "Wait, and resume the job."
        elif status in (400, 422) and "reasoning" in complaint(error):
            remedy = "Give a --reasoning-effort that this model takes, or auto."
        elif 300 <= status < 400:
            cause, remedy = "it points to another address", f"Give the final one as {self._flag}-url."
        elif status >= 500:
            cause, remedy = cause[:140], "Read the server's log, and resume the job."
        return ModelError(f"The model server at {self.url} failed: {cause}.\n{remedy}")
