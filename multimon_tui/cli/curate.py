"""Commands for triage: what the app's keys do."""

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.store.analysts import ANALYST
from multimon_core.tools import WITH_CASES
from multimon_core.triage import actions
from multimon_core.triage.views import View, view_ids
from multimon_tui.figures import rate_with_evidence
from multimon_tui.headless.commands import headless
from multimon_tui.headless.flags import ID, analyst
from multimon_tui.headless.output import say, say_table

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
@click.option("--by", default=ANALYST, help="Who gives the label, if not you (MULTIMON_ANALYST).")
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
@analyst
@headless()
def note(multimon: Multimon, case_id: int, text: str) -> Result:
    """Put a note on a case. An empty one clears it."""
    return {"noted": actions.set_note(multimon.session, [case_id], text)}


@click.command()
@analyst
@headless()
def undo(multimon: Multimon) -> Result:
    """Undo your last label, note or change to a finding."""
    reversal = actions.undo(multimon.session)
    return {"undone": reversal and reversal.description}


@click.command()
@analyst
@headless()
def redo(multimon: Multimon) -> Result:
    """Redo what you last undid."""
    reversal = actions.redo(multimon.session)
    return {"redone": reversal and reversal.description}


def _show_agreement(result: Result) -> None:
    if not result["agreement"]:
        say("No case has labels from two people. Give a second opinion with `multimon label … --by NAME`.")
        return
    rows = [
        (
            one["tool"],
            f"{one['a']} and {one['b']}",
            rate_with_evidence(one),
            "–" if one["kappa"] is None else f"{one['kappa']:.2f}",
        )
        for one in result["agreement"]
    ]
    say_table(("tab", "people", "agree", "Cohen's κ"), rows)
    if disputed := result["disagreements"]:
        say()
        said = [", ".join(f"{name}: {label}" for name, label in case["labels"].items()) for case in disputed]
        say_table(
            ("id", "tab", "labels"),
            [(case["id"], case["tool"], text) for case, text in zip(disputed, said, strict=True)],
        )


@click.command()
@headless(_show_agreement)
def agreement(multimon: Multimon) -> Result:
    """Show how well people's labels agree, and list the cases on which they do not."""
    return multimon.agreement()


COMMANDS = (label, note, undo, redo, agreement)
