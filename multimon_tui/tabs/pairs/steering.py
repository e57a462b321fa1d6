"""The steering pane, and the keys that steer, pause and budget a generation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.strip import Strip

from multimon_core.jobs import queue
from multimon_core.jobs.rejoining import asked_for, differences
from multimon_core.pairs import launching
from multimon_core.pairs.jobs import GENERATE, GenerateArgs
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.queries import recent_batches
from multimon_core.pairs.results import Coverage
from multimon_core.pairs.steering.coverage import coverage_of
from multimon_core.pairs.steering.state import Steering, earlier_texts, remember_text
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.tools import JOB_KINDS
from multimon_tui.figures import score
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.screen import TriageScreen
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
        if (coverage := coverage_of(self._session, steering.text)) and coverage["too_few"]:
            count, advice = _shortage(coverage)
            has_pairs = bool(batches) and batches[-1].steer == steering.text
            lines = [count, lines[1], advice] if has_pairs else [count, advice, lines[2]]
        self._plots.show(Text("\n").join(lines))


def _shortage(coverage: Coverage) -> tuple[Text, Text]:
    """The count, and the quickest remedy. The job's note has the rest."""
    composed = f" · {coverage['composed']:,} composed" if coverage["composed"] else ""
    count = Text(f"too few captions: {coverage['captions']:,}{composed}", "bold yellow")
    return count, Text(inert(coverage["advice"][0]))


def _plot(name: str, batches: Sequence[tuple[int | None, int]], colour: str) -> Text:
    """The share in the latest pairs, and a bar for each batch on a fixed scale from 0 to 100%."""
    recent_hits = recent = 0
    for hits, tried in reversed(batches):
        if hits is None or recent >= _RECENT_PAIRS:
            break
        recent_hits, recent = recent_hits + hits, recent + tried
    bars = "".join("·" if hits is None else _LEVELS[round(hits / tried * 7)] for hits, tried in batches)
    return Text.assemble(f"{name:<9} {f'{recent_hits / recent:.0%}' if recent else '–':>4} ", (bars, colour))


def steer_with(screen: TriageScreen[Pair], steering: Steering) -> None:
    """Steer what is running, resume what was paused, or start afresh."""
    session, job = screen.session, launching.generation(screen.session)
    if job and _carries_on(screen, job):
        launching.steer(session, steering)
        screen.jobs.watch(job.id, None)
        screen.status.say("This steering applies from the next batch.")
    else:
        remember_text(session, steering.text)
        screen.enqueue(GENERATE, launching.next_generation(session, steering))


def _carries_on(screen: TriageScreen[Pair], job: Job) -> bool:
    """With the app's settings: a job must not come back with a model or a server that the app was opened without."""
    if job.state in (State.DONE, State.FAILED):
        return False
    kind = JOB_KINDS[job.kind]
    settings = asked_for(job, kind, screen.app.flags)
    if not job.active and differences(job, kind, settings):
        return False
    return queue.rejoin(screen.session.store, job, kind, settings)


def pause_or_resume(screen: TriageScreen[Pair]) -> None:
    job = launching.generation(screen.session)
    if job and job.active and not job.cancel:
        queue.cancel(screen.session.store, job.id)
        screen.redraw()
    else:
        steer_with(screen, launching.current_steering(screen.session))


def change_stray(screen: TriageScreen[Pair], step: float) -> None:
    steering = launching.current_steering(screen.session)
    launching.steer(screen.session, replace(steering, stray=round(min(1, max(0, steering.stray + step)), 2)))
    screen.changed(())


def controls(screen: TriageScreen[Pair]) -> Outcome:
    session, steering = screen.session, launching.current_steering(screen.session)

    def submit(typed: dict[str, Any]) -> None:
        args = GenerateArgs(**typed | {"max_seconds": typed["max_seconds"] * 60})
        with session.change():
            launching.steer(session, replace(steering, avoid=args.avoid, stray=args.stray))
            session.set(launching.BUDGET, {name: getattr(args, name) for name in budget})

    budget, now = ("count", "max_tokens", "max_seconds", "source"), launching.next_generation(session, steering)
    options = forms.declared(GenerateArgs, ["avoid", "stray", *budget], {"max_seconds": "Minutes"})
    # A budget of 0 is no limit, which an empty field says better.
    limits = {"count": now.count, "max_tokens": now.max_tokens, "max_seconds": now.max_seconds / 60}
    values = vars(now) | {name: limit or None for name, limit in limits.items()}
    note = (
        "Avoid and Stray (0 stays close to what you kept, 1 ignores it) apply from the next batch; "
        "the rest from the next start."
    )
    return screen.app.ask(forms.option_form("Steering and budget", options, values, submit, note))
