"""Measuring harm, from the app."""

from functools import partial
from typing import Any

from rich.console import Group
from rich.text import Text

from multimon_core.harm.jobs import HARM, PREVIEW
from multimon_core.harm.queries import NAME as PHOTOS
from multimon_core.harm.queries import harm_runs, show_run
from multimon_core.harm.results import HarmRun
from multimon_core.pairs.results import CORPUS_FILES
from multimon_core.text.strings import inert
from multimon_core.triage.views import View
from multimon_tui.tabs.harm import views
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Entry, Outcome, Page, as_table, menu
from multimon_tui.triage.screen import Place, TriageScreen

Screen = TriageScreen[Any]
PHOTO_FIELDS = ["table", "images", "image_embeddings"]
QUERY_FIELDS = ["objects", "attribute", "queries"]


def last_photos(screen: Screen) -> dict[str, Any]:
    """What the last test used or, before any, the corpus."""
    if runs := harm_runs(screen.session):
        return {name: value for name, value in runs[-1].items() if name in (*PHOTO_FIELDS, *QUERY_FIELDS, "role")}
    files = screen.session.get(CORPUS_FILES)
    return {"table": files["tables"][0], "images": files["images"]} if files else {}


def measure_harm(screen: Screen) -> Outcome:
    return forms.job_form(
        screen,
        HARM,
        "Measure the harm on photos",
        [*PHOTO_FIELDS, *QUERY_FIELDS, "encoder", "count", "vlm", "model_url"],
        values=last_photos(screen),
        note="Tests a search of the photos, and edits of their captions, for each category.",
        then=lambda _: screen.status.say("The harm is measured: = shows the figures, and h the photos.", 60),
    )


def preview(screen: Screen) -> Outcome:
    """Of the chosen category or, under All, of every one."""
    category = screen.groups.current
    return forms.job_form(
        screen,
        PREVIEW,
        f"Preview the test of {category.name}" if category else "Preview the test",
        ["table", "images", *QUERY_FIELDS, "count"],
        values=last_photos(screen) | {"category": [str(category.id)] if category else []},
        note="Shows the queries and edited captions that would be tested. No photo is encoded.",
        then=lambda result: screen.app.ask(sheet_page("Preview", views.preview_sheet(result))),
    )


def open_photos(screen: Screen) -> Outcome:
    if not harm_runs(screen.session):
        return measure_harm(screen)
    return screen.app.show_tab(screen.session, PHOTOS, screen.groups.current and screen.groups.current.id)


def choose_run(screen: Screen) -> Outcome:
    def show(run: HarmRun) -> None:
        show_run(screen.session, run["run"])
        screen.go_to(Place(View(screen.TOOL), None))

    entries = [Entry(views.run_title(run), partial(show, run)) for run in reversed(harm_runs(screen.session))]
    return screen.app.ask(menu("Runs", entries)) if entries else measure_harm(screen)


def sheet_page(title: str, sheet: views.Sheet) -> Page:
    headline = [Text(f"{inert(line)}\n", "bold") for line in sheet.headline]
    tables = [part for table in sheet.tables for part in (as_table(table), Text())]
    return Page(title, Group(*headline, *tables, *(Text(inert(note), "dim") for note in sheet.notes)))
