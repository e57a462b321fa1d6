"""The triage list: a view's ids in memory, and only the rows in sight read from the store."""

import asyncio
import itertools
import sqlite3
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic

from rich.text import Text
from textual.message import Message
from textual.worker import get_current_worker

from multimon_core.errors import MultimonError, explain
from multimon_core.store.cases import AnyCase
from multimon_core.store.connection import Store
from multimon_core.store.sessions import Session
from multimon_core.triage.views import View, check_view, view_ids
from multimon_tui.widgets.row_list import RowList

_FIRST_PAGE = 500
_PAGE = 32
_CACHED_CASES = 2000


class CaseList(RowList, Generic[AnyCase]):
    """When the store changes, rows down to the cursor stay put, so a key always labels the case that was read."""

    class Loaded(Message):
        """From the reading thread. `fresh` rows replace the list; others are merged below the cursor."""

        def __init__(self, ticket: int, ids: Sequence[int], fresh: bool, whole: bool, error: str = "") -> None:
            super().__init__()
            self.ticket, self.ids, self.fresh, self.whole, self.error = ticket, ids, fresh, whole, error

    def __init__(self, session: Session, view: View, draw: Callable[[AnyCase, int], Text]) -> None:
        super().__init__("cases")
        self.session, self.view, self._load, self._draw = session, view, view.tool.cases.get, draw
        self.ids: Sequence[int] = ()
        self.anchor_row: int | None = None
        self.all_selected = False
        self.reading = False
        self._cases: dict[int, AnyCase] = {}
        self._rows: dict[tuple[int, int], Text] = {}
        self._ticket = 0
        self._stale = False
        self._wanted: int | None = None
        self._switching = False

    @property
    def current(self) -> AnyCase | None:
        return self._case(self.cursor) if self.count else None

    @property
    def upcoming(self) -> AnyCase | None:
        return self._case(self.cursor + 1) if self.cursor + 1 < self.count else None

    @property
    def selection(self) -> Sequence[int]:
        """The whole view, the marked range, or else the row under the cursor."""
        if self.all_selected:
            return self.ids
        anchor = self.cursor if self.anchor_row is None else self.anchor_row
        return self.ids[min(anchor, self.cursor) : max(anchor, self.cursor) + 1]

    @property
    def selecting(self) -> bool:
        return self.all_selected or self.anchor_row is not None

    def select(self, anchor_row: int | None = None, everything: bool = False) -> None:
        if (anchor_row, everything) != (self.anchor_row, self.all_selected):
            self.anchor_row, self.all_selected = anchor_row, everything
            self.refresh()
            self.moved()

    def is_selected(self, index: int) -> bool:
        anchor = self.anchor_row
        return self.all_selected or (
            anchor is not None and min(anchor, self.cursor) <= index <= max(anchor, self.cursor)
        )

    def move_to(self, index: int) -> None:
        super().move_to(index)
        if self.anchor_row is not None:
            self.refresh()

    def go_to_case(self, case_id: int | None) -> None:
        if case_id is not None and case_id in self.ids:
            self.move_to(self.ids.index(case_id))

    def insert(self, case_id: int) -> None:
        """Go to a case, putting it below the cursor if the list lacks it."""
        if case_id not in self.ids:
            self.ids = array("q", itertools.chain(self.ids[: self.cursor + 1], [case_id], self.ids[self.cursor + 1 :]))
            self.set_count(len(self.ids))
        self.go_to_case(case_id)

    def show(self, view: View, at: int | None = None) -> None:
        """Start on the case `at`, or else on the first without a label. A bad filter raises, and changes nothing."""
        check_view(self.session, view)
        self.view, self._wanted, self._switching = view, at, True
        self.select()
        self._read(fresh=True)

    async def settled(self, whole: bool = False) -> None:
        """Wait until the rows are those of the view last asked for: its first page, or all of it."""
        while self.is_attached and (self._switching or (whole and self.reading)):
            await asyncio.sleep(0.002)

    def forget(self, ids: Sequence[int] | None = None) -> None:
        """These cases, or all, have changed."""
        self._rows.clear()
        if ids is None or len(ids) > 1:
            self._cases.clear()
            self.refresh()
        else:
            for case_id in ids:
                self._cases.pop(case_id, None)
            self.refresh_line(self.cursor)

    def reload(self) -> None:
        self.forget()
        self._stale = self.reading
        if not self.reading:
            self._read(fresh=False)

    def row(self, index: int, width: int) -> Text:
        key = self.ids[index], width
        if key not in self._rows:
            case = self._case(index)
            self._rows[key] = self._draw(case, width) if case else Text()
        return self._rows[key]

    def _case(self, index: int) -> AnyCase | None:
        if self.ids[index] not in self._cases:
            if len(self._cases) > _CACHED_CASES:
                self._cases.clear()
                self._rows.clear()
            page = [case_id for case_id in self.ids[index : index + _PAGE] if case_id not in self._cases]
            self._cases |= {case.id: case for case in self._load(self.session, page)}
        return self._cases.get(self.ids[index])

    def _read(self, fresh: bool) -> None:
        self._ticket += 1
        self.reading, self._stale = True, False
        self.run_worker(partial(self._read_ids, self._ticket, self.view, fresh), thread=True, exclusive=True)

    def _read_ids(self, ticket: int, view: View, fresh: bool) -> None:
        worker = get_current_worker()
        try:
            with Store(self.session.store.path) as store:
                store.abort_when(lambda: worker.is_cancelled)
                rows = view_ids(Session(store, self.session.id), view)
                ids = array("q", itertools.islice(rows, _FIRST_PAGE))
                if fresh and len(ids) == _FIRST_PAGE and self._wanted is None:
                    self.post_message(self.Loaded(ticket, ids[:], fresh=True, whole=False))
                    ids.extend(rows)
                    self.post_message(self.Loaded(ticket, ids, fresh=False, whole=True))
                    return
                ids.extend(rows)
        except (MultimonError, sqlite3.Error) as error:
            self.post_message(self.Loaded(ticket, self.ids, fresh=False, whole=True, error=str(explain(error))))
            return
        if not fresh:
            passed = self.ids[: max(self.cursor, self.anchor_row or 0) + 1]
            if ids[: len(passed)] != passed:
                seen = set(passed)
                ids = array("q", itertools.chain(passed, itertools.filterfalse(seen.__contains__, ids)))
        self.post_message(self.Loaded(ticket, ids, fresh, whole=True))

    def on_case_list_loaded(self, loaded: Loaded) -> None:
        # A screen that closes takes its widgets away one by one, and the others may be gone already.
        if loaded.ticket != self._ticket or not self.screen.is_running:
            loaded.stop()
            return
        self.reading, self._switching = not loaded.whole, False
        held = max(self.cursor, self.anchor_row or 0)
        if not loaded.fresh and self.count and list(loaded.ids[held : held + 1]) != [self.ids[held]]:
            # The cursor moved on while the thread was merging.
            self._stale = True
        elif self.all_selected and not loaded.fresh:
            pass  # What arrives after everything was selected is not part of it.
        else:
            self.ids = loaded.ids
            self.set_count(len(self.ids))
            self.move_to(self._starting_row() if loaded.fresh else self.cursor)
        if self._stale and not self.reading:
            self._read(fresh=False)

    def _starting_row(self) -> int:
        if self._wanted in self.ids:
            return self.ids.index(self._wanted)
        opening = self._load(self.session, self.ids[:1])
        if opening and opening[0].label:
            return next(
                (row for row, case in enumerate(self._load(self.session, self.ids[:_FIRST_PAGE])) if not case.label), 0
            )
        return 0
