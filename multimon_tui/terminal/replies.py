"""Keeping a terminal's replies from acting as keys.

Textual hands on as typed any sequence that it does not know, or that a slow link delivers in two parts. The answer to
its own first query ends in `y`, which keeps a pair.
"""

import re
import time
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_STRING = r"(?:_G|P[>!\d]|\]\d)[^\x07\x1b]*"
_WHOLE = re.compile(rf"\x1b(?:\[[?>=][\d;$]*[A-Za-z]|\[[\d;:]+[tn]|{_STRING}(?:\x07|\x1b\\))")
_BEGUN = re.compile(rf"\x1b(?:\[[?>=<]?[\d;:$]*|[_P\]]|{_STRING}\x1b?)\Z")
_AFTER_ITS_ESCAPE = re.compile(r"\[[?>=]|\[\d+[;nt]|_G|P[>!]|\]\d+;")
_READ_BY_TEXTUAL = re.compile(r"\x1b\[(?:\?\d+;\d\$y|48;[\d;:]+t)")
# A reply that never ends must not swallow the keys for ever.
_PATIENCE_SECONDS = 10


class ReplyFilter:
    def __init__(self) -> None:
        self._held, self._escape_passed, self._heard_at = "", False, 0.0

    def keys_in(self, data: str) -> str:
        late = time.monotonic() - self._heard_at > _PATIENCE_SECONDS
        # A lone Esc cannot wait, since it is a key too. It only goes back.
        beheaded = self._escape_passed and not late and _AFTER_ITS_ESCAPE.match(data)
        data = "\x1b" + data if beheaded else data if late else self._held + data
        data = _WHOLE.sub(lambda reply: reply[0] if _READ_BY_TEXTUAL.fullmatch(reply[0]) else "", data)
        end = begun.start() if (begun := _BEGUN.search(data)) else len(data)
        data, self._held = data[:end], data[end:]
        self._escape_passed, self._heard_at = data.endswith("\x1b"), time.monotonic()
        return data


class _Parser(XTermParser):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self._filter = ReplyFilter()

    def feed(self, data: str) -> Iterable[Message]:
        keys = self._filter.keys_in(data)
        # Nothing at all means the end of input.
        return super().feed(keys) if keys or not data else ()


def filter_replies() -> None:
    """Textual's driver has no hook for this."""
    linux_driver.XTermParser = _Parser  # type: ignore[misc]
