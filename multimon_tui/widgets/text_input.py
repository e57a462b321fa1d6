"""A line of input that handles a burst of keys in the order typed, and completes paths.

Textual sends letters to an input and editing keys the long way round, so in a burst from a slow link a
backspace or Enter overtakes the letters after it. Here every key is dealt with before the next is read.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import islice

from textual.binding import Binding
from textual.suggester import Suggester
from textual.widgets import Input

from multimon_core.text.strings import MAX_TEXT_CHARACTERS, inert, storable

# A folder of images may have millions of entries.
_MOST_LOOKED_AT = 20_000


class TextInput(Input):
    BINDINGS = [replace(binding, priority=True) for binding in Binding.make_bindings(Input.BINDINGS)]

    def __init__(
        self,
        entered: Callable[[], Awaitable[None] | None],
        value: str = "",
        placeholder: str = "",
        id: str | None = None,
    ) -> None:
        super().__init__(value, placeholder, compact=True, select_on_focus=False, max_length=MAX_TEXT_CHARACTERS, id=id)
        self._entered = entered
        # A blinking cursor would keep an idle link busy.
        self.cursor_blink = False

    def put(self, text: str) -> None:
        self.replace(text, *self.selection)

    async def action_submit(self) -> None:
        if outcome := self._entered():
            await outcome


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        """Of several paths with commas between them, the last. A slow disk must not hold up the keys."""
        rest = await asyncio.to_thread(completion, value.rpartition(", ")[2])
        return value + rest if rest else None


def completion(typed: str) -> str:
    """What all the names that start so have in common or, if that adds nothing, the rest of the first."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(os.path.expanduser(folder or ".")) as entries:
            fitting = (entry for entry in islice(entries, _MOST_LOOKED_AT) if entry.name.startswith(start))
            names = [f"{entry.name}/" if entry.is_dir() else entry.name for entry in fitting]
    except (OSError, ValueError):
        return ""
    names = sorted(name for name in names if inert(storable(name)) == name and (start or not name.startswith(".")))
    if not names or start in names:
        return ""
    return os.path.commonprefix(names).removeprefix(start) or names[0].removeprefix(start)
