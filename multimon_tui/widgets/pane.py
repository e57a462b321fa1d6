"""Drawing only what has changed, so that an idle app sends nothing."""

from rich.text import Text
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from multimon_core.text import inert


class QuietText(Static):
    _shown: Text | None = None

    def show(self, text: Text, layout: bool = False) -> None:
        if text != self._shown or text.style != self._shown.style:
            self._shown = text
            self.update(text, layout=layout)


def set_title(widget: Widget, title: str, subtitle: str = "") -> None:
    """As content, never as markup."""
    if getattr(widget, "_titles", None) != (title, subtitle):
        widget._titles = title, subtitle  # type: ignore[attr-defined]
        widget.border_title = Content(inert(title))
        widget.border_subtitle = Content(inert(subtitle))


def label_mark(marks: dict[str, tuple[str, str]], label: str | None, guess: str | None) -> tuple[str, str]:
    """Two cells and their style. A guess is dim, and has a question mark."""
    mark, colour = marks.get(label or guess or "", (" ", ""))
    return (f"{mark} ", colour) if label or not guess else (f"{mark}?", "dim")


def key_hints(*hints: tuple[str, str]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold"), " ", (meaning, "dim")) for key, meaning in hints)


def inert_lines(text: str) -> str:
    return "\n".join(map(inert, text.split("\n")))
