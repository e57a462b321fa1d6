"""The commands of the Images tool."""

import click

from multimon_core.api import Multimon, Result
from multimon_core.images import jobs, topics
from multimon_core.images.tool import TOOL
from multimon_tui.headless.commands import (
    ActionGroup,
    CommandGroup,
    export_command,
    headless,
    job_command,
    list_command,
)
from multimon_tui.headless.flags import argument_flags
from multimon_tui.tabs.images import views


@click.group("topics", cls=ActionGroup)
def topic_actions() -> None:
    """List the tree of topics, or change it."""


@topic_actions.command("list")
@headless(views.show_topics)
def list_topics(multimon: Multimon) -> Result:
    """List the topics, each with its rates of failure."""
    return {"topics": multimon.topics()}


@topic_actions.command()
@click.argument("path")
@argument_flags(jobs.WithExpected)
@headless(views.show_topics, creates=True)
def add(multimon: Multimon, path: str, expected: str | None = None) -> Result:
    """Add a topic, or set the class of one that exists."""
    topics.add_topic(multimon.session, path, expected)
    return {"topics": multimon.topics()}


@topic_actions.command()
@click.argument("topic")
@click.argument("path")
@argument_flags(jobs.WithExpected)
@headless(views.show_topics)
def rename(multimon: Multimon, topic: str, path: str, expected: str | None = None) -> Result:
    """Rename or move a topic, with its subtopics."""
    found = topics.find_topic(multimon.session, topic)
    topics.change_topic(multimon.session, found, path, found.expected if expected is None else expected)
    return {"topics": multimon.topics()}


@topic_actions.command()
@click.argument("topic")
@headless(views.show_topics)
def remove(multimon: Multimon, topic: str) -> Result:
    """Remove a topic, with its subtopics."""
    topics.remove_topic(multimon.session, topics.find_topic(multimon.session, topic))
    return {"topics": multimon.topics()}


@click.command()
@headless(views.show_models)
def models(multimon: Multimon) -> Result:
    """Show topics × models, with what each model fixed and broke."""
    return {"models": multimon.models()}


@click.command()
@click.argument("query", metavar="[FILTER]...", nargs=-1)
@headless()
def label(multimon: Multimon, query: tuple[str, ...] = ()) -> Result:
    """Label the images that have no label from the pool's true classes."""
    return multimon.label_from_pool(" ".join(query))


_SUBCOMMANDS = [
    job_command(jobs.INDEX, views.show_index, "index"),
    job_command(jobs.ROUND, views.show_tests, "round", detach=False),
    job_command(jobs.SAMPLE, views.show_tests, "sample", detach=False),
    list_command(TOOL, "tests", views.show_tests, "List tested images."),
    label,
    topic_actions,
    job_command(jobs.SUGGEST, views.show_suggestions, "suggest", detach=False),
    job_command(jobs.SIMULATE, views.show_simulation, "simulate", detach=False),
    job_command(jobs.FINETUNE, views.show_finetuning, "finetune"),
    job_command(jobs.BLIND_PAIRS, views.show_blind_pairs),
    export_command(TOOL),
    job_command(jobs.IMPORT, name="import", detach=False),
    job_command(jobs.CHECK, views.show_check, "check", gate=True),
    models,
]
_HELP = """Find the kinds of image on which a vision model fails, and fix them.

Here --model may also be python:FILE.py:FUNCTION."""
COMMANDS = (CommandGroup("images", _SUBCOMMANDS, help=_HELP),)
