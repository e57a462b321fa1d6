"""Choosing a corpus, and starting the main job on it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from multimon_core.config.options import Option
from multimon_core.errors import InputError
from multimon_core.pairs.control import DEMO, DEMO_SESSION, begin_run
from multimon_core.pairs.jobs import RunArgs
from multimon_core.pairs.pair import NAME
from multimon_core.readers.downloads import NAMED_CORPORA
from multimon_core.readers.files import ending
from multimon_core.readers.tables import TABLE_ENDINGS
from multimon_core.settings import resolve
from multimon_core.store.sessions import unused_name
from multimon_core.text.strings import inert, storable
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Entry, Form, Outcome, Picker, menu
from multimon_tui.triage.host import Host

_READING = ("column", "join", "lines", "images")
_SETTINGS = ("encoder", "llm", "llm_url")


def run_demo(app: Host) -> Outcome:
    return app.show_tab(begin_run(app.store, DEMO_SESSION, DEMO, app.flags), NAME)


def choose_corpus(app: Host) -> Outcome:
    return app.ask(corpus_picker(app, Path.cwd()))


def corpus_picker(app: Host, folder: Path) -> Picker:
    def choose(source: Path | str) -> Callable[[], Outcome]:
        browsing = isinstance(source, Path) and source.is_dir()
        return lambda: app.ask(corpus_picker(app, Path(source)) if browsing else corpus_form(app, str(source)))

    try:
        found = sorted(
            (not entry.is_dir(), entry.name) for entry in os.scandir(folder) if not entry.name.startswith(".")
        )
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
    entries = [Entry("Type a path", choose("")), Entry("../", choose(folder.parent))]
    for is_file, name in found:
        if _may_hold_a_corpus(is_file, name):
            entries.append(Entry(name if is_file else f"{name}/", choose(folder / name)))
    entries += [Entry(name, choose(name), "downloads the official files") for name in NAMED_CORPORA]
    return menu(f"Corpus · {folder}", entries)


def _may_hold_a_corpus(is_file: bool, name: str) -> bool:
    if not is_file:
        return not name.endswith(".db-run")
    return ending(Path(name)) in (".txt", *TABLE_ENDINGS) and not name.endswith(".manifest.json")


def corpus_form(app: Host, source: str) -> Form:
    def submit(typed: dict[str, Any]) -> Outcome:
        args = RunArgs.from_keywords({name: typed[name] for name in ("corpus", "steer", *_READING)})
        stem = inert(storable(Path(args.corpus[0]).name.partition(".")[0]))[:80]
        name = typed["session"] or unused_name(app.store, stem or "corpus")
        flags = app.flags | {setting: typed[setting] for setting in _SETTINGS if typed[setting]}
        resolve(flags)
        return app.show_tab(begin_run(app.store, name, args, flags), NAME)

    session = Option(name="session", default=None, hint="a new one, named after the corpus")
    options = [*forms.declared(RunArgs, ["corpus", "steer", *_SETTINGS, *_READING]), session]
    return forms.option_form("Scrape a corpus", options, vars(resolve(app.flags)) | {"corpus": source}, submit)
