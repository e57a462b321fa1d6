"""The commands of the Pairs tool."""

from dataclasses import replace
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.pairs import jobs, launching
from multimon_core.pairs.tool import TOOL
from multimon_core.readers.reading import told
from multimon_tui.headless import flags
from multimon_tui.headless.commands import export_command, headless, job_command
from multimon_tui.headless.output import Listing, TerminalProgress, print_result, say
from multimon_tui.tabs.pairs import views
from multimon_tui.tabs.pairs.category_commands import categories
from multimon_tui.tabs.pairs.launch import open_app


@click.command()
@click.argument("text", required=False)
@flags.argument_flags(jobs.WithControls)
@headless()
def steer(multimon: Multimon, **changes: Any) -> Result:
    """Steer the running generation, from its next batch."""
    job = launching.generation(multimon.session)
    if job is None or not job.active:
        raise InputError("Nothing is generating in this session. Start with `multimon generate --detach --steer TEXT`.")
    steering = replace(launching.current_steering(multimon.session), **changes)
    launching.steer(multimon.session, steering)
    return {"job": job.id, "steer": steering.text, "avoid": steering.avoid, "stray": steering.stray}


@click.command(epilog=f"A filter reads like: {TOOL.filters.syntax}")
@flags.filtered
@click.option("--like", type=flags.ID, help="List the pairs nearest to this one instead.")
@click.option("--learn", "relearn", is_flag=True, help="First learn the order from the labels so far.")
@headless(views.show_pairs)
def pairs(
    multimon: Multimon, relearn: bool, query: tuple[str, ...] = (), limit: int | None = None, like: int | None = None
) -> Result:
    """List the pairs that a filter matches, the best first."""
    if relearn:
        multimon.learn()
    if like:
        return multimon.job(jobs.SIMILAR.name, case_id=like, count=limit or None)
    return {"pairs": Listing(multimon.each_case(TOOL.name, " ".join(query), limit))}


@click.command()
@flags.together(flags.argument_flags(jobs.WithCorpus), flags.common)
def corpus(db: str | None, session: str | None, as_json: bool, **values: Any) -> None:
    """Print the distinct texts that a scrape would use. Loads no model."""
    from multimon_core.readers.corpus import read_corpus

    def show(result: Result) -> None:
        for text in result["texts"]:
            say(text)

    args = jobs.WithCorpus(**flags.split_settings(values)[1])
    with TerminalProgress() as progress, told(progress.note) as reads:
        read = read_corpus(args.corpus, args.column, args.reading, progress, args.join, args.lines)
    texts = Listing(read.texts) if as_json else read.texts
    print_result({"texts": texts, "records": len(read.records), "read": reads}, as_json, show)


COMMANDS = (
    open_app,
    *(job_command(kind, views.show_job, own_data=True) for kind in (jobs.RUN, jobs.SCRAPE)),
    *(job_command(kind, views.show_job) for kind in (jobs.CATEGORIZE, jobs.GENERATE, jobs.GAPS)),
    steer,
    pairs,
    categories,
    job_command(jobs.SCORE, views.show_pairs, detach=False),
    export_command(TOOL, views.show_export),
    corpus,
    job_command(jobs.CALIBRATE, detach=False),
    job_command(jobs.EMBED, detach=False),
    job_command(jobs.SEARCH, detach=False),
)
