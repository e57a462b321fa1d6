"""Commands for triage: what the app's keys do."""

import itertools
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.pairs import curation
from multimon_core.pairs.queries import TOOL
from multimon_core.store import history, labels
from multimon_core.store.findings import Finding, find_finding
from multimon_core.store.views import View, view_ids
from multimon_tui.headless import flags as options
from multimon_tui.headless.views import show_categories, show_fields, show_pairs

CASE_ID = click.IntRange(0, 2**63 - 1)


@click.command()
@options.filtered
@click.option("--like", type=CASE_ID, help="List the pairs nearest to this one instead.")
@click.option("--learn", "relearn", is_flag=True, help="First learn the order from the labels so far.")
@options.headless(show_pairs)
def pairs(
    multimon: Multimon, relearn: bool, query: tuple[str, ...] = (), limit: int | None = None, like: int | None = None
) -> Result:
    """List pairs. A filter reads like: stairs label:none 'cos>0.95'."""
    if relearn:
        multimon.learn()
    return multimon.similar(like, limit or 50) if like else {"pairs": multimon.pairs(" ".join(query), limit)}


@click.command()
@click.argument("label", type=click.Choice([*dict.fromkeys(itertools.chain(*labels.LABELS_OF.values())), "clear"]))
@click.argument("ids", metavar="ID...", nargs=-1, type=CASE_ID)
@click.option("--where", metavar="FILTER", help="Label every pair that a filter lists.")
@click.option("--images", is_flag=True, help="Apply --where to tested images, as pass and fail do anyway.")
@click.option("--tab", type=click.Choice(list(labels.LABELS_OF)), help="The tab whose cases --where lists.")
@click.option("--by", default=labels.ANALYST, help="Who gives the label.")
@options.headless(show_fields)
def label(
    multimon: Multimon,
    label: str,
    by: str,
    images: bool,
    ids: tuple[int, ...] = (),
    where: str | None = None,
    tab: str | None = None,
) -> Result:
    """Label cases: keep or reject, pass or fail, or which text a picture shows."""
    if bool(ids) == (where is not None):
        raise InputError("Name the cases either by id or with --where FILTER.")
    tool = tab or ("images" if images else next((t for t, own in labels.LABELS_OF.items() if label in own), TOOL))
    return multimon.label(label, ids or list(view_ids(multimon.session, View(where or "", tool=tool))), by)


@click.command()
@click.argument("case_id", metavar="ID", type=CASE_ID)
@click.argument("text")
@options.headless(show_fields)
def note(multimon: Multimon, case_id: int, text: str) -> Result:
    """Put a note on a pair. An empty one clears it."""
    return {"noted": labels.set_note(multimon.session, [case_id], text)}


@click.command()
@options.headless(show_fields)
def undo(multimon: Multimon) -> Result:
    """Undo the last label, note or change to a category."""
    reversal = history.undo(multimon.session)
    return {"undone": reversal and reversal.description}


@click.command()
@options.headless(show_fields)
def redo(multimon: Multimon) -> Result:
    """Redo what was last undone."""
    reversal = history.redo(multimon.session)
    return {"redone": reversal and reversal.description}


_CATEGORY_USAGE = """List categories, or change them. A CATEGORY is an id or a name.

\b
  categories add NAME [ID]...       a new one; pairs given are split off into it
  categories rename CATEGORY NAME
  categories describe CATEGORY TEXT
  categories merge CATEGORY INTO
  categories move CATEGORY ID...    move pairs into it
  categories mute|unmute CATEGORY
"""


@click.command(help=_CATEGORY_USAGE)
@click.argument("words", metavar="[ACTION ...]", nargs=-1)
@click.option("--description", default="", help="The description of a category that is added.")
@options.headless(show_categories)
def categories(multimon: Multimon, description: str, words: tuple[str, ...] = ()) -> Result:
    session = multimon.session

    def named(name: str) -> Finding:
        return find_finding(session, TOOL, name)

    def case_ids(values: list[Any]) -> list[int]:
        return [CASE_ID.convert(value, None, None) for value in values]

    match words:
        case [] | ["list"]:
            pass
        case ["add", name, *ids]:
            curation.add(session, TOOL, name, description, case_ids(ids))
        case ["rename", category, name]:
            curation.reword(session, TOOL, named(category), name, named(category).description)
        case ["describe", category, text]:
            curation.reword(session, TOOL, named(category), named(category).name, text)
        case ["merge", category, target]:
            curation.merge(session, named(category), named(target))
        case ["move", category, *ids] if ids:
            curation.move(session, case_ids(ids), named(category))
        case ["mute" | "unmute" as verb, category]:
            curation.mute(session, named(category), verb == "mute")
        case _:
            raise click.UsageError(f"Cannot do `categories {' '.join(words)}`.")
    return {"categories": multimon.categories()}


COMMANDS = (pairs, label, note, undo, redo, categories)
