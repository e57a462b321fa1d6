"""`multimon sessions`. It opens no session of its own, since that would change which was used last."""

import functools
from collections.abc import Callable
from typing import Any

import click

from multimon_core.api import Result
from multimon_core.store.connection import Store
from multimon_core.store.sessions import copy_session, list_sessions, named_session, open_session, rename_session
from multimon_core.triage.actions import delete_session
from multimon_tui.figures import moment
from multimon_tui.headless import flags
from multimon_tui.headless.commands import ActionGroup
from multimon_tui.headless.output import print_result, say_table


def _show(result: Result) -> None:
    rows = (
        (one["name"], one["cases"], one["failures"], one["kept"], one["encoder"], moment(one["created_at"]))
        for one in result["sessions"]
    )
    say_table(("session", "cases", "failures", "kept", "encoder", "created"), rows)


def _then_list(change: Callable[..., None]) -> Callable[..., None]:
    @flags.common
    @functools.wraps(change)
    def command(db: str | None, session: str | None, as_json: bool, **values: Any) -> None:
        with Store(db) as store:
            if session is not None:
                open_session(store, named_session(store, session).name)
            change(store, **flags.split_settings(values)[1])
            print_result({"sessions": list_sessions(store)}, as_json, _show)

    return command


@click.group(cls=ActionGroup)
def sessions() -> None:
    """List the sessions, or switch to, rename, copy or delete one."""


@sessions.command("list")
@_then_list
def list_all(store: Store) -> None:
    """List the sessions, the last one used first."""


@sessions.command()
@click.argument("name")
@_then_list
def switch(store: Store, name: str) -> None:
    """Make a session the one that commands use."""
    open_session(store, named_session(store, name).name)


@sessions.command()
@click.argument("name")
@click.argument("new")
@_then_list
def rename(store: Store, name: str, new: str) -> None:
    """Give a session another name."""
    rename_session(named_session(store, name), new)


@sessions.command()
@click.argument("name")
@click.argument("new")
@_then_list
def copy(store: Store, name: str, new: str) -> None:
    """Copy a session, without its jobs and its undo history."""
    copy_session(named_session(store, name), new)


@sessions.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Confirm the deletion, which cannot be undone.")
@_then_list
def delete(store: Store, name: str, yes: bool) -> None:
    """Delete a session with its cases and labels."""
    if not yes:
        raise click.UsageError(f"Deleting {name} removes its cases and labels for good. Add --yes to do so.")
    delete_session(named_session(store, name))
