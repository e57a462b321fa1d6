"""A model behind OpenAI's chat protocol."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from multimon_core.config.model_names import ModelName
from multimon_core.media.pictures import encoded, open_all
from multimon_core.models.interfaces import Question
from multimon_core.models.server import OPENAI_URL, Server, complaint
from multimon_core.progress import Progress
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import storable

_LONGEST_SIDE_SENT = 1536
# How many requests have their images decoded and held at a time.
_REQUESTS_HELD = 8


class RemoteModel:
    """It serves as a language model, and as a vision-language model."""

    strong, slow = True, False

    def __init__(self, name: ModelName, server: Server) -> None:
        self.name, self.revision = name.text, server.url
        self._model, self._server = name.model, server
        # Newer OpenAI models refuse max_tokens, while several other servers ignore its successor.
        self._limit_field = "max_completion_tokens" if self._server.url == OPENAI_URL else "max_tokens"
        # Options that this server has turned down, which later calls leave out.
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        return self._server.each(self._call, requests, progress)

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> Iterator[tuple[int, Reply]]:
        for start in range(0, len(questions), _REQUESTS_HELD):
            requests = [_with_images(question, max_tokens) for question in questions[start : start + _REQUESTS_HELD]]
            for position, reply in self.complete(requests, progress):
                yield start + position, reply

    def _call(self, client: openai.OpenAI, request: Request) -> Reply:
        options: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        options = {name: value for name, value in options.items() if name not in self._refused}
        limit_field = "max_completion_tokens" if "max_tokens" in self._refused else self._limit_field
        options[limit_field] = request.max_tokens
        messages: Any = request.messages
        try:
            call = client.chat.completions.with_streaming_response.create(
                model=self._model, messages=messages, **options
            )
            return self._server.read(call, self._reply, "chat completion")
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            refused = {
                name for name in ("temperature", "seed", "max_tokens") if name in options and name in complaint(error)
            }
            if not refused or "context" in complaint(error):
                raise
            self._refused |= refused
            return self._call(client, request)

    def _reply(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        # A refusal is kept in the reply's place, so that the list of calls shows why nothing came of it.
        content = choice["message"].get("content") or choice["message"].get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        spent_in, spent_out = (_count(usage.get(name)) for name in ("prompt_tokens", "completion_tokens"))
        return Reply(
            storable(self._server.redact(content)), spent_in, spent_out, choice.get("finish_reason") == "length"
        )


def _with_images(question: Question, max_tokens: int) -> Request:
    content: Any = []
    for image in open_all(question.pictures):
        data = base64.b64encode(encoded(image, "JPEG", _LONGEST_SIDE_SENT)).decode()
        content.append({"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}})
    content.append({"type": "text", "text": question.text})
    return Request([{"role": "user", "content": content}], max_tokens)


def _count(value: object) -> int | None:
    """Some servers report zeros. A budget must then assume the worst, as it does when they say nothing."""
    return value if type(value) is int and 0 < value < 2**31 else None
