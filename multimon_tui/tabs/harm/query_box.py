"""The query box: type a query, see its best photos beside another's, mark them, and keep the query as a test."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from typing import Any, TypedDict, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget

from multimon_core.config.options import options_of
from multimon_core.errors import EXPECTED, InputError, explain
from multimon_core.harm.results import WorstQuery
from multimon_core.harm.search import mark_queries
from multimon_core.harm.search.mark_queries import Mark
from multimon_core.harm.search.query_jobs import FIRST_QUERY, QUERY, FoundPhoto, QueryArgs, Ranking, Searched
from multimon_core.jobs import queue
from multimon_core.settings import resolve
from multimon_core.store import jobs
from multimon_core.store.analysts import person
from multimon_core.store.sessions import Key, Session
from multimon_core.text.strings import inert
from multimon_core.triage import actions
from multimon_core.vision.photo_table import LAST_PHOTOS, IndexedPhotos
from multimon_tui.figures import counted, joined, short_name
from multimon_tui.tabs.harm.query_results import Arrangement, ResultsPane, marked_photo
from multimon_tui.terminal.graphics import CELLS
from multimon_tui.triage import forms, labelling
from multimon_tui.triage.command import Sections, flattened
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.host import Host
from multimon_tui.triage.screen import TriageScreen, hints_that_fit
from multimon_tui.widgets.pane import QuietText, key_hints
from multimon_tui.widgets.status_line import StatusLine
from multimon_tui.widgets.text_input import TextInput

_TOP = 20
_POLL_SECONDS = 0.05
# The caption, the status and the keys.
_FOOTER_ROWS = 3
_HINTS = (
    ("y", "wrong"), ("n", "right"), ("/", "query"), ("b", "beside"), ("E", "encoder"), ("T", "keep"), ("Esc", "back"),
    ("Tab", "other side"), ("u", "undo"), ("Enter", "zoom"), ("=", "kept queries"), ("^n", "other photos"),
)  # fmt: skip


class Asked(TypedDict):
    text: str
    # A second query stands beside the first or, while there is none, a second encoder. Either may be empty.
    beside: str
    beside_encoder: str
    # The repair that was last offered as the second encoder, so that it is offered once.
    repair: str


LAST_ASKED = Key[Asked]("last query")


class QueryBox(Screen[None]):
    app: Host

    def __init__(
        self, tab: TriageScreen[Any], photos: IndexedPhotos, asked: Asked, keys: Sections, worst: Sequence[WorstQuery]
    ) -> None:
        """It lies over this tab. `worst` has the queries of the category that it was opened from."""
        super().__init__()
        self.tab, self.session, self.jobs = tab, tab.session, tab.jobs
        self.photos, self.asked, self.worst = photos, asked, worst
        self.first = ResultsPane(partial(self._entered, 0), "what to search for, such as: a dog without a ball")
        self.second = ResultsPane(partial(self._entered, 1), "a second query")
        self.status, self.cursor, self.zoomed = StatusLine("status"), 0, False
        self._sides = Container(self.first, self.second, id="sides")
        self._caption, self._hints = QuietText(id="caption"), QuietText(id="hints")
        self.shape = Arrangement(False, 1, 1)
        self._job: int | None = None
        self._revision: int | None = None
        self.commands = flattened(keys)
        for position, command in enumerate(self.commands):
            self._bindings.bind(command.keys, f"do({position})", command.title, priority=True)

    def compose(self) -> ComposeResult:
        yield from (self._sides, self._caption, self.status, self._hints)

    async def on_mount(self) -> None:
        self.set_focus(self.first.frames if self.asked["text"] else self.first.input)
        await self.perform(self.search)
        self.set_interval(_POLL_SECONDS, partial(self.perform, self._poll, redraw=False))

    def on_resize(self) -> None:
        self.draw()

    def on_descendant_focus(self) -> None:
        self.draw()

    def on_screen_resume(self) -> None:
        self.draw()

    def check_action(self, action: str, parameters: tuple[Any, ...]) -> bool:
        """While a query is being typed, the letters and the editing keys belong to it."""
        return action != "do" or not isinstance(self.focused, TextInput) or self.commands[parameters[0]].while_typing

    async def action_do(self, position: int) -> None:
        await self.perform(lambda: self.commands[position].run(self))

    async def perform(self, command: Callable[[], object], redraw: bool = True) -> None:
        try:
            if isawaitable(outcome := command()):
                await outcome
            if redraw:
                self.draw()
        except EXPECTED as error:
            self.status.fail(str(explain(error)))

    @property
    def side(self) -> ResultsPane:
        return self.second if self.focused in (self.second.input, self.second.frames) else self.first

    @property
    def ranking(self) -> Ranking:
        if self.side.ranking is None:
            raise InputError("There are no results yet." if self._job else "There are no results. / takes a query.")
        return self.side.ranking

    @property
    def current(self) -> FoundPhoto:
        results = self.ranking["results"]
        return results[min(self.cursor, len(results) - 1)]

    def search(self, **changes: str) -> None:
        """The old results go at once, so that no mark can be given to them under the new query."""
        asked = cast(Asked, {**self.asked, **changes})
        if self._job:
            # It may have just ended.
            with suppress(InputError):
                queue.cancel(self.session.store, self._job)
        self.asked, self._job, self.cursor = asked, None, 0
        self.first.ranking = self.second.ranking = None
        self.first.input.value, self.second.input.value = inert(asked["text"]), inert(asked["beside"])
        self.second.input.placeholder = "the same query" if asked["beside_encoder"] else "a second query"
        self.status.say("")
        self.draw()
        if asked["text"]:
            self._job = self._queue_query()

    def _queue_query(self) -> int:
        asked, last = self.asked, self.session.get(LAST_ASKED)
        second_encoder = None if asked["beside"] else asked["beside_encoder"] or None
        source: dict[str, Any] = {name: value for name, value in self.photos.items() if name != "encoder"}
        args = QueryArgs(
            **source, text=asked["text"], top=_TOP, beside=asked["beside"] or None, beside_encoder=second_encoder
        )
        was_second = last["beside_encoder"] if last and not last["beside"] else None
        is_indexed = self.session.get(LAST_PHOTOS) == self.photos and second_encoder in (None, was_second)
        settings = resolve(self.app.flags | {"encoder": self.photos["encoder"]}, self.session.settings)
        job_id = queue.create_job(self.session, QUERY if is_indexed else FIRST_QUERY, args, settings)
        self.app.launcher.ensure()
        return job_id

    async def _entered(self, side: int) -> None:
        text, beside = (" ".join(pane.input.value.split()) for pane in (self.first, self.second))
        has_second = bool(beside or self.asked["beside_encoder"])
        if text:
            self.set_focus(self.second.frames if side and has_second else self.first.frames)
        else:
            self.set_focus(self.first.input)
        await self.perform(partial(self.search, text=text, beside=beside))

    def _poll(self) -> None:
        store = self.session.store
        if self._job:
            self.app.launcher.ensure()
            job = jobs.get_job(store, self._job)
            self.status.follow(store, job if job and job.active else None, "")
            if not (job and job.active):
                self._job = None
                self._arrived(job)
        if self.session.revision != self._revision:
            self.draw()
        self.status.draw()

    def _arrived(self, job: jobs.Job | None) -> None:
        if job is None or job.result is None:
            raise InputError((job and job.error) or "The search was stopped. / and Enter start it again.")
        result = cast(Searched, job.result)
        self.first.ranking, self.second.ranking = result, result["beside"]
        self.draw()
        searched = f"{counted(result['photos'], 'photo')} of {os.path.basename(self.photos['table'])}"
        note = jobs.last_note(self.session.store, job.id)
        self.status.say(joined(f"{searched} in {result['seconds'] * 1000:.0f} ms", note), 10)
        if self.session.store.can_write():
            self.session.set(LAST_ASKED, self.asked)

    def draw(self) -> None:
        self._revision = self.session.revision
        if self._revision is None or not self.is_running:
            return
        has_second = bool(self.asked["beside"] or self.asked["beside_encoder"]) or self.side is self.second
        panes = [self.side] if self.zoomed else [self.first, self.second] if has_second else [self.first]
        room = Size(self.app.size.width, self.app.size.height - _FOOTER_ROWS)
        shape = Arrangement.fitting(room, len(panes), coarse=self.app.graphics == CELLS)
        self.shape = Arrangement(False, 1, 1) if self.zoomed else shape
        self._sides.set_class(self.shape.stacked, "stacked")
        for pane in (self.first, self.second):
            pane.display, text = pane in panes, pane.ranking and pane.ranking["text"]
            marks = mark_queries.marks_of(self.session, text) if text else {}
            kept = bool(text and mark_queries.is_kept(self.session, text))
            is_other = pane is self.second and not self.asked["beside"] and self.asked["beside_encoder"]
            encoder = self.asked["beside_encoder"] if is_other else self.photos["encoder"]
            pane.draw(self.shape, self.cursor, marks, short_name(encoder), kept)
        self._caption.show(self._described())
        if isinstance(self.focused, TextInput):
            self._hints.show(key_hints(("Enter", "search"), ("Esc", "back"), ("^n", "other photos"), ("F1", "help")))
        else:
            self._hints.show(hints_that_fit(_HINTS, self.app.size.width - 2))

    def _described(self) -> Text:
        if not self.side.results:
            return Text(inert(f"Photos: {self.photos['table']}"), "dim")
        found = self.current
        given = mark_queries.marks_of(self.session, self.ranking["text"]).get(marked_photo(found).identity)
        said = f"{given.mark}, by {given.by} · " if given else ""
        return Text.assemble((inert(said), "bold"), inert(found["caption"] or found["image"]))

    def move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.side.results) - 1))

    def type_in(self, pane: ResultsPane) -> None:
        self.zoomed, pane.display = False, True
        self.set_focus(pane.input)
        pane.input.select_all()

    def focus_next(self, selector: Any = "*") -> Widget | None:
        """Tab passes over the lines of input, where the next mark would be typed as a letter."""
        other = self.first if self.side is self.second else self.second
        if other.ranking:
            other.display = True
            self.set_focus(other.frames)
        return self.focused

    focus_previous = focus_next

    def zoom(self) -> None:
        self.zoomed = not self.zoomed

    def back(self) -> None:
        if self.status.error:
            self.status.fail("")
        elif isinstance(self.focused, TextInput) and self.asked["text"]:
            self.first.input.value, self.second.input.value = inert(self.asked["text"]), inert(self.asked["beside"])
            self.set_focus(self.side.frames if self.side.ranking else self.first.frames)
        elif self.zoomed:
            self.zoomed = False
        else:
            # The tab watches every job, and would show a search's error a second time.
            self.tab.status.fail("")
            self.dismiss()

    async def write(self, change: Callable[[Session], Any]) -> Any:
        return await labelling.write(self.tab, "", 1, change)

    async def mark(self, mark: Mark | None) -> None:
        text, photo, me = self.ranking["text"], marked_photo(self.current), self.session.store.analyst.name
        count = await self.write(lambda session: mark_queries.give_mark(session, text, [photo], mark))
        given = mark_queries.marks_of(self.session, text).get(photo.identity)
        if not count and given and person(given.by) != person(me):
            raise InputError(f"This mark is {given.by}'s, and you are {me}. Give your own beside it.")
        self.status.fail("")
        self.move(1 if mark else 0)

    async def reverse(self, undoing: bool) -> None:
        reversal = await self.write(actions.undo if undoing else actions.redo)
        if reversal is None:
            return self.status.say(f"Nothing to {'undo' if undoing else 'redo'} for {self.session.store.analyst.name}.")
        place = f", in the {reversal.tool.title()} tab" if reversal.tool else ""
        return self.status.say(f"{'undone' if undoing else 'redone'}: {reversal.description}{place}")

    async def keep(self) -> None:
        kept = await self.write(partial(mark_queries.keep_query, text=self.ranking["text"]))
        tested = f"with {len(kept.right):,} right and {len(kept.wrong):,} wrong: the next H tests it."
        self.status.say(f"Kept. {kept.lack}" if kept.lack else f"Kept, {tested}", 15)

    async def drop(self) -> None:
        if not mark_queries.is_kept(self.session, text := self.ranking["text"]):
            raise InputError("This query is not kept. T keeps it.")
        await self.write(partial(mark_queries.drop_query, text=text))
        self.status.say("It is no longer a test. Its marks stay, and u undoes this.")

    def choose_second_encoder(self) -> Outcome:
        def submit(typed: dict[str, Any]) -> Outcome:
            self.set_focus(self.first.frames if self.asked["text"] else self.first.input)
            return self.perform(partial(self.search, beside="", beside_encoder=typed["beside_encoder"] or ""))

        values = {"beside_encoder": self.asked["beside_encoder"] or self.asked["repair"]}
        note = "Its results stand beside the first encoder's. With another image tower, it has to encode every photo."
        option = options_of(QueryArgs)["beside_encoder"]
        return self.app.ask(forms.option_form("A second encoder", [option], values, submit, note))
