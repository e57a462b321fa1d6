"""Drawing only what has changed, so that an idle app sends nothing."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from multimon_core.text.strings import inert

# For each label, its sign and colour.
Marks = dict[str, tuple[str, str]]
KEEP_MARKS: Marks = {"keep": ("✓", "green"), "reject": ("✗", "red"), "off-topic": ("○", "blue")}
FAIL_MARKS: Marks = {"fail": ("✗", "red"), "pass": ("✓", "green"), "off-topic": ("○", "blue")}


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


def label_mark(marks: Marks, label: str | None, guess: str | None) -> tuple[str, str]:
    """Two cells and their style. A guess is dim, and has a question mark."""
    mark, colour = marks.get(label or guess or "", (" ", ""))
    return (f"{mark} ", colour) if label or not guess else (f"{mark}?", "dim")


def remarks(case: Any, marks: Marks, names: Mapping[str, str] | None = None, *more: str) -> Text:
    """A line with the case's label or guess, whatever else there is to say, and its note."""
    name = (names or {}).get(given := case.label or case.guess, given)
    said = f"{name}, by {case.labelled_by}" if case.label else f"a guess: {name}" if given else ""
    parts = filter(None, [said, *more, f"note: {case.note}" if case.note else ""])
    return Text(inert(" · ".join(parts)), marks[case.label][1] if case.label else "magenta")


def key_hints(*hints: tuple[str, str]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold"), " ", (meaning, "dim")) for key, meaning in hints)


def inert_lines(text: str) -> str:
    return "\n".join(map(inert, text.split("\n")))
