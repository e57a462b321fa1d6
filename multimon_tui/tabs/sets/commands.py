"""The commands of the Sets tool."""

from collections.abc import Mapping
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.sets import jobs
from multimon_core.sets.downstream import check_has_pictures, describe_sets, picture_rates
from multimon_core.sets.records import SetKind
from multimon_core.sets.tool import TOOL
from multimon_core.store.findings import find_finding, remove_finding
from multimon_tui.figures import label_or_guess, rate_with_evidence
from multimon_tui.headless.commands import CommandGroup, export_command, headless, job_command, list_command
from multimon_tui.headless.output import say, say_table
from multimon_tui.tabs.sets.views import DOWNSTREAM_NOTE, downstream_table, scorecard_lines

_COPIES_SHOWN = 10


def _show_copies(copies: jobs.ListedCases) -> None:
    if copies:
        rows = [(c["id"], c.get("text") or c["image"], c.get("source_text") or c["source"]) for c in copies]
        say_table(("id", "copy", "source"), rows[:_COPIES_SHOWN])
    if len(copies) > _COPIES_SHOWN:
        say(f"`multimon sets list source:copy` lists all {len(copies):,}.")


def _show_sets(result: Mapping[str, Any]) -> None:
    if cards := [one for one in result["sets"] if one.get("kind") == SetKind.SCORECARD]:
        for line in scorecard_lines(cards):
            say(line.plain)
    for one in result["sets"]:
        if one.get("kind") == SetKind.CONTAMINATION:
            say(f"{one['name']}: {one['description']} {rate_with_evidence(one)}")
        elif "categories" in one:
            say_table(*downstream_table(one))
            say(DOWNSTREAM_NOTE)
    _show_copies([copy for card in cards for copy in card.get("copies", ())])
    if not result["sets"]:
        say("No set yet. `multimon imageset FOLDER --reference FOLDER` scores one.")


def _show_contamination(result: jobs.ContaminationChecked) -> None:
    _show_copies(result["copies"])
    say(f"{result['description']} {rate_with_evidence(result)}")


def _show_cases(result: Result) -> None:
    def row(case: Result) -> tuple[object, ...]:
        texts = (case[name] for name in ("prompt", "text", "text_a", "text_b") if name in case)
        return case["id"], case["kind"], label_or_guess(case), case["image"], " ↔ ".join(texts)

    say_table(("id", "kind", "label", "image", "text"), map(row, result["cases"]))


@click.command()
@click.argument("names", metavar="[SET]...", nargs=-1)
@headless(_show_sets)
def findings(multimon: Multimon, names: tuple[str, ...] = ()) -> Result:
    """Show sets side by side: those named, or all."""
    wanted = {group.parent or group.id for group in (find_finding(multimon.session, TOOL.name, name) for name in names)}
    return {"sets": [one for one in describe_sets(multimon.session) if one["id"] in wanted or not names]}


@click.command()
@click.argument("name", metavar="SET")
@headless()
def remove(multimon: Multimon, name: str) -> Result:
    """Put a set out of sight. `multimon undo` brings it back."""
    group = find_finding(multimon.session, TOOL.name, name)
    whole = find_finding(multimon.session, TOOL.name, group.parent or group.id)
    remove_finding(multimon.session, whole)
    return {"removed": whole.name}


@click.command()
@headless(_show_sets)
def rate(multimon: Multimon) -> Result:
    """Show how often the pictures fail, by category and beside the controls."""
    check_has_pictures(multimon.session)
    return {"sets": picture_rates(multimon.session)}


_SETS = [
    findings,
    list_command(TOOL, "cases", _show_cases, "List cases, the worst first."),
    remove,
    export_command(TOOL),
]
_PICTURES = [
    job_command(jobs.DRAW, name="draw"),
    job_command(jobs.PROMPTS, name="prompts", detach=False),
    job_command(jobs.IMPORT, name="import", detach=False),
    job_command(jobs.GUESS, _show_sets, name="guess"),
    rate,
]
COMMANDS = (
    job_command(jobs.IMAGESET, _show_sets),
    job_command(jobs.CONTAMINATION, _show_contamination),
    CommandGroup("pictures", _PICTURES, help="Test whether the kept pairs' failures reach a generator's pictures."),
    CommandGroup(
        "sets", _SETS, help="Show, list and export what `imageset`, `contamination` and `pictures` have stored."
    ),
)
