"""A model behind OpenAI's chat protocol."""

import base64
import math
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import openai

from multimon_core.config.model_names import ModelName
from multimon_core.errors import first_line
from multimon_core.media.pictures import Picture, encoded
from multimon_core.models.interfaces import Question
from multimon_core.models.server import OPENAI_URL, Server, Unfinished, complaint
from multimon_core.progress import Progress
from multimon_core.text.answers import CUT_OFF_ENDINGS, FAILED_ENDINGS, answer_in
from multimon_core.text.chat import Fault, Reply, Request, without_system_role
from multimon_core.text.strings import storable

_LONGEST_SIDE_SENT = 1536
_IMAGES_KEPT = 16
# However many requests are in flight, only a few hold decoded images at a time.
_DECODING = threading.Semaphore(4)
# Complaints that are about one request, so that the others can go on.
_FILTERED = re.compile(
    r"content[_ ](?:filter|policy|management)|ResponsibleAI|invalid_prompt|data_inspection|prohibited_content"
    r"|safety|moderation|flagged|inappropriate",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context[_ ](?:length|window|size)|too (?:large|long)|supports at most", re.IGNORECASE)
# No server's context is so short that it would cut a prompt down to fewer tokens.
_FEWEST_TOKENS_KEPT = 250
_FILLER = " and so on" * 8
_NO_SYSTEM_ROLE = re.compile(r"\bsystem\b|developer instruction|roles must alternate", re.IGNORECASE)
_DELIBERATION = re.compile(
    r"\b(?:let me|let's|the user|(?:i|we) (?:need|should|must|have) to|i should|thinking process|hmm+|maybe|perhaps)\b"
    r"|\b(?:okay|wait|first),",
    re.IGNORECASE,
)


class RemoteModel:
    """It serves as a language model, and as a vision-language model."""

    strong, slow = True, False

    def __init__(self, name: ModelName, server: Server) -> None:
        self.name, self._model, self._server = name.text, name.model, server
        self.revision = server.url
        self._effort: dict[str, str] = {}
        # Newer OpenAI models refuse max_tokens, while several other servers ignore its successor.
        self._limit_field = "max_completion_tokens" if self._server.url == OPENAI_URL else "max_tokens"
        # Options that this server has turned down, which later calls leave out. `system` stands for that role.
        self._refused: set[str] = set()
        self._is_ollama = False

    def set_effort(self, effort: str) -> None:
        """The effort is part of the revision, so that replies given with another are not reused."""
        self._effort = {"reasoning_effort": effort}
        self.revision = f"{self._server.url} ({effort} effort)"

    def complete(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        return self._server.each(self._whole_call, requests, progress, self._lost)

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> Iterator[tuple[int, Reply]]:
        # The questions about one image mostly come together.
        address_of = lru_cache(_IMAGES_KEPT)(_data_address)

        def call(client: openai.OpenAI, question: Question) -> Reply:
            with _DECODING:
                addresses = list(map(address_of, question.pictures))
            content: Any = [{"type": "image_url", "image_url": {"url": address}} for address in addresses]
            content.append({"type": "text", "text": question.text})
            return self._whole_call(client, Request([{"role": "user", "content": content}], max_tokens))

        return self._server.each(call, questions, progress, self._lost)

    def _whole_call(self, client: openai.OpenAI, request: Request) -> Reply:
        """Ollama cuts a prompt that is too long, and says nothing. A longer prompt then counts as no more tokens."""
        reply = self._call(client, request)
        read = reply.prompt_tokens or 0
        if reply.fault or not self._may_be_cut(request, read):
            return reply
        longer = self._call(client, replace(request, messages=_with_filler(request.messages), max_tokens=1))
        spent_in = read + (longer.prompt_tokens or 0)
        spent_out = reply.reply_tokens and reply.reply_tokens + (longer.reply_tokens or 0)
        if longer.prompt_tokens == read:
            reply = Reply(f"Refused: the server read only {read:,} tokens of the prompt", fault=Fault.TOO_LONG)
        return replace(reply, prompt_tokens=spent_in, reply_tokens=spent_out)

    def _may_be_cut(self, request: Request, read: int) -> bool:
        """The test costs a second prompt. Behind a proxy, only the count can show that it is worth it."""
        if read < _FEWEST_TOKENS_KEPT:
            return False
        words = sum(len(one["content"].split()) for one in request.messages if isinstance(one["content"], str))
        # What is kept is the context, or half of it and a few tokens.
        is_a_context = abs(read - 2 ** round(math.log2(read))) <= 4 and read > 1000
        return self._is_ollama or is_a_context or read < words

    def _lost(self, error: Exception) -> Reply:
        """Its tokens are unknown, so a budget is charged the most that it could have cost."""
        if isinstance(error, Unfinished):
            return Reply(self._stored(f"Failed: {error}"), fault=Fault.FAILED)
        return Reply("Failed: no reply came in time", fault=Fault.LATE)

    def _call(self, client: openai.OpenAI, request: Request) -> Reply:
        options: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        options = {name: value for name, value in options.items() if name not in self._refused}
        limit_field = "max_completion_tokens" if "max_tokens" in self._refused else self._limit_field
        options |= {limit_field: request.max_tokens, **self._effort}
        messages: Any = without_system_role(request.messages) if "system" in self._refused else request.messages
        try:
            call = client.chat.completions.with_streaming_response.create(
                model=self._model, messages=messages, **options
            )
            return self._server.read(call, self._reply, "chat completion")
        except openai.APIStatusError as error:
            said, status = complaint(error), error.status_code
            if status == 413 or (status in (400, 403, 422) and (_FILTERED.search(said) or _TOO_LONG.search(said))):
                fault = Fault.REFUSED if _FILTERED.search(said) else Fault.TOO_LONG
                return Reply(self._stored(f"Refused: {first_line(Exception(said))}"), 0, 0, fault=fault)
            refused: set[str] = set()
            if status in (400, 422):
                refused = {name for name in ("temperature", "seed", "max_tokens") if name in options and name in said}
            # A chat template that has no such role fails inside some servers, which then answer 500.
            has_system_turn = any(message["role"] == "system" for message in messages)
            if status in (400, 422, 500) and has_system_turn and _NO_SYSTEM_ROLE.search(said):
                refused.add("system")
            if not refused:
                raise
            self._refused.update(refused)
            return self._call(client, request)

    def _reply(self, body: Any) -> Reply:
        choice, (spent_in, spent_out) = body["choices"][0], _spent(body.get("usage") or {})
        self._is_ollama = body.get("system_fingerprint") == "fp_ollama"
        ending = str(choice.get("finish_reason")).lower()
        if ending in FAILED_ENDINGS or choice.get("error"):
            raise Unfinished(f"it broke off its reply ({choice.get('error') or f'finish_reason {ending}'})")
        refusal = "the server's content filter" if _FILTERED.search(ending) else choice["message"].get("refusal")
        if refusal:
            return Reply(self._stored(f"Refused: {refusal}"), spent_in, spent_out, fault=Fault.REFUSED)
        cut_off = ending in CUT_OFF_ENDINGS
        return Reply(self._stored(_text_of(choice["message"], cut_off)), spent_in, spent_out, cut_off)

    def _stored(self, text: str) -> str:
        return storable(self._server.redact(text))


def _text_of(message: dict[str, Any], cut_off: bool) -> str:
    """vLLM puts the whole reply among the thoughts if a model does not think. Real thoughts are marked as such."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type", "text").endswith("text"))
    thoughts = message.get("reasoning_content") or message.get("reasoning")
    if content.strip() or not isinstance(thoughts, str):
        return content
    return f"<think>{thoughts}" if cut_off or _DELIBERATION.search(answer_in(thoughts, short=True)) else thoughts


def _data_address(picture: Picture) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(encoded(picture.open(), 'JPEG', _LONGEST_SIDE_SENT)).decode()}"


def _with_filler(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """In the user's first turn, since Ollama drops whole turns from there on before it cuts one."""
    at = next((at for at, message in enumerate(messages) if message["role"] == "user"), 0)
    content = messages[at]["content"]
    content = content + (_FILLER if isinstance(content, str) else [{"type": "text", "text": _FILLER}])
    return [*messages[:at], messages[at] | {"content": content}, *messages[at + 1 :]]


def _spent(usage: dict[str, Any]) -> tuple[int | None, int | None]:
    """The prompt's tokens and the reply's. Gemini and Grok charge for thinking, and count it only in the total."""
    spent_in, spent_out, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if total is None:
        return spent_in, spent_out
    if spent_in is None:
        return max(0, total - (spent_out or 0)), spent_out or 0
    return spent_in, _count(max(total - spent_in, spent_out or 0))


def _count(value: object) -> int | None:
    """Some servers report zeros. A budget must then assume the worst, as it does when they say nothing."""
    return value if type(value) is int and 0 < value < 2**31 else None
