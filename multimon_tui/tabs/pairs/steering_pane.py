"""The steering text, and what it is doing to each batch."""

from collections.abc import Callable, Sequence

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.strip import Strip

from multimon_core.pairs.steering import Steering, earlier_texts, recent_batches
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_tui.figures import score
from multimon_tui.widgets.pane import QuietText, set_title
from multimon_tui.widgets.text_input import TextInput

_LEVELS = "▁▂▃▄▅▆▇█"
_RECENT_PAIRS = 16


class SteeringInput(TextInput):
    BINDINGS = [
        Binding("up", "recall(-1)", "An earlier steering text", priority=True),
        Binding("down", "recall(1)", "A later steering text", priority=True),
    ]

    def __init__(self, session: Session, entered: Callable[[], None]) -> None:
        super().__init__(entered, placeholder="s, then a subdomain", id="steer")
        self._session = session

    def render_line(self, y: int) -> Strip:
        text, width = Text(self.value), self.content_size.width
        if self.has_focus or text.cell_len <= width:
            return super().render_line(y)
        text.truncate(width, overflow="ellipsis")
        return Strip([Segment(text.plain, self.rich_style)])

    def action_recall(self, step: int) -> None:
        texts = [*map(inert, earlier_texts(self._session)), ""]
        position = texts.index(self.value) if self.value in texts else len(texts) - 1
        self.value = texts[max(0, min(position + step, len(texts) - 1))]
        self.cursor_position = len(self.value)


class SteeringPane(Vertical):
    def __init__(self, session: Session, entered: Callable[[], None], id: str) -> None:
        super().__init__(id=id)
        self._session = session
        self.input, self._plots = SteeringInput(session, entered), QuietText()

    def compose(self) -> ComposeResult:
        yield self.input
        yield self._plots

    def show(self, steering: Steering, job: Job | None) -> None:
        if job and job.active:
            set_title(self, "Steering · running", "space pauses")
        elif job and job.state == State.CANCELLED:
            set_title(self, "Steering · paused", "space resumes")
        else:
            set_title(self, "Steering")
        if not self.input.has_focus and self.input.value != inert(steering.text):
            self.input.value = inert(steering.text)
            self.input.cursor_position = 0
        batches = recent_batches(self._session, max(1, self.content_size.width - 15))
        stray = f"stray {score(steering.stray, 1) if steering.stray < 1 else 1}"
        lines = [
            _plot("on-domain", [(batch.on_domain, batch.tried) for batch in batches], "cyan"),
            _plot("yield", [(batch.failures, batch.tried) for batch in batches], "yellow"),
            Text(f"{stray} · avoid {inert(steering.avoid)}" if steering.avoid else f"{stray} · b changes", "dim"),
        ]
        self._plots.show(Text("\n").join(lines))


def _plot(name: str, batches: Sequence[tuple[int | None, int]], colour: str) -> Text:
    """The share in the latest pairs, and a bar for each batch on a fixed scale from 0 to 100%."""
    recent_hits = recent = 0
    for hits, tried in reversed(batches):
        if hits is None or recent >= _RECENT_PAIRS:
            break
        recent_hits, recent = recent_hits + hits, recent + tried
    bars = "".join("·" if hits is None else _LEVELS[round(hits / tried * 7)] for hits, tried in batches)
    return Text.assemble(f"{name:<9} {f'{recent_hits / recent:.0%}' if recent else '–':>4} ", (bars, colour))
