"""Drawing only what has changed, so that an idle app sends nothing."""

from collections.abc import Mapping, Sequence

from rich.text import Text
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from multimon_core.store.cases import Case
from multimon_core.text.strings import inert
from multimon_tui.figures import joined

# For each label, its sign and colour.
Marks = dict[str, tuple[str, str]]
A_FAILURE, NO_FAILURE = ("✗", "red"), ("✓", "green")
MARKS: Marks = {
    "keep": A_FAILURE,
    "fail": A_FAILURE,
    "reject": NO_FAILURE,
    "pass": NO_FAILURE,
    "off-topic": ("○", "blue"),
    "unclear": ("≈", "yellow"),
}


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


def tags(signs: Mapping[str, object]) -> tuple[str, str]:
    """The signs whose condition holds, with a space after them, and their style."""
    shown = "".join(sign for sign, holds in signs.items() if holds)
    return f"{shown} " if shown else "", "magenta"


def marked(text: str, spans: Sequence[tuple[int, int]], style: str) -> Text:
    """The brackets show without colour too."""
    text, result, position = inert(text), Text(), 0
    for start, end in spans:
        result.append(text[position:start]).append(f"[{text[start:end]}]", style)
        position = end
    return result.append(text[position:])


def remarks(case: Case, marks: Marks, names: Mapping[str, str] | None = None, *more: str) -> Text:
    """A line with the case's label or guess, whatever else there is to say, and its note."""
    names, said = names or {}, ""
    if case.label:
        labels = [(case.labelled_by, case.label), *case.other_labels.items()]
        said = "; ".join(f"{names.get(label, label)}, by {person}" for person, label in labels)
    elif case.guess:
        said = f"a guess: {names.get(case.guess, case.guess)}"
    line = joined(said, *more, f"note: {case.note}" if case.note else "")
    return Text(inert(line), marks[case.label][1] if case.label else "magenta")


def key_hints(*hints: tuple[str, str]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold"), " ", (meaning, "dim")) for key, meaning in hints)


def inert_lines(text: str) -> str:
    return "\n".join(map(inert, text.split("\n")))
