"""Shaping the categories."""

from collections.abc import Callable

from rich.text import Text

from multimon_core.errors import InputError
from multimon_core.pairs import curation
from multimon_core.pairs.categories import Category, CategoryKind
from multimon_core.text.strings import inert
from multimon_tui.tabs.pairs.screen import PairsScreen
from multimon_tui.triage.dialogs import Choice, Field, Form, Outcome, Picker
from multimon_tui.triage.labelling import selection, write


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
