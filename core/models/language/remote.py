"""OpenAI, or any server that speaks its chat protocol."""

import json
import os
import queue
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from multimon_core.chat import Reply, Request
from multimon_core.errors import InputError, ModelError, first_line
from multimon_core.progress import Progress
from multimon_core.text import storable

OPENAI_URL = "https://api.openai.com/v1"
_CONCURRENT_CALLS = 4
_RETRIES = 2


def endpoint(url: str, variable: str = "MULTIMON_LLM_KEY") -> tuple[str, str]:
    """The address to call, and the key that was set for it. OpenAI's key goes to no other server."""
    openai_url = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
    if url and url.rstrip("/") != openai_url:
        return url, os.environ.get(variable, "").strip()
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and openai_url == OPENAI_URL:
        raise InputError("OPENAI_API_KEY is not set. Set it, name another server's address, or use a local model.")
    return openai_url, key


class RemoteModel:
    strong = True

    def __init__(self, model: str, url: str, deadline: float, role: str = "llm") -> None:
        """`role` names the flags and the key: llm, or model for the one under test."""
        self._flag, self._variable = f"--{role}", f"MULTIMON_{role.upper()}_KEY"
        self.name, self._model, self._deadline = f"openai:{model}", model, deadline
        self._url, self._key = endpoint(url, self._variable)
        self.revision = self._url
        # Newer OpenAI models refuse max_tokens, while several other servers ignore its successor.
        self._limit_field = "max_completion_tokens" if self._url == OPENAI_URL else "max_tokens"
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        outcomes: queue.SimpleQueue[tuple[int, Reply | Exception]] = queue.SimpleQueue()
        waiting = list(enumerate(requests))[::-1]
        started: dict[int, float] = {}
        failure: Exception | None = None

        def call(position: int, request: Request) -> None:
            try:
                outcomes.put((position, self._call(client, request)))
            except Exception as error:
                outcomes.put((position, error))

        # The library would send OPENAI_API_KEY anywhere if given no key, and refuses an empty one.
        with openai.OpenAI(
            base_url=self._url, api_key=self._key or "none", timeout=self._deadline, max_retries=_RETRIES
        ) as client:
            while started or (waiting and not failure):
                while waiting and not failure and len(started) < _CONCURRENT_CALLS:
                    position, request = waiting.pop()
                    started[position] = time.monotonic()
                    threading.Thread(target=call, args=(position, request), daemon=True).start()
                try:
                    position, outcome = outcomes.get(timeout=0.05)
                except queue.Empty:
                    # The library's timeout is per read, so a trickling server would never meet it.
                    if time.monotonic() - min(started.values()) > self._deadline:
                        raise self._explain(failure or TimeoutError()) from None
                    progress.tick()
                    continue
                del started[position]
                if isinstance(outcome, Reply):
                    yield position, outcome
                else:
                    # Calls in flight are paid for, so their replies are still collected.
                    failure = failure or outcome
        if failure:
            raise self._explain(failure) from None

    def _call(self, client: openai.OpenAI, request: Request) -> Reply:
        options: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        options = {name: value for name, value in options.items() if name not in self._refused}
        limit_field = "max_completion_tokens" if "max_tokens" in self._refused else self._limit_field
        options[limit_field] = request.max_tokens
        messages: Any = request.messages
        try:
            response = client.chat.completions.with_raw_response.create(model=self._model, messages=messages, **options)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            refused = {name for name in ("temperature", "seed", "max_tokens") if name in options and name in str(error)}
            if not refused or "context" in str(error):
                raise
            self._refused |= refused
            return self._call(client, request)
        try:
            body = json.loads(response.text)
            choice, usage = body["choices"][0], body.get("usage") or {}
            text = storable(self._redact(choice["message"].get("content") or ""))
            return Reply(
                text,
                usage.get("prompt_tokens"),
                usage.get("completion_tokens"),
                choice.get("finish_reason") == "length",
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"its answer is no chat completion: {self._redact(response.text)[:80]!r}") from None

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _explain(self, error: Exception) -> ModelError:
        cause = first_line(Exception(self._redact(str(error))))
        remedy = f"Check {self._flag} and {self._flag}-url."
        if isinstance(error, TimeoutError | openai.APITimeoutError):
            cause, remedy = f"no reply within {self._deadline:g} s", "Try again, or raise the setting llm_timeout."
        elif isinstance(error, openai.APIConnectionError):
            cause, remedy = "it cannot be reached", f"Start it, or check {self._flag}-url."
        elif isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            cause, remedy = (
                "it refused the key",
                f"Set OPENAI_API_KEY for OpenAI, or {self._variable} for {self._flag}-url.",
            )
        elif isinstance(error, openai.RateLimitError):
            remedy = "Wait, or raise the account's quota, and resume the job."
        return ModelError(f"The language-model server at {self._url} failed: {cause}.\n{remedy}")
