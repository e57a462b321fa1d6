"""Commands for the settings, the prompts and the shell."""

import os
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class

from multimon_core.api import Multimon, Result
from multimon_core.config.options import Role
from multimon_core.jobs.arguments import Destination, InspectArgs
from multimon_core.jobs.language import session_language
from multimon_core.jobs.outputs import writing
from multimon_core.readers.inspecting import Inspected
from multimon_core.settings import settings_file
from multimon_core.text.templates import BUNDLED, load_template
from multimon_tui.figures import inspection, roles_table
from multimon_tui.headless import flags
from multimon_tui.headless.commands import headless
from multimon_tui.headless.output import print_result, say, say_table


@click.command()
@click.option(
    "--copy-to", type=flags.FILE, help="Copy the bundled templates here, to edit. Existing files are left alone."
)
@headless(
    lambda result: say_table(("prompt", "file"), [(prompt["name"], prompt["file"]) for prompt in result["prompts"]])
)
def prompts(multimon: Multimon, copy_to: str | None = None) -> Result:
    """List the prompt templates in use, or copy them for editing."""
    bundled = sorted(BUNDLED.glob("*.txt"))
    if copy_to:
        folder = Path(copy_to)
        with writing(multimon.session, [Destination(folder, Role.FOLDER)]):
            for file in bundled:
                if not os.path.lexists(folder / file.name):
                    shutil.copyfile(file, folder / file.name)
    templates = [load_template(file.stem, copy_to or multimon.settings.prompts) for file in bundled]
    return {"prompts": [{"name": t.path.stem, "file": str(t.path), "sha256": t.sha256} for t in templates]}


@click.command()
@headless()
def settings(multimon: Multimon) -> Result:
    """Show the settings in force, and where their file is."""
    return {
        "file": str(settings_file()),
        "db": str(multimon.store.path),
        "session": multimon.session.name,
        **asdict(multimon.settings),
        "language": multimon.settings.language or session_language(multimon.session),
    }


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@flags.common
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool, **_: Any) -> None:
    """Print the script that completes commands in a shell."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, "multimon", "_MULTIMON_COMPLETE").source()
    print_result({"script": script}, as_json, lambda _: click.echo(script))


@click.command()
@flags.together(flags.argument_flags(InspectArgs), flags.common)
def inspect(db: str | None, session: str | None, as_json: bool, **values: Any) -> None:
    """Show how a file is read: its layout, and the column for each role. Loads no model."""

    def show(read: Inspected) -> None:
        say(inspection(read))
        say_table(*roles_table(read))
        if remark := read.get("remark"):
            say(remark)

    read = Multimon.inspect(**flags.split_settings(values)[1])
    fields = {name: value for name, value in read.items() if name != "kind"}
    print_result(read | {"read": [fields]}, as_json, show)


COMMANDS = (inspect, prompts, settings, completion)
