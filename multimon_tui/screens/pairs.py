"""The Pairs screen: its panes, kept in step with the store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus, Resize
from textual.screen import Screen

from multimon_core.jobs import queue
from multimon_core.settings import Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.pairs import folded_twins
from multimon_core.store.sessions import Session
from multimon_core.store.views import SYNTAX
from multimon_core.text import inert
from multimon_tui.commands.generation import current_steering, steer_with
from multimon_tui.commands.keymap import COMMANDS
from multimon_tui.figures import short_name
from multimon_tui.job_watch import JobWatch
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.category_list import CategoryList, category_detail
from multimon_tui.widgets.pair_text import pair_detail
from multimon_tui.widgets.pane import QuietText, key_hints, set_title
from multimon_tui.widgets.status_line import StatusLine
from multimon_tui.widgets.steering_pane import SteeringPane
from multimon_tui.widgets.text_input import TextInput

if TYPE_CHECKING:
    from multimon_tui.app import MultimonApp

_POLL_SECONDS = 0.1
_HINTS = {
    "cases": (
        ("y", "keep"),
        ("n", "reject"),
        ("o", "off-topic"),
        ("u", "undo"),
        ("/", "filter"),
        ("s", "steer"),
        ("^e", "export"),
        ("?", "help"),
    ),
    "categories": (
        ("Enter", "pairs"),
        ("R", "rename"),
        ("M", "merge"),
        ("N", "new"),
        ("z", "mute"),
        ("C", "sort again"),
        ("?", "help"),
    ),
    "steer": (("Enter", "generate for this"), ("↑↓", "earlier texts"), ("Esc", "back")),
}


class PairsScreen(Screen[None]):
    app: "MultimonApp"
    AUTO_FOCUS = "#cases"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "medium"), (170, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (34, "high")]
    BINDINGS = [
        Binding(command.keys, f"do({position})", command.title, priority=True)
        for position, command in enumerate(COMMANDS)
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.categories = CategoryList(session, "categories")
        self.cases = CaseList(session, "cases")
        self.steering = SteeringPane(session, self._steering_entered, "steering")
        self.status = StatusLine("status")
        self.filter = TextInput(self._filter_entered, placeholder="words, label:none, cos>0.95 …", id="filter")
        self.jobs = JobWatch(session, self.status)
        self.cases.moved, self.categories.moved = self._draw_focus, self._category_moved
        self.labels_since_learning = 0
        self._top, self._detail, self._hints = QuietText(id="top"), QuietText(id="detail"), QuietText(id="hints")
        self._revision: int | None = None
        self._data_version = -1

    def compose(self) -> ComposeResult:
        yield self._top
        with Horizontal(id="panes"):
            with Vertical(id="left"):
                yield self.categories
                yield self.steering
            with Vertical(id="right"):
                yield self.filter
                yield self.cases
                yield self._detail
        yield self.status
        yield self._hints

    def on_mount(self) -> None:
        self.filter.display = False
        self.set_focus(self.cases)
        self._revision = self.session.revision
        self.cases.show(self.cases.view)
        self.redraw()
        self.set_interval(_POLL_SECONDS, self._poll)

    @property
    def settings(self) -> Settings:
        return resolve(self.app.flags, self.session.get("settings"))

    def check_action(self, action: str, parameters: tuple[Any, ...]) -> bool:
        """While a text is being typed, Enter and the editing keys belong to it."""
        return action != "do" or not isinstance(self.focused, TextInput) or COMMANDS[parameters[0]].while_typing

    async def action_do(self, position: int) -> None:
        with self.app.reporting():
            if isawaitable(outcome := COMMANDS[position].run(self)):
                await outcome

    def enqueue(self, kind: str, then: Callable[[dict[str, Any]], object] | None = None, **arguments: Any) -> None:
        self.jobs.watch(queue.create_job(self.session, kind, arguments, self.settings), then)
        self.app.launcher.ensure()
        self._draw_jobs()

    def changed(self, ids: Sequence[int] | None = None) -> None:
        """Show a change that this screen has just made. With `ids`, only those rows changed, and the order holds."""
        if ids is None:
            self._revision = self.session.revision
            self.cases.reload()
        else:
            self._revision = (self._revision or 0) + 1
            self.cases.forget(ids)
        self.redraw()

    def redraw(self) -> None:
        self.categories.reload()
        self._follow_category()
        self._draw_top()
        self._draw_jobs()
        self._draw_focus()

    def _follow_category(self) -> None:
        finding_id = self.categories.current.id if self.categories.current else None
        if finding_id != self.cases.view.finding_id:
            self.cases.show(replace(self.cases.view, finding_id=finding_id, ids=None))

    async def _poll(self) -> None:
        with self.app.reporting():
            revision, version = self.session.revision, self.session.store.data_version
            if revision is None:
                self.app.call_later(self.app.leave_deleted_session, self)
                return
            if revision != self._revision:
                self.changed()
            if version != self._data_version or self.jobs.waiting:
                self._data_version = version
                self.app.launcher.ensure()
                await self.jobs.poll()
                self._draw_jobs()
            self.status.draw()

    def on_screen_resume(self) -> None:
        self._data_version = -1

    def _draw_jobs(self) -> None:
        recent = jobs.session_jobs(self.session, 20)
        job = next((job for job in reversed(recent) if job.state in jobs.ACTIVE), recent[0] if recent else None)
        self.status.follow(job, jobs.last_note(self.session.store, job.id) if job else "")
        self.steering.show(current_steering(self.session), queue.generation(self.session))
        hint = "No pairs yet. Ctrl+N scrapes a corpus, a adds a pair of your own, and P probes known kinds of failure."
        if self.cases.reading and not self.cases.count:
            hint = ""
        elif self.categories.total:
            hint = "No pair here. Esc clears the filter, and [ and ] change the category."
        elif job and job.state in jobs.ACTIVE:
            hint = (
                "Pairs appear here as they are confirmed. You can quit meanwhile: the work goes on in the background."
            )
        if hint != self.cases.empty_hint:
            self.cases.empty_hint = hint
            self.cases.refresh()

    def _draw_top(self) -> None:
        left = Text.assemble(
            (" multimon", "bold"),
            inert(f" · {self.session.name}   "),
            ("Pairs", "bold underline"),
            f"   {self.categories.kept:,} kept",
        )
        encoder = self.session.get("settings", {}).get("encoder") or self.app.flags.get("encoder") or Settings.encoder
        right = inert(" · ".join(filter(None, [short_name(encoder), self.session.get("device")])))
        self._top.show(left + Text(f" {right} ".rjust(self.size.width - left.cell_len), "dim"))

    def _draw_focus(self) -> None:
        """Whatever depends on where the cursor and the focus are."""
        view, cases, finding = self.cases.view, self.cases, self.categories.current
        parts = (
            ["Pairs", "more like this"]
            if view.ids is not None
            else ["Pairs", finding and finding.name, view.query, view.sort != "best" and f"by {view.sort}"]
        )
        set_title(cases, " · ".join(part for part in parts if part))
        set_title(
            self.categories,
            "Categories",
            "new pairs that fail" if any(f.tally.tried for f in self.categories.findings) else "",
        )
        place = (
            f"{len(cases.selection):,} selected"
            if cases.selecting
            else f"{cases.cursor + 1:,} of {cases.count:,}{'+' * cases.reading}"
        )
        if self.focused is self.filter:
            set_title(self._detail, "Filter")
            self._detail.show(Text(SYNTAX))
        elif self.focused is self.categories and finding:
            set_title(self._detail, "Category")
            self._detail.show(category_detail(finding))
        elif pair := cases.current:
            set_title(self._detail, f"{place} · id {pair.id}")
            self._detail.show(pair_detail(pair, folded_twins(self.session, pair)))
        else:
            set_title(self._detail, "Detail")
            self._detail.show(Text())
        hints = _HINTS.get((self.focused and self.focused.id) or "", (("Enter", "apply"), ("Esc", "back")))
        self._hints.show(key_hints(*hints))

    def _category_moved(self) -> None:
        with self.app.reporting():
            self._follow_category()
        self._draw_focus()

    @on(CaseList.Loaded)
    def _list_loaded(self, event: CaseList.Loaded) -> None:
        if event.error:
            self.status.fail(event.error)
        self._draw_jobs()

    @on(DescendantFocus)
    def _focus_moved(self) -> None:
        self.filter.display = self.focused is self.filter
        self._draw_focus()

    @on(Resize)
    def _resized(self) -> None:
        self.call_after_refresh(self.redraw)

    def _filter_entered(self) -> None:
        with self.app.reporting():
            self.cases.show(replace(self.cases.view, query=self.filter.value.strip(), ids=None))
            self._leave_input()

    def _steering_entered(self) -> None:
        with self.app.reporting():
            steer_with(self, replace(current_steering(self.session), text=self.steering.input.value))
            self._leave_input()

    def _leave_input(self) -> None:
        self.status.fail("")
        self.set_focus(self.cases)
