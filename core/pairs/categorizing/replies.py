"""Reading a language model's replies, which may be fenced, chatty, cut off or nonsense."""

import json
import re
from collections.abc import Iterator
from typing import Any

from multimon_core.text.answers import has_ended_thinking
from multimon_core.text.chat import Reply
from multimon_core.text.strings import sameness_key, storable

_MAX_CAPTION_CHARACTERS = 400
# An object with no object inside it. Items are found wherever they stand, so those before a cut still count.
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+\}', re.DOTALL)
_LINE_PAIR = re.compile(r"^[^\w\n]*(?:\d+\W+)?A[*]*:[* ]*(.+)\n+[^\w\n]*B[*]*:[* ]*(.+)$", re.MULTILINE)
_NAMING = re.compile(r"[\s*\"]*([^:\n*\"]{2,40})[*\"]*:[* ]*(.*)")
_OPENS_WITH_ITEMS = re.compile(r"(?:[^\n]{0,120}[:!]\s*)?(?:```\w*\s*)?(?:[\[{]|[\W\d]*A:)")


def _with_items(reply: Reply) -> str:
    """Thinking that has only a closing tag shows none when it is cut off, and its drafts must not pass for items."""
    may_be_thinking = reply.cut_off and not has_ended_thinking(reply.text)
    return "" if may_be_thinking and not _OPENS_WITH_ITEMS.match(reply.answer) else reply.answer


def json_items(reply: Reply) -> Iterator[dict[str, Any]]:
    for match in _FLAT_OBJECT.finditer(_with_items(reply)):
        try:
            yield {name.lower(): value for name, value in json.loads(match[0], strict=False).items()}
        except (ValueError, RecursionError):
            continue


def one_line(value: object) -> str:
    return " ".join(storable(value).split()) if isinstance(value, str) else ""


def text_pairs(reply: Reply) -> list[tuple[str, str]]:
    """Pairs written as JSON objects, or as lines that start with A: and B:."""
    found = [(item.get("a", item.get("text_a")), item.get("b", item.get("text_b"))) for item in json_items(reply)]
    if not found:
        answer = _with_items(reply)
        whole_lines = answer.rpartition("\n")[0] if reply.cut_off else answer
        found = _LINE_PAIR.findall(whole_lines)
    pairs = [(one_line(first), one_line(second)) for first, second in found]
    return [
        pair
        for pair in pairs
        if all(0 < len(text) <= _MAX_CAPTION_CHARACTERS for text in pair)
        and sameness_key(pair[0]) != sameness_key(pair[1])
    ]


def name_and_description(reply: Reply) -> tuple[str, str] | None:
    match = _NAMING.match(reply.answer)
    if not match or len(match[1].split()) > 4:
        return None
    description = one_line(match[2])
    return one_line(match[1]), description[: description.rfind(".") + 1] if reply.cut_off else description


def yes_or_no(reply: Reply) -> bool | None:
    match = re.match(r"\W*(yes|no)\b", reply.short_answer, re.IGNORECASE)
    return match[1].lower() == "yes" if match else None
