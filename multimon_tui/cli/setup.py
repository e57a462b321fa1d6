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
from multimon_core.jobs.arguments import Destination
from multimon_core.jobs.language import session_language
from multimon_core.jobs.outputs import writing
from multimon_core.settings import settings_file
from multimon_core.text.templates import BUNDLED, load_template
from multimon_tui.headless import flags
from multimon_tui.headless.commands import headless
from multimon_tui.headless.output import print_result, say_table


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


COMMANDS = (prompts, settings, completion)
