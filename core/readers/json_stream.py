"""A JSON document's records, one at a time, so that they can be counted without holding the document.

It says nothing about a fault: it stops there, and leaves the message to the reader of whole documents.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from multimon_core.readers.files import MAX_LINE_CHARACTERS, read_chunks
from multimon_core.readers.json_files import WRAPPERS

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Cursor:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0

    def peek(self) -> str:
        """The first character of what comes next. Empty at the end."""
        while (at := _BETWEEN_VALUES.match(self._text, self._at).end()) == len(self._text):  # type: ignore[union-attr]
            self._at = at
            if not self._read_on():
                return ""
        self._at = at
        return self._text[at]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = _decode(self._text, self._at)
                return value
            except json.JSONDecodeError:
                if len(self._text) - self._at > MAX_LINE_CHARACTERS or not self._read_on():
                    raise

    def inside(self) -> Iterator[None]:
        """Steps into an array or an object, and yields for as long as something in it is left to read."""
        self._at += 1
        while self.peek() not in ("]", "}", ""):
            yield
        self._at += 1

    def _read_on(self) -> bool:
        if (chunk := next(self._chunks, None)) is not None:
            self._text, self._at = self._text[self._at :] + chunk, 0
        return chunk is not None


def _parts(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """What could be a record, with its place: the name of its list, "[]" at the top level, or "" under a key."""
    cursor = _Cursor(read_chunks(path, encoding))
    with suppress(ValueError, RecursionError):
        if cursor.peek() == "{":
            for _ in cursor.inside():
                name = str(cursor.value()).casefold()
                if cursor.peek() == "[":
                    yield from ((name, cursor.value()) for _ in cursor.inside())
                else:
                    yield "", cursor.value()
            # If more follows, that object was the first record. An empty one stands in for it.
            if cursor.peek():
                yield "[]", {}
        while opening := cursor.peek():
            for _ in cursor.inside() if opening == "[" else [None]:
                yield "[]", cursor.value()


def streamed_records(path: Path, encoding: str) -> tuple[int, Iterator[Any]]:
    """How many there are at the least, and the records, which are read only if they are asked for."""
    counts = Counter(name for name, value in _parts(path, encoding) if isinstance(value, dict))
    place = next((name for name in ("[]", *WRAPPERS) if counts[name]), "")
    values = (value for name, value in _parts(path, encoding) if name == place)
    return counts[place], (value for value in values if isinstance(value, dict) and value)
