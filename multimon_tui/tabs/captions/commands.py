"""The commands of the Captions tool."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.captions.jobs import AUDIT, CHAIR, WRITE
from multimon_core.captions.tool import TOOL
from multimon_core.handovers import from_captions as handovers
from multimon_core.settings import MODEL, REPLIES
from multimon_core.store.findings import FindingVerdict, find_finding, judge_finding
from multimon_tui.headless import flags
from multimon_tui.headless.commands import (
    JOB_VIEWS,
    ActionGroup,
    CommandGroup,
    export_command,
    headless,
    job_command,
    list_command,
)
from multimon_tui.headless.output import say, say_table, tables_view, unless_detached
from multimon_tui.tabs.captions.views import chair_tables, finding_notes


def _show_findings(result: Mapping[str, Any]) -> None:
    for finding in result["findings"]:
        verdict = f" ({finding['verdict']})" if finding["verdict"] else ""
        say(f"[{finding['id']}] {finding['description']}{verdict}")
        for line in (*finding_notes(finding), f"see {', '.join(Path(path).name for path in finding['evidence'][:3])}"):
            say(f"    {line}")
    if "claims" in result:
        say(f"{result['images']:,} images, {result['claims']:,} recurring claims, {result['tested']:,} links tested.")
    if result["findings"]:
        say("`multimon` shows the evidence in its Captions tab.")
    else:
        say(result.get("reason", "No finding."))


def _show_cases(result: Result) -> None:
    rows = ((c["id"], c["label"], c["finding"], Path(c["image"]).name, c["sentence"]) for c in result["cases"])
    say_table(("id", "label", "finding", "image", "sentence"), rows)


@click.command("list")
@headless(_show_findings)
def list_findings(multimon: Multimon) -> Result:
    """List the findings, with their evidence."""
    return {"findings": multimon.findings(TOOL.name)}


def _verdict_command(name: str, verdict: FindingVerdict | None, help: str) -> click.Command:
    @click.command(name, help=help)
    @click.argument("findings", metavar="ID...", nargs=-1, required=True)
    @headless(_show_findings)
    def command(multimon: Multimon, findings: tuple[str, ...]) -> Result:
        for finding in [find_finding(multimon.session, TOOL.name, wanted) for wanted in findings]:
            judge_finding(multimon.session, finding, verdict)
        return {"findings": multimon.findings(TOOL.name)}

    return command


@click.command()
@click.argument("finding")
@flags.detach
@headless(unless_detached(lambda result: JOB_VIEWS["pope-ask"](result)), (*MODEL, *REPLIES))
def probe(multimon: Multimon, finding: str, detach: bool) -> Result:
    """Ask a model, yes or no, about a finding's error, with the feature and without."""
    found, model = find_finding(multimon.session, TOOL.name, finding), multimon.settings.model
    if not model:
        raise click.UsageError("Name the model to ask with --model.")
    asking = handovers.to_probes(multimon.session, found, model)
    return multimon.job(handovers.ASK_STORED.name, **asdict(asking), detach=detach)


@click.command()
@click.argument("finding")
@headless()
def topic(multimon: Multimon, finding: str) -> Result:
    """Make a finding's feature a topic of the Images tool."""
    made = handovers.to_topic(multimon.session, find_finding(multimon.session, TOOL.name, finding))
    if indexing := handovers.pool_to_index(multimon.session):
        multimon.job(handovers.INDEX.name, **asdict(indexing))
    return {"topic": made.name, "id": made.id}


@click.command()
@click.argument("case_id", metavar="ID", type=flags.ID)
@click.argument("sentence")
@headless()
def edit(multimon: Multimon, case_id: int, sentence: str) -> Result:
    """Give your own wording of a flagged sentence, for `export --cleaned`."""
    return multimon.edit_caption(case_id, sentence)


_ACTIONS = [
    list_findings,
    _verdict_command("confirm", FindingVerdict.CONFIRMED, "Confirm findings, by id or name."),
    _verdict_command("reject", FindingVerdict.REJECTED, "Reject findings, by id or name."),
    _verdict_command("clear", None, "Take back your verdict on findings."),
]
_SUBCOMMANDS = [
    job_command(AUDIT, _show_findings, "audit"),
    ActionGroup("findings", _ACTIONS, help="List the findings, or give your verdict on some."),
    list_command(TOOL, "cases", _show_cases, "List the flagged sentences. `multimon label keep ID...` confirms them."),
    edit,
    export_command(TOOL),
    job_command(CHAIR, tables_view(chair_tables), "chair", detach=False),
    job_command(WRITE, name="write"),
    probe,
    topic,
]
COMMANDS = (CommandGroup("captions", _SUBCOMMANDS, help="Find what captions say that their images do not show."),)
