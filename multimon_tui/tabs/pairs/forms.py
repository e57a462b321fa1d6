"""What the keys of the Pairs tab ask and do: scraping, editing pairs and categories, exporting and comparing."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.text import Text

from multimon_core.config.options import Option
from multimon_core.errors import InputError
from multimon_core.jobs.language import session_language
from multimon_core.media.pictures import ENDINGS
from multimon_core.pairs.categories import Category, CategoryKind
from multimon_core.pairs.jobs import COMPARE, SCORE_TYPED, SIMILAR, WARM, RunArgs, ScoreTypedArgs, SimilarArgs
from multimon_core.pairs.labelling import curation
from multimon_core.pairs.launching import begin_run
from multimon_core.pairs.pair import NAME, Pair, PairSource
from multimon_core.pairs.results import COMPARISON, PairsResult
from multimon_core.readers.downloads import NAMED_CORPORA
from multimon_core.readers.files import ending
from multimon_core.readers.tables import TABLE_ENDINGS
from multimon_core.settings import resolve
from multimon_core.store.sessions import unused_name
from multimon_core.text.strings import inert, storable
from multimon_core.tool import ExportArgs
from multimon_tui.tabs.pairs.rows import photos_on_disk
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.tabs.pairs.views import comparison_note, comparison_tables
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Choice, Entry, Field, Form, Outcome, Picker, menu, tables_page
from multimon_tui.triage.host import Host
from multimon_tui.triage.labelling import current_case, selection, show_whole, write
from multimon_tui.triage.navigation import zoom
from multimon_tui.triage.screen import TriageScreen

_READING = ("column", "join", "lines", "images")
_SETTINGS = ("encoder", "llm", "llm_url")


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
    if any(is_file and name.lower().endswith(ENDINGS) for is_file, name in found):
        entries.append(Entry("The photos here", choose(str(folder)), "a model captions them if they have no captions"))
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
        args = RunArgs.from_keywords({name: typed[name] for name in ("corpus", "steer", "role", *_READING)})
        stem = inert(storable(Path(args.corpus[0]).name.partition(".")[0]))[:80]
        name = typed["session"] or unused_name(app.store, stem or "corpus")
        flags = app.flags | {setting: typed[setting] for setting in _SETTINGS if typed[setting]}
        resolve(flags)
        return app.show_tab(begin_run(app.store, name, args, flags), NAME)

    session = Option(name="session", default=None, hint="a new one, named after the corpus")
    options = [
        *forms.declared(RunArgs, ["corpus", "steer", *_SETTINGS, *_READING]),
        session,
        *forms.declared(RunArgs, ["role"]),
    ]
    return forms.option_form("Scrape a corpus", options, vars(resolve(app.flags)) | {"corpus": source}, submit)


def _pair_of_texts(screen: PairsScreen) -> Pair:
    if (pair := current_case(screen)).source == PairSource.IMAGES:
        raise InputError("That needs a pair of texts, and these are images.")
    return pair


def edit(screen: PairsScreen, blank: bool = False) -> Outcome:
    """The edited pair is a new one, so the original and its label stay."""
    pair = None if blank else _pair_of_texts(screen)
    category = (pair.category if pair else screen.categories.current and screen.categories.current.name) or ""

    def scored(result: PairsResult) -> None:
        (new,) = result["pairs"]
        screen.status.say(f"Scored: {'a failure' if new['is_failure'] else 'not a failure'}.")
        screen.cases.insert(new["id"])

    def submit(first: str, second: str) -> None:
        if not (first.strip() and second.strip()):
            raise InputError("A pair needs two texts. Tab moves to the other.")
        screen.enqueue(SCORE_TYPED, ScoreTypedArgs(pairs=((first, second),), category=category), scored)
        screen.status.say("Scoring…", 120)

    screen.enqueue(WARM)
    texts = pair.texts if pair else ("", "")
    return screen.app.ask(
        Form("Edit the pair" if pair else "A new pair", [Field("A", texts[0]), Field("B", texts[1])], submit)
    )


def more_like_this(screen: PairsScreen) -> None:
    pair = _pair_of_texts(screen)

    def found(result: PairsResult) -> None:
        screen.status.say("Esc goes back to the whole list.")
        ids = (pair.id, *(neighbour["id"] for neighbour in result["pairs"]))
        screen.cases.show(replace(screen.cases.view, ids=ids), at=pair.id)

    screen.enqueue(SIMILAR, SimilarArgs(case_id=pair.id), found)
    screen.status.say("Looking for pairs like this…", 120)


def open_row(screen: PairsScreen) -> Outcome:
    if (
        screen.focused is screen.categories
        or current_case(screen).source == PairSource.IMAGES
        or any(photos_on_disk(current_case(screen)))
    ):
        zoom(screen)
        screen.redraw()
        return None
    return show_whole(screen)


def _current(screen: PairsScreen) -> Category:
    if finding := screen.categories.chosen_or_of(screen.cases.current):
        return finding
    raise InputError("Choose a category first, with [ and ].")


def _pick(screen: PairsScreen, title: str, targets: list[Category | None], then: Callable[..., Outcome]) -> Outcome:
    def draw(target: Category | None) -> Text:
        return Text(inert(target.name) if target else "A new category…")

    targets = [target for target in targets if target is None or target.kind != CategoryKind.CONTROL]
    return screen.app.ask(Picker(title, lambda: targets, draw, [Choice("enter", "choose", then)]))


def reword(screen: PairsScreen) -> Outcome:
    finding = _current(screen)
    fields = [Field("Name", finding.name), Field("Description", finding.description)]
    return screen.app.ask(
        Form("Rename or rewrite", fields, lambda *wording: curation.reword(screen.session, finding, *wording))
    )


def add(screen: PairsScreen, with_selection: bool = False) -> Outcome:
    ids = selection(screen) if with_selection else ()

    def submit(name: str, description: str) -> None:
        curation.add(screen.session, name, description, ids)
        _moved(screen, len(ids), name)

    fields = [Field("Name"), Field("Description", "", "precise enough for a language model to write more")]
    return screen.app.ask(
        Form(f"Split {len(ids):,} off into a new category" if ids else "A new category", fields, submit)
    )


def move(screen: PairsScreen) -> Outcome:
    ids = selection(screen)

    async def move_to(target: Category) -> None:
        await write(screen, "Moving", len(ids), lambda session: curation.move(session, ids, target))
        _moved(screen, len(ids), target.name)

    return _pick(
        screen,
        f"Move {len(ids):,} to",
        [*screen.categories.items, None],
        lambda target: move_to(target) if target else add(screen, True),
    )


def _moved(screen: PairsScreen, count: int, name: str) -> None:
    screen.status.say(f"Moved {count:,} to {name}." if count else f"Added {name}.")
    screen.cases.select()


def merge(screen: PairsScreen) -> Outcome:
    source = _current(screen)

    async def merge_into(target: Category) -> None:
        await write(screen, "Merging", source.tally.size, lambda session: curation.merge(session, source, target))
        screen.status.say(f"Merged {source.name} into {target.name}.")

    return _pick(
        screen, f"Merge {source.name} into", [f for f in screen.categories.items if f.id != source.id], merge_into
    )


def mute(screen: PairsScreen) -> None:
    finding = _current(screen)
    curation.mute(screen.session, finding, not finding.muted)
    screen.status.say(f"{finding.name} gets {'new pairs again' if finding.muted else 'no new pairs'}.")
    screen.changed(())


def export(screen: PairsScreen) -> Outcome:
    def check(args: ExportArgs) -> None:
        if not args.everything and not screen.categories.kept:
            raise InputError("No pair has been kept yet. Keep some with y, or set Pairs to all.")

    return forms.export_form(screen, ".jsonl", check)


def compare(screen: TriageScreen[Any]) -> Outcome:
    own, earlier = screen.settings.encoder, screen.session.get(COMPARISON)
    others = [result["encoder"] for result in earlier["encoders"] if result["encoder"] != own] if earlier else []
    return forms.job_form(
        screen,
        COMPARE,
        "Compare encoders",
        ["encoders"],
        values={"encoders": others or screen.settings.suited_to(session_language(screen.session)).reference},
        note="Scores the session's verified pairs under other encoders, separated by commas.",
        prepare=lambda args, _: replace(args, encoders=(own, *args.encoders)),
        then=lambda _: screen.status.say("The comparison is ready: = shows it.", 60),
    )


def show_comparison(screen: TriageScreen[Any]) -> Outcome:
    if not (comparison := screen.session.get(COMPARISON)):
        return compare(screen)
    note = f"{comparison_note(comparison)} E compares again."
    return screen.app.ask(tables_page("Encoders compared", comparison_tables(comparison), note))
