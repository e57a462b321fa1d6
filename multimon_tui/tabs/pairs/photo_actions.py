"""Measuring harm, repairing the encoder and checking a checkpoint, from the app."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.text import Text

from multimon_core.pairs.check_history import histories
from multimon_core.pairs.harm.figures import harm_result
from multimon_core.pairs.harm.queries import NAME as PHOTOS
from multimon_core.pairs.harm.queries import harm_runs, show_run
from multimon_core.pairs.jobs import CHECK, HARM, REPAIR
from multimon_core.pairs.manifest import exported_settings
from multimon_core.pairs.results import COMPARISON, CORPUS_FILES, LAST_REPAIR, HarmRun
from multimon_core.store.sessions import Session
from multimon_core.text.strings import inert
from multimon_core.triage.views import View
from multimon_tui.tabs.pairs import photo_views, results
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Entry, Outcome, Page, as_table, menu
from multimon_tui.triage.screen import Place, TriageScreen

Screen = TriageScreen[Any]
_PHOTOS = ["table", "images", "image_embeddings"]


def _last_photos(screen: Screen) -> dict[str, Any]:
    """What the last test used or, before any, the corpus."""
    if runs := harm_runs(screen.session):
        return {name: value for name, value in runs[-1].items() if name in _PHOTOS}
    files = screen.session.get(CORPUS_FILES)
    return {"table": files["tables"][0], "images": files["images"]} if files else {}


def measure_harm(screen: Screen) -> Outcome:
    return forms.job_form(
        screen,
        HARM,
        "Measure the harm on photos",
        [*_PHOTOS, "count", "vlm", "model_url"],
        values=_last_photos(screen),
        note="Edits true captions by each category, and counts how often their photos prefer the false one.",
        then=lambda _: screen.status.say("The harm is measured: = shows the figures, and h the photos.", 60),
    )


def open_photos(screen: Screen) -> Outcome:
    if not harm_runs(screen.session):
        return measure_harm(screen)
    return screen.app.show_tab(screen.session, PHOTOS, screen.groups.current and screen.groups.current.id)


def choose_run(screen: Screen) -> Outcome:
    def show(run: HarmRun) -> None:
        show_run(screen.session, run["run"])
        screen.go_to(Place(View(screen.TOOL), None))

    entries = [Entry(photo_views.run_title(run), partial(show, run)) for run in reversed(harm_runs(screen.session))]
    return screen.app.ask(menu("Runs", entries)) if entries else measure_harm(screen)


def repair(screen: Screen) -> Outcome:
    return forms.job_form(
        screen,
        REPAIR,
        "Repair the encoder",
        [*_PHOTOS, "out", "steps"],
        values=_last_photos(screen) | {"out": forms.named_after(screen, "-repaired")},
        note="Trains the text tower on the categories that are not muted, and judges it on held-out photos.",
        then=lambda result: screen.status.say(
            f"{result['verdict'].partition('. ')[0].partition(':')[0]}. = shows the report.", 120
        ),
    )


def check(screen: Screen) -> Outcome:
    last = screen.session.get(LAST_REPAIR)
    return forms.job_form(
        screen,
        CHECK,
        "Check an encoder against a set",
        ["table", "encoder", "max_wrong", "max_rate", "percentile", "images"],
        values={"encoder": last["encoder"]} if last else {},
        labels={"table": "Set"},
        note="Scores an exported set again, on its photos too if it has any.",
        remembered=lambda args: exported_settings(Path(args.table).expanduser()),
        then=lambda result: screen.app.ask(_page("Checked", photo_views.check_sheet(result))),
    )


def show_figures(screen: Screen) -> Outcome:
    """With only one kind of figures, it goes straight to them."""
    session, entries = screen.session, []

    def offer(title: str, sheet: Callable[[], photo_views.Sheet]) -> None:
        entries.append(Entry(title, lambda: screen.app.ask(_page(title, sheet()))))

    for run in reversed(harm_runs(session)):
        offer(f"Harm: {photo_views.run_title(run)}", partial(_harm_sheet, session, run))
    if last := session.get(LAST_REPAIR):
        offer("The repair", partial(photo_views.repair_sheet, last))
    for history in histories(session):
        offer(f"Checkpoints on {history[-1]['set']}", partial(photo_views.history_sheet, history))
    if session.get(COMPARISON) or not entries:
        entries.append(Entry("Encoders compared", lambda: results.show_comparison(screen)))
    return entries[0].chosen() if len(entries) == 1 else screen.app.ask(menu("Figures", entries))


def _harm_sheet(session: Session, run: HarmRun) -> photo_views.Sheet:
    return photo_views.harm_sheet(harm_result(session, run))


def _page(title: str, sheet: photo_views.Sheet) -> Page:
    headline = [Text(f"{inert(line)}\n", "bold") for line in sheet.headline]
    tables = [part for table in sheet.tables for part in (as_table(table), Text())]
    return Page(title, Group(*headline, *tables, *(Text(inert(note), "dim") for note in sheet.notes)))
