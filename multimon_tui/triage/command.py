"""What a key does. A tab's bindings, help and palette are all made from a table of these."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

_KEY_NAMES = {
    "slash": "/",
    "question_mark": "?",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "plus": "+",
    "minus": "-",
    "equals_sign": "=",
    "at": "@",
    "full_stop": ".",
    "escape": "Esc",
}


class Command(NamedTuple):
    keys: str
    title: str
    # Given the tab's screen. What it returns is awaited, if it can be.
    run: Callable[[Any], object]
    while_typing: bool = False


@runtime_checkable
class WithCommands(Protocol):
    """A screen whose commands the palette lists."""

    commands: tuple[Command, ...]

    async def action_do(self, position: int) -> None: ...


Sections = dict[str, tuple[Command, ...]]


def flattened(sections: Sections) -> tuple[Command, ...]:
    return tuple(command for commands in sections.values() for command in commands)


def key_names(keys: str) -> str:
    return " ".join(_KEY_NAMES.get(key, key.title() if len(key) > 1 else key) for key in keys.split(","))
