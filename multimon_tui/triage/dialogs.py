"""The three shapes of dialog: a form, a list to pick from, and a page to read."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Label, Static

from multimon_core.errors import EXPECTED, explain
from multimon_core.readers.reading import NamedRole, UnclearRole
from multimon_core.text.strings import inert
from multimon_tui import figures
from multimon_tui.triage.host import Host
from multimon_tui.widgets.pane import QuietText, key_hints, set_title
from multimon_tui.widgets.row_list import RowList
from multimon_tui.widgets.text_input import PathSuggester, TextInput

Outcome = Awaitable[Any] | object


class Dialog(ModalScreen[None]):
    """A handler that fails leaves the dialog open with its error, so nothing typed is lost."""

    app: Host
    BINDINGS = [Binding("escape", "close", "Back", priority=True)]

    def __init__(self, title: str, hints: Sequence[tuple[str, str]], classes: str = "") -> None:
        super().__init__()
        self._box = Vertical(classes=f"dialog {classes}")
        set_title(self._box, title)
        self._error = QuietText(classes="error")
        self._hints = hints
        # The first screen has nothing behind it to go back to.
        self.closable = True

    def compose(self) -> ComposeResult:
        with self._box:
            yield from self.body()
            yield self._error
            yield Static(
                key_hints(*self._hints, ("Esc", "back") if self.closable else ("Ctrl+Q", "quit")), classes="hints"
            )

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self._error.display = False
        # At once, so that keys typed ahead land here.
        self.set_focus(self.focus_chain[0])

    def action_close(self) -> None:
        if self.is_active and self.closable:
            self.dismiss()

    async def failed(self, error: Exception) -> None:
        """Its error is on the screen. A dialog may offer a way out as well."""

    async def attempt(self, handler: Callable[[], Outcome], close: bool = True) -> None:
        """What the handler returns is awaited after closing, so it can open another screen."""
        try:
            outcome = handler()
        except EXPECTED as error:
            self._error.display = True
            self._error.show(Text(inert(str(explain(error))), "bold red"), layout=True)
            await self.failed(error)
            return
        self._error.display = False
        if close:
            self.action_close()
        if isawaitable(outcome):
            with self.app.reporting():
                await outcome


@dataclass(frozen=True)
class Field:
    name: str
    value: str = ""
    placeholder: str = ""
    is_path: bool = False


class Form(Dialog):
    BINDINGS = [
        Binding("down", "app.focus_next", "Next field", priority=True),
        Binding("up", "app.focus_previous", "Previous field", priority=True),
    ]

    def __init__(self, title: str, fields: Sequence[Field], submit: Callable[..., Outcome], note: str = "") -> None:
        hints = [("Enter", "confirm")]
        if len(fields) > 1:
            hints.append(("Tab", "next field"))
        if any(field.is_path for field in fields):
            hints.append(("→", "complete a path"))
        super().__init__(title, hints)
        self._fields, self._submit, self._note = fields, submit, note
        self._inputs = [TextInput(self._entered, inert(field.value), field.placeholder) for field in fields]
        for field, widget in zip(fields, self._inputs, strict=True):
            widget.suggester = PathSuggester() if field.is_path else None

    def body(self) -> ComposeResult:
        if self._note:
            yield Static(Text(self._note, "dim"), classes="note")
        width = max(len(field.name) for field in self._fields) + 1
        for field, widget in zip(self._fields, self._inputs, strict=True):
            with Horizontal(classes="field"):
                yield Label(Text(field.name.ljust(width)))
                yield widget

    async def _entered(self) -> None:
        # An untouched field gives back its text as it was, control characters included.
        values = [
            field.value if widget.value == inert(field.value) else widget.value.strip()
            for field, widget in zip(self._fields, self._inputs, strict=True)
        ]
        await self.attempt(lambda: self._submit(*values))


class _Choices(RowList):
    def __init__(self, draw: Callable[[Any], Text]) -> None:
        super().__init__()
        self.items: Sequence[Any] = ()
        self._draw = draw

    def row(self, index: int, width: int) -> Text:
        return self._draw(self.items[index])


@dataclass(frozen=True)
class Choice:
    """A key in a picker, and what it does with the item under the cursor."""

    key: str
    meaning: str
    handler: Callable[[Any], Outcome]
    closes: bool = True


class Picker(Dialog):
    """`items` is asked again twice a second, so the list follows the store."""

    def __init__(
        self,
        title: str,
        items: Callable[[], Sequence[Any]],
        draw: Callable[[Any], Text],
        choices: Sequence[Choice],
        empty: str = "Nothing here yet.",
        classes: str = "",
    ) -> None:
        super().__init__(
            title,
            [(choice.key.title() if len(choice.key) > 1 else choice.key, choice.meaning) for choice in choices],
            classes,
        )
        self._items, self._choices = items, choices
        self.list = _Choices(draw)
        self.list.empty_hint = empty
        for position, choice in enumerate(choices):
            self._bindings.bind(choice.key, f"choose({position})", choice.meaning, priority=True)

    def body(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self._reload()
        self.on_resize()
        self.set_interval(0.5, self._reload)

    def _reload(self) -> None:
        if (items := self._items()) != self.list.items:
            self.list.items = items
            self.list.set_count(len(items))
            self.on_resize()

    def on_resize(self) -> None:
        # With a max-height in the style sheet, the dialog would still make room for the whole list.
        self.list.styles.height = max(2, min(self.list.count, int(0.7 * self.app.size.height)))

    async def action_choose(self, position: int) -> None:
        if self.list.count:
            choice, item = self._choices[position], self.list.items[self.list.cursor]
            await self.attempt(lambda: choice.handler(item), choice.closes)
            if not choice.closes:
                self._reload()


class _Scroller(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]


class Page(Dialog):
    def __init__(self, title: str, content: RenderableType) -> None:
        super().__init__(title, [("j k", "scroll")], "wide")
        self._content = content

    def body(self) -> ComposeResult:
        yield _Scroller(Static(self._content))


def as_table(cells: figures.Table) -> Table:
    header, rows = cells
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(Text(inert(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(inert(cell)) for cell in row))
    return table


def tables_page(title: str, tables: Sequence[figures.Table], note: str, lead: str = "") -> Page:
    parts = [part for table in tables for part in (as_table(table), Text())]
    opening = [Text(inert(lead), "bold"), Text()] if lead else []
    return Page(title, Group(*opening, *parts, Text(inert(note), "dim")))


class Entry(NamedTuple):
    title: str
    chosen: Callable[[], Outcome]
    hint: str = ""


def menu(title: str, entries: Sequence[Entry], closes: bool = True) -> Picker:
    def draw(entry: Entry) -> Text:
        return Text.assemble(inert(entry.title), (f"  {entry.hint}", "dim"))

    return Picker(title, lambda: entries, draw, [Choice("enter", "choose", lambda entry: entry.chosen(), closes)])


class TableForm(Form):
    """One of its fields holds the roles of columns. Where a role is in doubt, it has the analyst pick the column."""

    def __init__(
        self, title: str, fields: Sequence[Field], submit: Callable[..., Outcome], note: str, roles_at: int
    ) -> None:
        super().__init__(title, fields, submit, note)
        self._roles = self._inputs[roles_at]

    async def failed(self, error: Exception) -> None:
        if not (isinstance(error, UnclearRole) and error.samples):
            return

        def pick(column: str) -> Outcome:
            picked = NamedRole(error.role, column, error.path.name if self._has_other_tables(error.path) else "")
            self._roles.value = ", ".join(filter(None, [self._roles.value.strip(), str(picked)]))
            return self._entered()

        width = min(24, max(map(len, error.samples)))
        entries = [Entry(name.ljust(width), partial(pick, name), inert(cell)) for name, cell in error.samples.items()]
        if error.may_be_absent:
            entries.append(Entry("None of these", partial(pick, "")))
        await self.app.ask(menu(f"Which column of {error.path.name} is the {error.role}?", entries))

    def _has_other_tables(self, path: Path) -> bool:
        typed = [one.value.strip() for field, one in zip(self._fields, self._inputs, strict=True) if field.is_path]
        return path.name in {Path(one).name for one in typed} and sum(Path(one).is_file() for one in typed) > 1


def confirmation(question: str, answer: str, handler: Callable[[], Outcome]) -> Picker:
    """The cursor starts on the harmless answer."""
    return menu(question, [Entry("No", lambda: None), Entry(answer, handler)])
