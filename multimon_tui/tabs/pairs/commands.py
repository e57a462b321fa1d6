"""The commands of the main job."""

from dataclasses import replace
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.store.jobs import ACTIVE
from multimon_tui.headless import flags as options
from multimon_tui.headless.views import show_fields, show_job, show_pairs


def do(multimon: Multimon, kind: str, detach: bool = False, **arguments: Any) -> Result:
    if not detach:
        return multimon.job(kind, **arguments)
    return detached(multimon, queue.create_job(multimon.session, kind, arguments, multimon.settings))


def detached(multimon: Multimon, job_id: int) -> Result:
    queue.Launcher(multimon.store).ensure()
    return {"job": job_id}


@click.command()
@options.together(
    options.corpus, options.steer, options.scraping, options.scoring, options.language_model, options.detach
)
@options.headless(show_job)
def scrape(multimon: Multimon, **arguments: Any) -> Result:
    """Find pairs that embed alike and mean different things."""
    return do(multimon, "scrape", **arguments)


@click.command()
@click.argument("table", metavar="PAIRS", type=options.FILE)
@options.together(options.encoding, options.scoring)
@options.headless(show_pairs)
def score(multimon: Multimon, **arguments: Any) -> Result:
    """Import and score a table with text_a and text_b, or an export."""
    return multimon.job("score", **arguments)


@click.command()
@options.together(options.scoring, options.language_model, options.detach)
@options.headless(show_job)
def categorize(multimon: Multimon, **arguments: Any) -> Result:
    """Sort the session's pairs into named categories."""
    return do(multimon, "categorize", **arguments)


@click.command()
@options.together(options.steer, options.generating, options.scoring, options.language_model, options.detach)
@options.headless(show_job)
def generate(multimon: Multimon, **arguments: Any) -> Result:
    """Write, score and store new pairs for each category."""
    return do(multimon, "generate", **arguments)


@click.command()
@options.together(
    options.corpus, options.steer, options.scraping, options.generating, options.scoring, options.language_model
)
@options.detach
@options.headless(show_job)
def run(multimon: Multimon, **arguments: Any) -> Result:
    """Scrape, categorize and generate."""
    return do(multimon, "run", **arguments)


@click.command()
@options.together(options.scoring, options.detach)
@options.headless(show_job)
def gaps(multimon: Multimon, **arguments: Any) -> Result:
    """Probe the known kinds of failure that captions rarely hold."""
    return do(multimon, "gaps", **arguments)


@click.command()
@click.argument("text", required=False)
@options.steering_controls
@options.headless(show_fields)
def steer(multimon: Multimon, **changes: Any) -> Result:
    """Steer the running generation, from its next batch."""
    job = queue.generation(multimon.session)
    if job is None or job.state not in ACTIVE:
        raise InputError("Nothing is generating in this session. Start with `multimon generate --detach --steer TEXT`.")
    steering = replace(queue.steering_of(job), **changes)
    queue.steer(multimon.session, job, steering)
    return {"job": job.id, "steer": steering.text, "avoid": steering.avoid, "stray": steering.stray}


COMMANDS = (scrape, score, categorize, generate, run, gaps, steer)
