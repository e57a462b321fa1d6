"""What every tab shares: groups, their cases and a detail pane, kept in step with the store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual import on
from textual.binding import Binding, BindingType
from textual.events import DescendantFocus, Resize
from textual.screen import Screen

from multimon_core.jobs import queue
from multimon_core.settings import Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Session
from multimon_core.store.views import View
from multimon_core.text.strings import inert
from multimon_tui.triage.command import Command, Sections, flattened
from multimon_tui.triage.job_watch import JobWatch, Then
from multimon_tui.widgets.case_list import Case, CaseList
from multimon_tui.widgets.finding_list import FindingList
from multimon_tui.widgets.pane import QuietText, key_hints, set_title
from multimon_tui.widgets.status_line import StatusLine
from multimon_tui.widgets.text_input import TextInput

if TYPE_CHECKING:
    from multimon_tui.app import MultimonApp

TABS = ("pairs", "images", "captions", "probes", "sets")
Hints = tuple[tuple[str, str], ...]
_POLL_SECONDS = 0.1
_ROOM_FOR_ALL, _SHORT_NAME = 120, 14

_SHARED_HINTS = (
    ("u", "undo"), ("^e", "export"), ("/", "filter"), ("^n", "new"), ("=", "figures"), ("w", "whole"), ("t", "note"),
    ("[ ]", "step"), ("J", "jobs"), ("^q", "quit"),
)  # fmt: skip


@lru_cache(maxsize=32)  # Asked for at every move of the cursor.
def _hints_that_fit(own: Hints, width: int) -> Text:
    """The pane's own keys, then as many of the shared ones as there is room for, and always the help."""
    hints = [*own, *(hint for hint in _SHARED_HINTS if hint[0] not in dict(own)), ("?", "help")]
    while (line := key_hints(*hints)).cell_len > width and len(hints) > 1:
        del hints[-2]
    return line


class Place(NamedTuple):
    """Where the analyst was in a tab."""

    view: View
    case_id: int | None


def bindings_of(sections: Sections) -> list[BindingType]:
    return [
        Binding(c.keys, f"do({position})", c.title, priority=True) for position, c in enumerate(flattened(sections))
    ]


class TriageScreen(Screen[None], Generic[Case]):
    app: "MultimonApp"
    AUTO_FOCUS = "#cases"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "medium"), (170, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (34, "high")]
    SECTIONS: ClassVar[Sections]
    # By the id of the focused pane.
    HINTS: ClassVar[dict[str, Hints]]
    NOUN: ClassVar[str]
    LEGEND: ClassVar[str]
    LIST_TITLE = ""

    def __init__(self, groups: FindingList[Any], cases: CaseList[Case], place: Place | None) -> None:
        super().__init__()
        self.session: Session = cases.session
        self.groups, self.cases = groups, cases
        self.status = StatusLine("status")
        self.filter = TextInput(self._filter_entered, placeholder="words, label:none …", id="filter")
        self.jobs = JobWatch(self.session, self.status)
        self.cases.moved, self.groups.moved = self._draw_focus, self._group_moved
        self._top, self._detail, self._hints = QuietText(id="top"), QuietText(id="detail"), QuietText(id="hints")
        self._first_place = place or Place(cases.view, None)
        self._revision: int | None = None
        self._data_version = -1

    def labelled(self, count: int) -> None:
        """So many labels have just been given or taken back."""

    def whole(self, case: Case) -> RenderableType:
        """All of a case, for a page of its own."""
        raise NotImplementedError

    def to_copy(self, case: Case) -> Sequence[str]:
        raise NotImplementedError

    def _empty_hint(self, working: bool) -> str:
        raise NotImplementedError

    def _summary(self) -> tuple[str, str]:
        """For the top line: the tally, and the model."""
        raise NotImplementedError

    def _draw_detail(self, position: str) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.filter.display = False
        self.set_focus(self.cases)
        self._revision = self.session.revision
        self.go_to(self._first_place)
        self.set_interval(_POLL_SECONDS, self._poll)

    @property
    def place(self) -> Place:
        return Place(self.cases.view, self.cases.current.id if self.cases.current else None)

    def go_to(self, place: Place) -> None:
        self.groups.reload()
        self.cases.show(place.view, at=place.case_id)
        self.groups.choose(place.view.finding_id)
        self.redraw()

    @property
    def commands(self) -> tuple[Command, ...]:
        return flattened(self.SECTIONS)

    @property
    def settings(self) -> Settings:
        return resolve(self.app.flags, self.session.get("settings"))

    @property
    def zoomed(self) -> bool:
        return self.has_class("zoomed")

    def check_action(self, action: str, parameters: tuple[Any, ...]) -> bool:
        """While a text is being typed, Enter and the editing keys belong to it."""
        return action != "do" or not isinstance(self.focused, TextInput) or self.commands[parameters[0]].while_typing

    async def action_do(self, position: int) -> None:
        await self.perform(lambda: self.commands[position].run(self))

    async def perform(self, command: Callable[[], object]) -> None:
        with self.app.reporting():
            if isawaitable(outcome := command()):
                await outcome

    def enqueue(self, kind: str, then: Then | None = None, settings: Settings | None = None, **arguments: Any) -> None:
        self.jobs.watch(queue.create_job(self.session, kind, arguments, settings or self.settings), then)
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
        self.groups.reload()
        self._follow_group()
        self._draw_top()
        self._draw_jobs()
        self._draw_focus()

    def _follow_group(self) -> None:
        finding_id = self.groups.current.id if self.groups.current else None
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

    def on_resize(self) -> None:
        if self._revision is not None:
            with self.app.reporting():
                self._draw_top()
                self._draw_focus()

    def on_screen_resume(self) -> None:
        self._data_version = -1

    def _job_in_view(self) -> Job | None:
        recent = jobs.session_jobs(self.session, 20)
        return next((job for job in reversed(recent) if job.state in jobs.ACTIVE), recent[0] if recent else None)

    def _draw_jobs(self) -> None:
        job = self._job_in_view()
        self.status.follow(job, jobs.last_note(self.session.store, job.id) if job else "")
        waiting = self.cases.reading and not self.cases.count
        hint = "" if waiting else self._empty_hint(working=bool(job and job.state in jobs.ACTIVE))
        if hint != self.cases.empty_hint:
            self.cases.empty_hint = hint
            self.cases.refresh()

    def _draw_top(self) -> None:
        tally, model = self._summary()
        name = Text(inert(self.session.name))
        if narrow := self.size.width < _ROOM_FOR_ALL:
            name.truncate(_SHORT_NAME, overflow="ellipsis")
        left = Text.assemble((" multimon" * (not narrow), "bold"), " " if narrow else " · ", name, "  ")
        for number, tool in enumerate(TABS, 1):
            left.append(f"{number} ", "dim").append(tool.title(), "bold underline" * (tool == self.cases.view.tool))
            left.append(" " if narrow else "  ")
        left.append(f" {tally}")
        room = self.size.width - left.cell_len
        right = Text(inert(" · ".join(filter(None, [model, self.session.get("device")]))), "dim")
        right.truncate(max(0, room - 3), overflow="ellipsis")
        right.align("right", max(0, room - 1))
        self._top.show(left + right)

    def _draw_focus(self) -> None:
        """Whatever depends on where the cursor and the focus are."""
        view, cases, group = self.cases.view, self.cases, self.groups.current
        narrowing = [group and group.name, view.query, view.sort != "best" and f"by {view.sort}"]
        parts = [self.LIST_TITLE or view.tool.title(), *(narrowing if view.ids is None else ["more like this"])]
        set_title(cases, " · ".join(part for part in parts if part))
        position = f"{cases.cursor + 1:,} of {cases.count:,}{'+' * cases.reading}"
        if self.focused is self.filter:
            self.describe("Filter", Text(view.vocabulary.syntax))
        else:
            self._draw_detail(f"{len(cases.selection):,} selected" if cases.selecting else position)
        own, typing = self._current_hints(), isinstance(self.focused, TextInput)
        self._hints.show(key_hints(*own) if typing else _hints_that_fit(own, self.size.width - 2))

    def _current_hints(self) -> Hints:
        return self.HINTS.get((self.focused and self.focused.id) or "", (("Enter", "apply"), ("Esc", "back")))

    def describe(self, title: str = "Detail", text: Text | None = None) -> None:
        set_title(self._detail, title)
        self._detail.show(text or Text())

    def _group_moved(self) -> None:
        with self.app.reporting():
            self._follow_group()
        self._draw_focus()

    @on(CaseList.Loaded)
    def _list_loaded(self, event: CaseList.Loaded) -> None:
        if event.error:
            self.status.fail(event.error)
        self._draw_jobs()

    @on(DescendantFocus)
    def _focus_moved(self) -> None:
        self.filter.display = self.focused is self.filter
        if self.focused is not self.cases:
            self.remove_class("zoomed")
        self._draw_focus()

    @on(Resize)
    def _resized(self) -> None:
        self.call_after_refresh(self.redraw)

    def _filter_entered(self) -> None:
        with self.app.reporting():
            self.cases.show(replace(self.cases.view, query=self.filter.value.strip(), ids=None))
            self._leave_input()

    def _leave_input(self) -> None:
        self.status.fail("")
        self.set_focus(self.cases)
