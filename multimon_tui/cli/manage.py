"""Commands for sessions, jobs, model calls and set-up."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class

from multimon_core.api import Multimon, Result
from multimon_core.jobs import queue
from multimon_core.settings import settings_file
from multimon_core.store import calls as stored_calls
from multimon_core.store import jobs as stored_jobs
from multimon_core.store import sessions as stored_sessions
from multimon_core.store.connection import Store
from multimon_core.text.strings import shortened
from multimon_core.text.templates import BUNDLED, load_template
from multimon_tui.figures import moment
from multimon_tui.headless import flags as options
from multimon_tui.headless.output import print_json, say_table
from multimon_tui.headless.views import show_fields, show_job
from multimon_tui.tabs.pairs.commands import detached

_SESSION_USAGE = """List sessions, the last one used first, or change them.

\b
  sessions switch NAME
  sessions rename NAME NEW
  sessions copy NAME NEW
  sessions delete NAME --yes
"""


@click.command(help=_SESSION_USAGE)
@click.argument("words", metavar="[ACTION ...]", nargs=-1)
@click.option("--yes", is_flag=True, help="Confirm a deletion, which cannot be undone.")
@options.common
def sessions(words: tuple[str, ...], yes: bool, db: str | None, session: str | None, as_json: bool, **_: Any) -> None:
    with Store(db) as store:
        if session is not None:
            stored_sessions.open_session(store, session)
        match words:
            case [] | ["list"]:
                pass
            case ["switch", name]:
                stored_sessions.open_session(store, stored_sessions.named_session(store, name).name)
            case ["rename", name, new]:
                stored_sessions.rename_session(stored_sessions.named_session(store, name), new)
            case ["copy", name, new]:
                stored_sessions.copy_session(stored_sessions.named_session(store, name), new)
            case ["delete", name] if yes:
                stored_sessions.delete_session(stored_sessions.named_session(store, name))
            case ["delete", name]:
                raise click.UsageError(f"Deleting {name} removes its pairs and labels for good. Add --yes to do so.")
            case _:
                raise click.UsageError(f"Cannot do `sessions {' '.join(words)}`.")
        found = stored_sessions.list_sessions(store)
    if as_json:
        print_json({"sessions": found})
    else:
        rows = [(s["name"], s["cases"], s["failures"], s["kept"], s["encoder"], moment(s["created_at"])) for s in found]
        say_table(("session", "cases", "failures", "kept", "encoder", "created"), rows)


def _show_jobs(result: Result) -> None:
    if "log" in result:
        say_table(("time", "message"), [(moment(line["time"]), line["message"]) for line in result["log"]])
    elif "jobs" in result:
        rows = [
            (
                j["id"],
                j["kind"],
                j["state"],
                moment(j["created_at"]),
                j["error"] or j["stage"] + f" {j['done']:,}/{j['total']:,}" * bool(j["total"]),
            )
            for j in result["jobs"]
        ]
        say_table(("id", "job", "state", "started", "last step"), rows)
    else:
        show_job(result)


@click.command()
@click.argument("action", required=False, type=click.Choice(["list", "cancel", "resume", "log"]))
@click.argument("job_id", metavar="[ID]", required=False, type=click.IntRange(0, 2**63 - 1))
@options.detach
@options.headless(_show_jobs)
def jobs(multimon: Multimon, detach: bool, action: str = "list", job_id: int = 0) -> Result:
    """List the session's jobs; cancel or resume one, or read its log."""
    store = multimon.store
    if action != "list" and not job_id:
        raise click.UsageError(f"`jobs {action}` needs a job's id.")
    if action == "log":
        lines = stored_jobs.read_log(store, queue.find_job(store, job_id).id)
        return {"log": [{"time": time, "message": message} for time, message in lines]}
    if action == "resume":
        if not detach:
            return multimon.resume(job_id)
        queue.requeue(store, job_id)
        return detached(multimon, job_id)
    if action == "cancel":
        queue.cancel(store, job_id)
    queue.mark_interrupted(store)
    # A job whose worker died resumes as soon as anyone looks.
    queue.Launcher(store).ensure()
    return {"jobs": [job.as_json() for job in stored_jobs.session_jobs(multimon.session)]}


def _show_calls(result: Result) -> None:
    rows = [
        (c["id"], c["purpose"], c["model"], c["prompt_tokens"], c["reply_tokens"], shortened(c["reply"], 100))
        for c in result["calls"]
    ]
    say_table(("id", "prompt", "model", "in", "out", "reply"), rows)


@click.command()
@click.option("--limit", type=click.IntRange(0), help="List at most this many.")
@options.headless(_show_calls)
def calls(multimon: Multimon, limit: int | None = None) -> Result:
    """List language-model calls, newest first. --json has the prompts."""
    return {
        "calls": [
            stored_calls.get_call(multimon.session, call_id)
            for call_id in stored_calls.call_ids(multimon.session)[:limit]
        ]
    }


@click.command()
@click.option(
    "--copy-to", type=options.FILE, help="Copy the bundled templates here, to edit. Existing files are left alone."
)
@options.headless(
    lambda result: say_table(("prompt", "file"), [(prompt["name"], prompt["file"]) for prompt in result["prompts"]])
)
def prompts(multimon: Multimon, copy_to: str | None = None) -> Result:
    """List the prompt templates in use, or copy them for editing."""
    bundled = sorted(BUNDLED.glob("*.txt"))
    if copy_to:
        Path(copy_to).mkdir(parents=True, exist_ok=True)
        for file in bundled:
            if not Path(copy_to, file.name).exists():
                shutil.copyfile(file, Path(copy_to, file.name))
    templates = [load_template(file.stem, copy_to or multimon.settings.prompts) for file in bundled]
    return {"prompts": [{"name": t.path.stem, "file": str(t.path), "sha256": t.sha256} for t in templates]}


@click.command()
@options.headless(show_fields)
def settings(multimon: Multimon) -> Result:
    """Show the settings in force, and where their file is."""
    return {
        "file": str(settings_file()),
        "db": str(multimon.store.path),
        "session": multimon.session.name,
        **asdict(multimon.settings),
    }


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@options.common
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool, **_: Any) -> None:
    """Print the script that completes commands in a shell."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, "multimon", "_MULTIMON_COMPLETE").source()
    print_json({"script": script}) if as_json else click.echo(script)


COMMANDS = (sessions, jobs, calls, prompts, settings, completion)
