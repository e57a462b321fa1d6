"""What every tab shares: groups, their cases and a detail pane, kept in step with the store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from inspect import isawaitable
from typing import Any, ClassVar, Generic, NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual import on
from textual.events import DescendantFocus, Resize
from textual.screen import Screen

from multimon_core.jobs import queue
from multimon_core.jobs.kinds import Args, JobKind, Pace, Result
from multimon_core.settings import Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.cases import AnyCase
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import DEVICE, Session
from multimon_core.text.strings import inert
from multimon_core.tool import Tool
from multimon_core.tools import TOOLS
from multimon_core.triage.views import View
from multimon_tui.figures import joined
from multimon_tui.triage.command import Sections, flattened
from multimon_tui.triage.host import Host
from multimon_tui.widgets.case_list import CaseList
from multimon_tui.widgets.finding_list import FindingList
from multimon_tui.widgets.pane import QuietText, key_hints, set_title
from multimon_tui.widgets.status_line import JobWatch, StatusLine
from multimon_tui.widgets.text_input import TextInput

WORKING = "Working. You can quit meanwhile: the work goes on in the background."
Hints = tuple[tuple[str, str], ...]
_POLL_SECONDS = 0.1
_ROOM_FOR_ALL, _SHORT_NAME = 120, 14

_SHARED_HINTS = (
    ("u", "undo"), ("^e", "export"), ("/", "filter"), ("^n", "new"), ("=", "figures"), ("w", "whole"), ("t", "note"),
    ("[ ]", "step"), ("J", "jobs"), ("^q", "quit"),
)  # fmt: skip


@lru_cache(maxsize=32)  # Asked for at every move of the cursor.
def hints_that_fit(own: Hints, width: int, shared: Hints = ()) -> Text:
    """The pane's own keys, then as many of the shared ones as there is room for, and always the help."""
    hints = [*own, *(hint for hint in shared if hint[0] not in dict(own)), ("?", "help")]
    while (line := key_hints(*hints)).cell_len > width and len(hints) > 1:
        del hints[-2]
    return line


class Place(NamedTuple):
    """Where the analyst was in a tab."""

    view: View
    case_id: int | None


class TriageScreen(Screen[None], Generic[AnyCase]):
    app: Host
    AUTO_FOCUS = "#cases"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "medium"), (170, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (34, "high")]
    TOOL: ClassVar[Tool[Any]]
    # By the id of the focused pane.
    HINTS: ClassVar[dict[str, Hints]]
    NOUN: ClassVar[str]
    LEGEND: ClassVar[str]
    LIST_TITLE = ""
    # For a part of a tool, the tool whose tab it is reached from.
    OWNER = ""

    # A subclass sets it before it calls `__init__` here.
    groups: FindingList[Any]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.cases: CaseList[AnyCase] = CaseList(session, View(self.TOOL), self.row)
        self.status = StatusLine("status")
        self.filter = TextInput(self._filter_entered, placeholder="words, label:none …", id="filter")
        self.jobs = JobWatch(self.session, self.status)
        self.cases.moved, self.groups.moved = self._draw_focus, self._group_moved
        self._top, self._detail, self._hints = QuietText(id="top"), QuietText(id="detail"), QuietText(id="hints")
        self._revision: int | None = None
        self._data_version = -1

    def prepare(self, sections: Sections, place: Place) -> None:
        """Before it is shown, give it its keys and say where it opens."""
        self.sections, self.commands, self._first_place = sections, flattened(sections), place
        for position, command in enumerate(self.commands):
            self._bindings.bind(command.keys, f"do({position})", command.title, priority=True)

    def row(self, case: AnyCase, width: int) -> Text:
        """A case as one line of the list."""
        raise NotImplementedError

    def labelled(self, count: int) -> None:
        """So many labels have just been given or taken back."""

    def whole(self, case: AnyCase) -> RenderableType:
        """All of a case, for a page of its own."""
        raise NotImplementedError

    def exported_noun(self, args: Any) -> str:
        """What an export with these arguments counts."""
        return self.NOUN

    def to_copy(self, case: AnyCase) -> Sequence[str]:
        raise NotImplementedError

    def _empty_hint(self, working: bool) -> str:
        """What an empty list says: why it is empty, and what to press."""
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
    def settings(self) -> Settings:
        return resolve(self.app.flags, self.session.settings)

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

    def enqueue(
        self,
        kind: JobKind[Args, Result],
        args: Args | None = None,
        then: Callable[[Result], object] | None = None,
        settings: Settings | None = None,
    ) -> None:
        """Hand a job to the worker. `then` gets its result, less the fields that its kind leaves unstored."""
        self.jobs.watch(queue.create_job(self.session, kind, args or kind.arguments(), settings or self.settings), then)
        if kind.pace is Pace.LONG:
            self.status.fail("")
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
        running = [job for job in recent if job.state == jobs.State.RUNNING]
        queued = [job for job in reversed(recent) if job.state == jobs.State.QUEUED]
        last_ended = sorted(recent, key=lambda job: -(job.finished_at or job.created_at))
        return next(iter(running or queued or last_ended), None)

    def _draw_jobs(self) -> None:
        store, job = self.session.store, self._job_in_view()
        active = [one for one in jobs.active_jobs(store) if one.session_id == self.session.id and not one.quick]
        others = sorted(
            (one for one in active if job and one.id != job.id), key=lambda one: one.state != jobs.State.QUEUED
        )
        self.status.follow(store, job, jobs.last_note(store, job.id) if job else "", others)
        waiting = self.cases.reading and not self.cases.count
        hint = "" if waiting else self._empty_hint(working=bool(job and job.active))
        if hint != self.cases.empty_hint:
            self.cases.empty_hint = hint
            self.cases.refresh()

    def _draw_top(self) -> None:
        tally, model = self._summary()
        name = Text(inert(self.session.name))
        if narrow := self.size.width < _ROOM_FOR_ALL:
            name.truncate(_SHORT_NAME, overflow="ellipsis")
        left = Text.assemble(" " if narrow else Text.assemble((" multimon", "bold"), " · "), name, "  ")
        for number, tool in enumerate(TOOLS, 1):
            left.append(f"{number} ", "dim").append(
                tool.title(), "bold underline" if tool in (self.TOOL.name, self.OWNER) else ""
            )
            left.append(" " if narrow else "  ")
        left.append(f" {tally}")
        width_left = self.size.width - left.cell_len
        right = Text(inert(joined(model, self.session.get(DEVICE))), "dim")
        right.truncate(max(0, width_left - 3), overflow="ellipsis")
        right.align("right", max(0, width_left - 1))
        self._top.show(left + right)

    def _draw_focus(self) -> None:
        """Whatever depends on where the cursor and the focus are."""
        view, cases, group = self.cases.view, self.cases, self.groups.current
        narrowing = joined(group and group.name, view.query, "" if view.sort == "best" else f"by {view.sort}")
        title = self.LIST_TITLE or self.TOOL.name.title()
        set_title(cases, joined(title, narrowing if view.ids is None else "more like this"))
        position = f"{cases.cursor + 1:,} of {cases.count:,}{'+' if cases.reading else ''}"
        if self.focused is self.filter:
            self.describe("Filter", Text(self.TOOL.filters.syntax))
        else:
            self._draw_detail(f"{len(cases.selection):,} selected" if cases.selecting else position)
        own, typing = self._current_hints(), isinstance(self.focused, TextInput)
        self._hints.show(key_hints(*own) if typing else hints_that_fit(own, self.size.width - 2, _SHARED_HINTS))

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
