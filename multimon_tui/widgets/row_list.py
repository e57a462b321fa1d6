"""A list with a cursor that renders only the rows in sight, however many it has."""

import textwrap
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class RowList(ScrollView, can_focus=True):
    # Priority bindings run in the order typed, so a burst of keys from a slow link does what it would have done slowly.
    BINDINGS = [
        Binding("down,j", "step(1)", "Next row", priority=True),
        Binding("up,k", "step(-1)", "Previous row", priority=True),
        Binding("pagedown", "page(1)", "Page down", priority=True),
        Binding("pageup", "page(-1)", "Page up", priority=True),
        Binding("g,home", "first", "First row", priority=True),
        Binding("G,end", "last", "Last row", priority=True),
    ]
    COMPONENT_CLASSES = {"row-list--cursor", "row-list--selected"}

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self.count = 0
        self.empty_hint = ""
        # Called, not posted, so that what follows the cursor is painted in the same frame.
        self.moved: Callable[[], None] = lambda: None

    def row(self, index: int, width: int) -> Text:
        raise NotImplementedError

    def is_selected(self, index: int) -> bool:
        return False

    def set_count(self, count: int) -> None:
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self.virtual_size = Size(0, count)
        self.refresh()

    def move_to(self, index: int) -> None:
        previous, self.cursor = self.cursor, max(0, min(index, self.count - 1))
        self._reveal()
        self.refresh_line(previous)
        self.refresh_line(self.cursor)
        self.moved()

    def _reveal(self) -> None:
        """Jumping half a screen, rather than a line, spares a slow link a full redraw on every key."""
        top, height = round(self.scroll_y), self.scrollable_content_region.height
        if height and not top <= self.cursor < top + height:
            self.scroll_to(y=max(0, self.cursor - height // 2), animate=False, immediate=True, force=True)

    def action_step(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.move_to(self.cursor + pages * max(1, self.scrollable_content_region.height - 1))

    def action_first(self) -> None:
        self.move_to(0)

    def action_last(self) -> None:
        self.move_to(self.count - 1)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.move_to(offset.y + round(self.scroll_y))

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def render_line(self, y: int) -> Strip:
        index, width, style = y + round(self.scroll_y), self.scrollable_content_region.width, self.rich_style
        if index < self.count:
            sign = " "
            if index == self.cursor:
                sign, style = "▸", style + self.get_component_rich_style("row-list--cursor")
            elif self.is_selected(index):
                sign, style = "┃", style + self.get_component_rich_style("row-list--selected")
            line = Text(sign) + self.row(index, width - 1)
        else:
            hint = [] if self.count else textwrap.wrap(self.empty_hint, max(1, width - 2))
            line = Text.assemble((f" {hint[y]}" if y < len(hint) else "", "dim"))
        line.truncate(width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console)).apply_style(style)
