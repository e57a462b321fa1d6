"""The commands that measure harm and check a checkpoint."""

from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.harm import jobs
from multimon_core.harm.checks.jobs import CHECK, CheckArgs
from multimon_core.harm.tool import TRIALS
from multimon_tui.headless import flags
from multimon_tui.headless.commands import ActionGroup, export_command, headless, job_command, list_command
from multimon_tui.tabs.harm import check_views, query_commands, views
from multimon_tui.tabs.harm.compare_command import compare


@click.command(help=CHECK.help)
@flags.argument_flags(CheckArgs)
@headless(check_views.show_check, CHECK.settings, gate=True, creates=True)
def check(multimon: Multimon, table: str, **arguments: Any) -> Result:
    return multimon.check(table, **arguments)


@click.command()
@headless(check_views.show_history)
def history(multimon: Multimon) -> Result:
    """List the runs of `harm`, and each checked set's categories from checkpoint to checkpoint."""
    return {"runs": multimon.runs(), "sets": multimon.history()}


photos = ActionGroup("photos", help="List or export the photos that `harm` found a model wrong on.")
photos.add_command(list_command(TRIALS, "photos", views.show_photos, "List the trials that were got wrong."))
photos.add_command(export_command(TRIALS))


@photos.command()
@click.argument("run", type=flags.ID)
@headless(views.show_harm)
def show(multimon: Multimon, run: int) -> Result:
    """Show a run's figures, and make it the one that is listed and exported."""
    return multimon.show_run(run)


COMMANDS = (
    *query_commands.COMMANDS,
    job_command(jobs.HARM, views.show_harm, own_data=True),
    job_command(jobs.PREVIEW, lambda result: views.show_sheet(views.preview_sheet(result))),
    photos,
    compare,
    check,
    history,
)
