"""Commands for a session's jobs, and for the calls that they made to language models."""

import click

from multimon_core.api import Multimon, Result
from multimon_core.jobs import queue
from multimon_core.jobs.kinds import title_of
from multimon_core.jobs.order import waiting_for
from multimon_core.store.calls import call_ids, get_call
from multimon_core.store.jobs import read_log, session_jobs
from multimon_core.text.strings import shortened
from multimon_core.tools import JOB_KINDS
from multimon_tui.figures import joined, moment
from multimon_tui.headless import flags
from multimon_tui.headless.commands import JOB_VIEWS, ActionGroup, headless
from multimon_tui.headless.output import say_table, show_fields, unless_detached

_CHANGEABLE = ("llm", "llm_url", "in_flight", "reply_tokens", "most_reply_tokens")
_job_id = click.argument("job_id", metavar="ID", type=flags.ID)


def _show_jobs(result: Result) -> None:
    rows = []
    for job in result["jobs"]:
        step = f"{job['stage']} {job['done']:,}/{job['total']:,}" if job["total"] else job["stage"]
        detail = job["error"] or joined(step, job["waiting"])
        rows.append((job["id"], title_of(JOB_KINDS, job["kind"]), job["state"], moment(job["created_at"]), detail))
    say_table(("id", "job", "state", "started", "last step"), rows)


def _show_log(result: Result) -> None:
    say_table(("time", "message"), [(moment(line["time"]), line["message"]) for line in result["log"]])


def _show_resumed(result: Result) -> None:
    JOB_VIEWS.get(click.get_current_context().meta["kind"], show_fields)(result)


def _listed(multimon: Multimon) -> Result:
    queue.mark_interrupted(multimon.store)
    # A job whose worker died resumes as soon as anyone looks.
    queue.Launcher(multimon.store).ensure()
    listed = session_jobs(multimon.session)
    return {
        "jobs": [job.as_json() | {"waiting": waiting_for(multimon.store, job, JOB_KINDS) or None} for job in listed]
    }


@click.group(cls=ActionGroup)
def jobs() -> None:
    """List the session's jobs; cancel or resume one, or read its log."""


@jobs.command("list")
@click.argument("ignored", metavar="", required=False, type=flags.ID, expose_value=False)
@headless(_show_jobs)
def list_all(multimon: Multimon) -> Result:
    """List the session's jobs, the newest first."""
    return _listed(multimon)


@jobs.command()
@_job_id
@headless(_show_jobs)
def cancel(multimon: Multimon, job_id: int) -> Result:
    """Stop a job at its next step. What it has stored stays."""
    queue.cancel(multimon.store, job_id)
    return _listed(multimon)


@jobs.command()
@flags.together(_job_id, flags.detach)
@headless(unless_detached(_show_resumed), _CHANGEABLE, gate=True)
def resume(multimon: Multimon, job_id: int, detach: bool) -> Result:
    """Carry on with a cancelled, failed or interrupted job, or take over one that waits for another shell."""
    click.get_current_context().meta["kind"] = queue.find_job(multimon.store, job_id).kind
    return multimon.resume(job_id, detach)


@jobs.command()
@_job_id
@headless(_show_log)
def log(multimon: Multimon, job_id: int) -> Result:
    """Show a job's steps, notes and error."""
    lines = read_log(multimon.store, queue.find_job(multimon.store, job_id).id)
    return {"log": [{"time": time, "message": message} for time, message in lines]}


def _show_calls(result: Result) -> None:
    rows = [
        (c["id"], c["purpose"], c["model"], c["prompt_tokens"], c["reply_tokens"], shortened(c["reply"], 100))
        for c in result["calls"]
    ]
    say_table(("id", "prompt", "model", "in", "out", "reply"), rows)


@click.command()
@click.option("--limit", type=click.IntRange(0), help="List at most this many.")
@headless(_show_calls)
def calls(multimon: Multimon, limit: int | None = None) -> Result:
    """List language-model calls, newest first. --json has the prompts."""
    return {"calls": [get_call(multimon.session, call_id) for call_id in call_ids(multimon.session)[:limit]]}
