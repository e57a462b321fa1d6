"""Find, prove and fix on one screen, which fills as the demo's jobs end. It lies over the Pairs tab."""

from collections.abc import Callable, Iterator, Sequence
from inspect import isawaitable
from itertools import chain, islice
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.geometry import Size
from textual.screen import Screen

from multimon_core.demos.jobs import Example, Measured
from multimon_core.demos.main_job import Step, demo_steps
from multimon_core.errors import EXPECTED, InputError, explain
from multimon_core.harm.results import Harmed
from multimon_core.media.pictures import Picture
from multimon_core.pairs.categories import CategoryKind, list_categories
from multimon_core.pairs.pair import NAME, Pair
from multimon_core.pairs.queries import get_pairs
from multimon_core.pairs.tool import TOOL
from multimon_core.store.findings import tallies
from multimon_core.store.jobs import State, session_jobs
from multimon_core.store.sessions import Key, Session
from multimon_core.text.strings import inert
from multimon_core.triage.views import View, view_ids
from multimon_tui.figures import counted, short_name
from multimon_tui.tabs.demo import views
from multimon_tui.tabs.harm.query_keys import open_query_box
from multimon_tui.tabs.harm.views import outranked_with_evidence
from multimon_tui.tabs.pairs.rows import pair_row
from multimon_tui.terminal.graphics import CELLS
from multimon_tui.triage import keys, logs, navigation
from multimon_tui.triage.command import Command, Sections, flattened
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.host import Host
from multimon_tui.triage.screen import TriageScreen, hints_that_fit
from multimon_tui.widgets.pane import QuietText, set_title
from multimon_tui.widgets.picture_view import PictureView
from multimon_tui.widgets.status_line import StatusLine, job_progress, job_title

# True from the start of a demo until the analyst leaves this screen for the pairs.
IN_VIEW = Key[bool]("demo in view")
_POLL_SECONDS = 0.25
# As columns and rows, with the most pictures first.
_GRIDS = ((5, 1), (3, 2), (3, 1), (2, 1), (1, 1))
# In columns, the least side of a picture whose things can be made out: in half-cells, and when drawn in full.
_COARSE_SIDE, _FINE_SIDE = 16, 8
_ROOM_FOR_CATEGORIES = 32
_PROVE, _FIX = "2 Prove", "3 Fix"


def opens_on_the_demo(session: Session) -> bool:
    """Not once other work has been begun in the session."""
    if not session.get(IN_VIEW):
        return False
    own = {step.job.id for step in demo_steps(session) if step.job}
    return any(job.id in own for job in session_jobs(session, 1))


class _Stage(Vertical):
    """Prove or fix: what its job is doing, and in the end what the query finds."""

    app: Host

    def __init__(self) -> None:
        super().__init__(classes="stage")
        self._above, self._below = QuietText(), QuietText()
        self._views = [PictureView() for _ in range(max(columns for columns, _ in _GRIDS))]
        self._frames = Container(*self._views, classes="frames")

    def compose(self) -> ComposeResult:
        yield from (self._above, self._frames, self._below)

    def say(self, title: str, text: Text) -> None:
        set_title(self, title)
        self._above.show(text, layout=True)
        self._frames.display = self._below.display = False

    def show(self, title: str, example: Example, measured: Measured, every_category: bool) -> None:
        set_title(self, title)
        self._frames.display = self._below.display = True
        signs = Text.assemble(*(views.SIGNS[photo["fits"]] for photo in measured["top"]))
        lines = (
            Text(f"“{inert(example['text'])}”", "bold"),
            Text.assemble("outranked ", (views.with_n(measured["query"]), "bold")),
            Text.assemble(signs, f" {views.fitting_in_top(measured)}"),
        )
        self._above.show(Text("\n").join(lines), layout=True)
        figures = measured["categories"]
        names = list(figures) if every_category else [example["category"]]
        rows = [
            (f"{name}, {counted(figures[name]['queries'], 'query')}", outranked_with_evidence(figures[name]))
            for name in names
        ]
        self._below.show(_table([("category", "outranked"), *rows] if every_category else rows), layout=True)
        self._below.styles.margin = (int(every_category), 0)
        self._show_pictures(example, measured)

    def _show_pictures(self, example: Example, measured: Measured) -> None:
        columns, rows = _grid(self._frames.size, _COARSE_SIDE if self.app.graphics == CELLS else _FINE_SIDE)
        side = _side(self._frames.size, columns, rows)
        styles = self._frames.styles
        styles.grid_size_columns, styles.grid_columns, styles.grid_rows = columns, str(side), str(side // 2 + 1)
        photos = measured["top"][: columns * rows]
        for view in self._views[len(photos) :]:
            view.display = False
        for view, photo in zip(self._views, photos, strict=False):
            view.display = True
            view.show(Picture(*photo["picture"]))
            view.set_classes(photo["fits"])
            set_title(view, views.what_it_shows(example, photo))


def _side(room: Size, columns: int, rows: int) -> int:
    """In columns, each of which is half as wide as a row is high. A picture has a gap beside it and a title above."""
    return max(2, min((room.width + 1) // columns - 1, 2 * (room.height // rows - 1)) // 2 * 2)


def _grid(room: Size, least_side: int) -> tuple[int, int]:
    """As many of the top 5 as can be made out, and then as large as they can be."""
    wide_enough = [grid for grid in _GRIDS if _side(room, *grid) >= least_side] or [(2, 1)]
    return max(wide_enough, key=lambda grid: (min(grid[0] * grid[1], _GRIDS[0][0]), _side(room, *grid)))


def _table(rows: Sequence[tuple[str, str]]) -> Text:
    width = max(len(name) for name, _ in rows)
    return Text("\n").join(Text.assemble((f"{inert(name):<{width}}  ", "dim"), figure) for name, figure in rows)


class DemoScreen(Screen[None]):
    app: Host

    def __init__(self, tab: TriageScreen[Any], show_figures: Callable[[TriageScreen[Any]], Outcome]) -> None:
        super().__init__()
        self.tab, self.session, self.show_figures = tab, tab.session, show_figures
        self.status = StatusLine("status")
        self._top, self._find, self._notes = QuietText(id="top"), QuietText(classes="stage"), QuietText(id="notes")
        self._prove, self._fix, self._hints = _Stage(), _Stage(), QuietText(id="hints")
        self._example: Example | None = None
        self._drawn: object = None
        self.commands = flattened(SECTIONS)
        for position, command in enumerate(self.commands):
            self._bindings.bind(command.keys, f"do({position})", command.title, priority=True)

    def compose(self) -> ComposeResult:
        yield from (self._top, self._find, Horizontal(self._prove, self._fix), self._notes, self.status, self._hints)

    def on_mount(self) -> None:
        self._poll()
        self.set_interval(_POLL_SECONDS, self._poll)

    async def action_do(self, position: int) -> None:
        self.status.fail("")
        try:
            if isawaitable(outcome := self.commands[position].run(self)):
                await outcome
        except EXPECTED as error:
            self.status.fail(str(explain(error)))
        self._poll()

    def _poll(self) -> None:
        """The pictures' room is known only once the texts are laid out, so it counts as a change too."""
        self.status.draw()
        self.status.display = bool(str(self.status.content))
        sizes = [frames.size for frames in self.query(".frames")]
        state = self.session.revision, self.session.store.data_version, self.app.size, sizes, self.app.graphics
        if state != self._drawn and self.session.revision is not None and self.is_active:
            with self.app.reporting():
                self._draw(*demo_steps(self.session))
                self._drawn = state

    def on_screen_resume(self) -> None:
        self._drawn = None

    def _draw(self, run: Step, harm: Step, repair: Step, example: Step) -> None:
        self._example = example.result
        width, height = self.app.size
        encoder = short_name(run.job.settings["encoder"]) if run.job else ""
        title = Text.assemble((" multimon", "bold"), f" · {inert(self.session.name)} · find, prove, fix")
        right = Text(inert(encoder), "dim")
        right.align("right", max(0, width - title.cell_len - 1))
        self._top.show(title + right)
        self._draw_find(run, rows=max(2, height // 9) if self._example else height // 3)
        if shown := self._example:
            every_category = height >= _ROOM_FOR_CATEGORIES
            self._prove.show(f"{_PROVE} · the encoder as it is", shown, shown["before"], every_category)
            self._fix.show(f"{_FIX} · with queries corrected", shown, shown["after"], every_category)
        else:
            proving = _harm(harm.result) if harm.result else self._progress(harm, run)
            self._prove.say(_PROVE, Text.assemble("A search of drawn street scenes.\n\n", proving))
            fixing = self._progress(example, repair) if repair.result else self._progress(repair, harm)
            self._fix.say(_FIX, Text.assemble("A correction of each query's vector.\n\n", fixing))
        notes = Text(inert(views.how_to_read(shown)) if shown else views.ABOUT, "dim")
        if judged := repair.result:
            style = "bold green" if judged["passed"] else "bold red"
            notes = Text.assemble(notes, "\n", (inert(views.verdict(judged)), style))
        self._notes.show(notes, layout=True)
        is_working = any(step.job and step.job.active for step in (run, harm, repair, example))
        hints = (
            *([("Enter", "try a query")] if shown else []),
            ("Esc", "the pairs"),
            *([("=", "figures")] if harm.result else []),
            ("^q", "quit; the work goes on" if is_working else "quit"),
            ("J", "jobs"),
        )
        self._hints.show(hints_that_fit(hints, width - 2))

    def _draw_find(self, run: Step, rows: int) -> None:
        controls = {one.id for one in list_categories(self.session) if one.kind == CategoryKind.CONTROL}
        failures = sum(own.failures for id_, own in tallies(self.session, NAME).items() if id_ not in controls)
        set_title(self._find, f"1 Find · {counted(failures, 'pair')} that embed alike and mean different things")
        state = [] if run.result else [self._progress(run)]
        lines = [pair_row(pair, self.app.size.width - 2) for pair in self._pairs(rows - len(state))]
        self._find.styles.min_height = rows + 1
        self._find.show(Text("\n").join([*state, *lines]), layout=True)

    def _pairs(self, count: int) -> list[Pair]:
        """The top of the list. Once there is a query, the best pair of its category leads."""
        name = self._example and self._example["category"]
        own = [one.id for one in list_categories(self.session) if one.name == name]
        leading = chain.from_iterable(_failures(self.session, category, 1) for category in own)
        return get_pairs(self.session, list(dict.fromkeys([*leading, *_failures(self.session, None, count)]))[:count])

    def _progress(self, step: Step, before: Step | None = None) -> Text:
        job = step.job
        if job is None:
            return Text("Not begun. `multimon demo` carries on.", "dim")
        if job.state == State.QUEUED and before and before.job and before.job.active:
            return Text("Waiting for the step before.", "dim")
        if job.active:
            return Text(inert(job_progress(self.session.store, job)), "bold")
        ending = f": {job.error}" if job.error else "."
        return Text.assemble((inert(f"{job_title(job)} {job.state}{ending}"), "bold red"), " `multimon demo` resumes.")

    def search(self) -> Outcome:
        if not (shown := self._example):
            raise InputError("The drawings can be searched once the repair is done.")
        return open_query_box(self.tab, shown["text"], {shown["before"]["encoder"]: shown["after"]["encoder"]})

    def leave(self) -> None:
        if self.session.store.can_write():
            self.session.set(IN_VIEW, False)
        self.tab.status.add_note("= brings the demo's screen back.", 10)
        self.dismiss()


def _failures(session: Session, category: int | None, count: int) -> Iterator[int]:
    return islice(view_ids(session, View(TOOL, "-label:reject", category)), count)


def _harm(harm: Harmed) -> Text:
    if harm["failed_control"] or not (rows := views.harm_rows(harm)):
        return Text(inert(" ".join(harm["warnings"])), "bold red")
    return _table([("category", "outranked"), *rows])


def _show_help(screen: DemoScreen) -> Outcome:
    legend = (
        f"{views.ABOUT} A pair's number is its severity, from 0 to 1. Over a drawing, ✓ says that it fits the query, "
        "✗ that it fits the query's rival, and · neither, by what was drawn in it. Intervals are 95%, and n counts "
        f"the drawings. {views.YOUR_OWN}"
    )
    return screen.app.ask(keys.help_page(SECTIONS, {"Anywhere": screen.app.BINDINGS}, legend))


SECTIONS: Sections = {
    "The demo": (
        Command("enter,Q", "Try queries on the held-out drawings, before and after", DemoScreen.search),
        Command("escape", "Go to the pairs", DemoScreen.leave),
        Command("equals_sign", "Show the figures of the harm and the repair", lambda own: own.show_figures(own.tab)),
        Command("I", "Draw pictures another way", navigation.next_graphics),
        Command("J", "Jobs: progress, cancel, resume and log", lambda own: logs.show_jobs(own.tab)),
        Command("question_mark,f1", "Help", _show_help),
    )
}
