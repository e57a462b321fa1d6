"""A line of input that handles a burst of keys in the order typed.

Textual sends letters to an input and editing keys the long way round, so in a burst from a slow link a
backspace or Enter overtakes the letters after it. Here every key is dealt with before the next is read.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from textual.binding import Binding
from textual.widgets import Input

from multimon_core.text.strings import MAX_TEXT_CHARACTERS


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
