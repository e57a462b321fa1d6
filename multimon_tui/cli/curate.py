"""Commands for triage: what the app's keys do."""

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.store.cases import ANALYST
from multimon_core.tools import WITH_CASES
from multimon_core.triage import actions
from multimon_core.triage.views import View, view_ids
from multimon_tui.headless.commands import headless
from multimon_tui.headless.flags import ID

# For each label, the first tool that has it.
_USUAL_TOOL = {label: tool.name for tool in reversed(WITH_CASES.values()) for label in tool.all_labels}
_LABELS = dict.fromkeys(label for tool in WITH_CASES.values() for label in tool.all_labels)


@click.command()
@click.argument("label", type=click.Choice([*_LABELS, "clear"]))
@click.argument("ids", metavar="ID...", nargs=-1, type=ID)
@click.option("--where", metavar="FILTER", help="Label every case that a filter lists.")
@click.option(
    "--tab", type=click.Choice(list(WITH_CASES)), help="Whose cases --where lists, if the label does not say."
)
@click.option("--images", "short_tab", flag_value="images", default=None, help="The same as --tab images.")
@click.option("--by", default=ANALYST, help="Who gives the label.")
@headless()
def label(
    multimon: Multimon,
    label: str,
    by: str,
    ids: tuple[int, ...] = (),
    where: str | None = None,
    tab: str = "",
    short_tab: str = "",
) -> Result:
    """Label cases: keep or reject, pass or fail, or which text a picture shows."""
    if bool(ids) == (where is not None):
        raise InputError("Name the cases either by id or with --where FILTER.")
    tool = WITH_CASES[tab or short_tab or _USUAL_TOOL.get(label) or next(iter(WITH_CASES))]
    return multimon.label(label, ids or list(view_ids(multimon.session, View(tool, where or ""))), by)


@click.command()
@click.argument("case_id", metavar="ID", type=ID)
@click.argument("text")
@headless()
def note(multimon: Multimon, case_id: int, text: str) -> Result:
    """Put a note on a case. An empty one clears it."""
    return {"noted": actions.set_note(multimon.session, [case_id], text)}


@click.command()
@headless()
def undo(multimon: Multimon) -> Result:
    """Undo the last label, note or change to a finding."""
    reversal = actions.undo(multimon.session)
    return {"undone": reversal and reversal.description}


@click.command()
@headless()
def redo(multimon: Multimon) -> Result:
    """Redo what was last undone."""
    reversal = actions.redo(multimon.session)
    return {"redone": reversal and reversal.description}


COMMANDS = (label, note, undo, redo)
