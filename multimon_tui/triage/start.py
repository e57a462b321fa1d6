"""The first screen: the last session, a corpus, the demo, or another tool."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from multimon_core.errors import InputError
from multimon_core.pairs.demo import DEMO_ARGUMENTS, DEMO_SESSION
from multimon_core.readers.downloads import NAMED_CORPORA, is_named
from multimon_core.readers.files import ending
from multimon_core.readers.tables import TABLE_ENDINGS
from multimon_core.settings import resolve
from multimon_core.store.sessions import list_sessions, open_session, unused_name
from multimon_core.text.strings import inert, storable
from multimon_tui.triage.dialogs import Choice, Field, Form, Outcome, Picker
from multimon_tui.triage.sessions import session_picker

if TYPE_CHECKING:
    from multimon_tui.app import MultimonApp

Entry = tuple[str, str, Callable[[], Outcome]]
_OTHER_TOOLS = {
    "images": ("Test a vision model", "on a folder of your images"),
    "captions": ("Audit captions", "for things that their images do not show"),
    "probes": ("Probe a vision-language model", "with POPE or MMMU"),
    "sets": ("Score generated images", "quality, variety, prompt and originality"),
}


def _start_in(app: "MultimonApp", tool: str) -> Outcome:
    return app.show_tab(open_session(app.store, unused_name(app.store, tool)), tool)


def _draw(entry: Entry) -> Text:
    return Text.assemble(inert(entry[0]), (f"  {entry[1]}", "dim"))


def _menu(title: str, entries: list[Entry], closes: bool) -> Picker:
    return Picker(title, lambda: entries, _draw, [Choice("enter", "choose", lambda entry: entry[2](), closes)])


def start_menu(app: "MultimonApp") -> Picker:
    sessions = list_sessions(app.store)
    entries: list[Entry] = []
    if sessions:
        last = sessions[0]
        figures = f"{last['cases']:,} cases, {last['kept']:,} kept"
        entries.append((f"Continue {last['name']}", figures, lambda: app.open_session(last["name"])))
    entries.append(
        ("Scrape a corpus", "text, CSV, JSON, Parquet, COCO or SNLI", lambda: app.ask(corpus_picker(app, Path.cwd())))
    )
    entries.append(
        ("Run the demo", "800 bundled, model-written captions", lambda: app.open_session(DEMO_SESSION, DEMO_ARGUMENTS))
    )
    entries += [(title, hint, partial(_start_in, app, tool)) for tool, (title, hint) in _OTHER_TOOLS.items()]
    if len(sessions) > 1:
        entries.append(("Another session", f"{len(sessions)} in all", lambda: app.ask(session_picker(app))))
    menu = _menu("Multimon: where does a model fail?", entries, closes=False)
    menu.closable = False
    return menu


def corpus_picker(app: "MultimonApp", folder: Path) -> Picker:
    def choose(source: Path | str) -> Callable[[], Outcome]:
        browsing = isinstance(source, Path) and source.is_dir()
        return lambda: app.ask(corpus_picker(app, Path(source)) if browsing else corpus_form(app, str(source)))

    try:
        found = sorted(
            (not entry.is_dir(), entry.name) for entry in os.scandir(folder) if not entry.name.startswith(".")
        )
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
    entries: list[Entry] = [("Type a path", "", choose("")), ("../", "", choose(folder.parent))]
    found = [(is_file, name) for is_file, name in found if _may_hold_a_corpus(is_file, name)]
    entries += [(name + "/" * (not is_file), "", choose(folder / name)) for is_file, name in found]
    entries += [(name, "downloads the official files", choose(name)) for name in NAMED_CORPORA]
    return _menu(f"Corpus · {folder}", entries, closes=True)


def _may_hold_a_corpus(is_file: bool, name: str) -> bool:
    if not is_file:
        return not name.endswith(".db-run")
    return ending(Path(name)) in (".txt", *TABLE_ENDINGS) and not name.endswith(".manifest.json")


def corpus_form(app: "MultimonApp", source: str) -> Form:
    defaults = resolve(app.flags)

    def submit(corpus: str, steer: str, encoder: str, llm: str, url: str, column: str, session: str) -> Outcome:
        if not is_named(corpus) and not Path(corpus).expanduser().is_file():
            raise InputError(f"{corpus or 'The corpus'} is not a file. Give a path, or coco or snli.")
        flags = {"encoder": encoder or None, "llm": llm or None, "llm_url": url or None}
        resolve(app.flags | flags)
        name = session or unused_name(app.store, inert(storable(Path(corpus).name.partition(".")[0]))[:80] or "corpus")
        return app.open_session(name, {"corpus": [corpus], "steer": steer, "column": column or None}, flags)

    fields = [
        Field("Corpus", source, "a path, coco or snli"),
        Field("Subdomain", "", "optional, such as self-driving cars"),
        Field("Encoder", defaults.encoder),
        Field("Language model", defaults.llm, "local, local:ID, openai:MODEL or none"),
        Field("Its server", defaults.llm_url, "only for a compatible server"),
        Field("Column", "", "only if it is not obvious"),
        Field("Session", "", "a new one, named after the corpus"),
    ]
    return Form("Scrape a corpus", fields, submit)
