"""`multimon categories`."""

import functools
from collections.abc import Callable
from typing import Any

import click

from multimon_core.api import Multimon, Result
from multimon_core.pairs.categories import control_json, find_category
from multimon_core.pairs.labelling import curation
from multimon_core.store.sessions import Session
from multimon_tui.headless.commands import ActionGroup, headless
from multimon_tui.headless.flags import ID
from multimon_tui.tabs.pairs.views import show_categories

_category = click.argument("category")


def _then_list(change: Callable[..., None]) -> Callable[..., Any]:
    @headless(show_categories, creates=change.__name__ == "add")
    @functools.wraps(change)
    def command(multimon: Multimon, **arguments: Any) -> Result:
        change(multimon.session, **arguments)
        return {"categories": multimon.categories(), "control": control_json(multimon.session)}

    return command


@click.group(cls=ActionGroup)
def categories() -> None:
    """List the categories, or change them. A CATEGORY is an id or a name."""


@categories.command("list")
@_then_list
def list_all(session: Session) -> None:
    """List the categories, with their sizes and severities."""


@categories.command()
@click.argument("name")
@click.argument("ids", metavar="[ID]...", nargs=-1, type=ID)
@click.option("--description", default="", help="What the category's pairs have in common.")
@_then_list
def add(session: Session, name: str, description: str, ids: tuple[int, ...] = ()) -> None:
    """Add a category, and split the given pairs off into it."""
    curation.add(session, name, description, ids)


@categories.command()
@_category
@click.argument("name")
@_then_list
def rename(session: Session, category: str, name: str) -> None:
    """Give a category another name."""
    found = find_category(session, category)
    curation.reword(session, found, name, found.description)


@categories.command()
@_category
@click.argument("text")
@_then_list
def describe(session: Session, category: str, text: str) -> None:
    """Rewrite a category's description."""
    found = find_category(session, category)
    curation.reword(session, found, found.name, text)


@categories.command()
@_category
@click.argument("into")
@_then_list
def merge(session: Session, category: str, into: str) -> None:
    """Merge a category into another."""
    curation.merge(session, find_category(session, category), find_category(session, into))


@categories.command()
@_category
@click.argument("ids", metavar="ID...", nargs=-1, required=True, type=ID)
@_then_list
def move(session: Session, category: str, ids: tuple[int, ...]) -> None:
    """Move pairs into a category."""
    curation.move(session, ids, find_category(session, category))


@categories.command()
@_category
@_then_list
def mute(session: Session, category: str) -> None:
    """Write no more pairs for a category."""
    curation.mute(session, find_category(session, category), muted=True)


@categories.command()
@_category
@_then_list
def unmute(session: Session, category: str) -> None:
    """Write pairs for a muted category again."""
    curation.mute(session, find_category(session, category), muted=False)
