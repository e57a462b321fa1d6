"""The commands of the Probes tool."""

import click

from multimon_core.api import Multimon, Result
from multimon_core.probes.comparing import RunComparison
from multimon_core.probes.jobs import ASK_STORED, EXPLAIN, MMMU_ASK, MMMU_SCORE, POPE_ASK, POPE_BUILD, POPE_SCORE
from multimon_core.probes.tool import TOOL
from multimon_core.text.strings import shortened
from multimon_tui.figures import label_or_guess
from multimon_tui.headless.commands import JOB_VIEWS, CommandGroup, export_command, headless, job_command, list_command
from multimon_tui.headless.output import say, say_table, tables_view
from multimon_tui.tabs.probes.views import (
    comparison_tables,
    comparison_verdict,
    ending,
    explanation_tables,
    mmmu_tables,
    pope_tables,
)

show_pope, show_mmmu = tables_view(pope_tables), tables_view(mmmu_tables)
# It has no command of its own, but it can be resumed.
JOB_VIEWS[ASK_STORED.name] = show_pope


def _show_sets(result: Result) -> None:
    rows = []
    for found in result["sets"]:
        if "scores" not in found:
            accuracy = "unfinished"
        elif found["scores"]["accuracy"] is None:
            accuracy = "too few answers"
        else:
            accuracy = f"{found['scores']['accuracy']:.1%}"
        rows.append((found["id"], found["kind"], accuracy, found["name"]))
    say_table(("id", "kind", "accuracy", "set"), rows)


def _show_probes(result: Result) -> None:
    def row(probe: Result) -> tuple[object, ...]:
        question, truth = shortened(probe["question"] or probe["question_id"], 50), " or ".join(probe["truth"])
        return probe["id"], label_or_guess(probe), question, truth, ending(probe["response"], 40)

    say_table(("id", "label", "question", "right", "response"), map(row, result["probes"]))


@click.command()
@headless(_show_sets)
def findings(multimon: Multimon) -> Result:
    """List the sets of questions, with their scores."""
    return {"sets": multimon.findings(TOOL.name)}


def _show_comparison(result: RunComparison) -> None:
    tables_view(comparison_tables)(result)
    say()
    say(comparison_verdict(result))


@click.command()
@click.argument("a", metavar="SET")
@click.argument("b", metavar="SET")
@headless(_show_comparison)
def compare(multimon: Multimon, a: str, b: str) -> Result:
    """Set two runs side by side, with a paired test and the answers that flipped."""
    return multimon.compare_probes(a, b)


_POPE = [
    job_command(POPE_BUILD, name="build", detach=False),
    job_command(POPE_ASK, show_pope, "ask"),
    job_command(POPE_SCORE, show_pope, "score", detach=False),
]
_MMMU = [
    job_command(MMMU_ASK, show_mmmu, "ask"),
    job_command(MMMU_SCORE, show_mmmu, "score", detach=False),
    job_command(EXPLAIN, tables_view(explanation_tables), "explain"),
]
_STORED = [findings, compare, list_command(TOOL, "probes", _show_probes, "List wrong answers."), export_command(TOOL)]
COMMANDS = (
    CommandGroup("pope", _POPE, help="Ask a model whether objects are in images."),
    CommandGroup("mmmu", _MMMU, help="Ask, score and explain exam questions about images."),
    CommandGroup("probes", _STORED, help="List, compare and export what `pope` and `mmmu` have stored."),
)
