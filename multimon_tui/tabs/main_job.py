"""Find, prove and fix in one tab. Each of the three knows only those before it, so their keys are joined here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from multimon_core.demos.main_job import DEMO, demo_steps, queue_demo
from multimon_core.harm.checks.queries import histories
from multimon_core.harm.checks.results import PHOTO_COMPARISON
from multimon_core.harm.figures import harm_result
from multimon_core.harm.queries import harm_runs
from multimon_core.harm.results import HarmRun
from multimon_core.jobs.queue import Launcher
from multimon_core.pairs.results import COMPARISON
from multimon_core.repair.results import LAST_REPAIR
from multimon_core.store.cases import Label
from multimon_core.store.sessions import DEMO_SESSION, Session, open_session, unused_name
from multimon_tui.tabs.demo.screen import IN_VIEW, DemoScreen, opens_on_the_demo
from multimon_tui.tabs.harm import check_views, forms, views
from multimon_tui.tabs.harm.check_forms import compare_on_photos
from multimon_tui.tabs.harm.compare_views import comparison_sheet
from multimon_tui.tabs.harm.forms import Screen, sheet_page
from multimon_tui.tabs.harm.query_keys import open_query_box
from multimon_tui.tabs.harm.screen import PairsWithHarmScreen, PhotosScreen
from multimon_tui.tabs.pairs import tab as pairs
from multimon_tui.tabs.pairs.forms import show_comparison
from multimon_tui.tabs.repair.forms import check_repaired, repair
from multimon_tui.tabs.repair.views import repair_sheet
from multimon_tui.triage import keys, labelling, navigation
from multimon_tui.triage.command import Command, Sections
from multimon_tui.triage.dialogs import Entry, Outcome, menu
from multimon_tui.triage.forms import export_form
from multimon_tui.triage.host import Host
from multimon_tui.triage.tab import Start, Tab


class _MainScreen(PairsWithHarmScreen):
    """It says where the query box is, and opens under the demo's screen until that has been left."""

    HINTS = PairsWithHarmScreen.HINTS | {
        "cases": (*PairsWithHarmScreen.HINTS["cases"], ("Q", "search")),
        "categories": (("Q", "worst query"), *PairsWithHarmScreen.HINTS["categories"]),
    }

    def on_mount(self) -> None:
        if opens_on_the_demo(self.session):
            self.call_later(_show_demo, self)

    def _empty_hint(self, working: bool) -> str:
        hint = super()._empty_hint(working)
        if working or self.categories.total:
            return hint
        if self.categories.current and self.categories.column.title:
            return f"Q shows what a search finds for this category's worst query. {hint}"
        return f"{hint} Q searches your photos."


def _show_demo(screen: Screen) -> Outcome:
    return screen.app.ask(DemoScreen(screen, _show_figures))


async def _start_the_demo(app: Host) -> None:
    session = open_session(app.store, DEMO_SESSION)
    await app.in_thread("Drawing", session, lambda own: queue_demo(own, DEMO, app.flags, Launcher(own.store)))
    session.set(IN_VIEW, True)
    await app.show_tab(session, PhotosScreen.OWNER)


def _show_figures(screen: Screen) -> Outcome:
    """With only one kind of figures, it goes straight to them."""
    session, entries = screen.session, []

    def offer(title: str, sheet: Callable[[], views.Sheet]) -> None:
        entries.append(Entry(title, lambda: screen.app.ask(sheet_page(title, sheet()))))

    if demo_steps(session) and not isinstance(screen.app.screen, DemoScreen):
        entries.append(Entry("The demo: find, prove and fix", partial(_show_demo, screen)))
    for run in reversed(harm_runs(session)):
        offer(f"Harm: {views.run_title(run)}", partial(_harm_sheet, session, run))
    if last := session.get(LAST_REPAIR):
        offer("The repair", partial(repair_sheet, last))
    for history in histories(session):
        offer(f"Checkpoints on {history[-1]['set']}", partial(check_views.history_sheet, history))
    if compared := session.get(PHOTO_COMPARISON):
        offer("Encoders on photos", partial(comparison_sheet, compared))
    if session.get(COMPARISON) or not entries:
        entries.append(Entry("Encoders compared", lambda: show_comparison(screen)))
    return entries[0].chosen() if len(entries) == 1 else screen.app.ask(menu("Figures", entries))


def _harm_sheet(session: Session, run: HarmRun) -> views.Sheet:
    return views.harm_sheet(harm_result(session, run))


def search(screen: Screen, text: str = "") -> Outcome:
    """Open the query box, with the last repair beside the encoder that it repaired."""
    last = screen.session.get(LAST_REPAIR)
    return open_query_box(screen, text, {last["base"]: last["encoder"]} if last else {})


async def _start_with_a_search(app: Host) -> None:
    await app.show_tab(open_session(app.store, unused_name(app.store, "search")), PhotosScreen.OWNER)
    tab = cast(Screen, app.screen)
    await tab.perform(partial(search, tab))


def _compare_on_photos(screen: Screen) -> Outcome:
    last = screen.session.get(LAST_REPAIR)
    return compare_on_photos(screen, last["encoder"] if last else None)


_ON_PHOTOS = (
    Command("Q", "Search photos: your own query, or the category's worst", search),
    Command("H", "Measure the harm on photos", forms.measure_harm),
    Command("Z", "Preview the category's queries and edited captions", forms.preview),
    Command("F", "Repair the encoder", repair),
    Command("X", "Check an encoder against an exported set", check_repaired),
    Command("B", "Compare encoders on a search of photos", _compare_on_photos),
    Command("equals_sign", "Show the figures: harm, repair, checkpoints or encoders", _show_figures),
)
_PHOTO_KEYS: Sections = {
    "Labels": (
        Command("y", "A real error; move on", partial(labelling.label, name=Label.KEEP)),
        Command("n", "The edited caption is true too; move on", partial(labelling.label, name=Label.REJECT)),
        keys.UNCLEAR,
        *keys.LABELLING,
    ),
    "Photos": (keys.ZOOM, *keys.LISTING),
    "Harm and repair": (
        Command("h", "Back to the pairs", partial(navigation.show_tab, tool=PhotosScreen.OWNER)),
        Command("O", "Show another test set or model", forms.choose_run),
        *_ON_PHOTOS,
        Command("ctrl+e", "Export", lambda screen: export_form(screen, "-photos.jsonl")),
    ),
}
_PAIR_KEYS: Sections = {
    **pairs.TAB.keys,
    "Harm and repair": (Command("h", "Show the photos that were got wrong", forms.open_photos), *_ON_PHOTOS),
}
TAB = replace(
    pairs.TAB,
    screen=_MainScreen,
    keys=_PAIR_KEYS,
    starts=(
        *pairs.TAB.starts,
        Start("Run the demo", "find, prove and fix, on bundled captions and drawings", _start_the_demo),
        Start("Search your photos", "type a query, and see what it finds", _start_with_a_search),
    ),
    parts=(Tab(PhotosScreen, _PHOTO_KEYS, ()),),
)
