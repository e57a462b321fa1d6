"""The jobs, and every call to a language model."""

from typing import Any

from rich.text import Text

from multimon_core.jobs import queue
from multimon_core.store import calls, jobs
from multimon_core.store.jobs import Job
from multimon_core.text.strings import inert
from multimon_core.tools import JOB_KINDS
from multimon_tui.figures import joined, moment
from multimon_tui.triage.dialogs import Choice, Outcome, Page, Picker
from multimon_tui.triage.screen import TriageScreen
from multimon_tui.widgets.pane import inert_lines
from multimon_tui.widgets.status_line import job_progress, job_title


def show_jobs(screen: TriageScreen[Any]) -> Outcome:
    store = screen.session.store

    def draw(job: Job) -> Text:
        detail = job_progress(store, job) if job.active else job.error or moment(job.created_at)
        return Text.assemble(
            f"{job.id:>4} {job_title(job):<20}", (f"{job.state:<12}", "bold red" if job.error else ""), inert(detail)
        )

    def show_log(job: Job) -> Outcome:
        lines = [
            Text.assemble((moment(time), "dim"), f" {inert(message)}") for time, message in jobs.read_log(store, job.id)
        ]
        return screen.app.ask(Page(f"Job {job.id}: {job_title(job)}", Text("\n").join(lines)))

    def resume(job: Job) -> None:
        queue.resume(store, job.id, JOB_KINDS, screen.app.flags)
        screen.status.fail("")
        screen.jobs.watch(job.id, None)

    choices = [
        Choice("enter", "log", show_log, closes=False),
        Choice("c", "cancel", lambda job: queue.cancel(store, job.id), closes=False),
        Choice("r", "resume", resume, closes=False),
    ]
    return screen.app.ask(
        Picker(
            "Jobs", lambda: jobs.session_jobs(screen.session, 500), draw, choices, "No job has run here yet.", "wide"
        )
    )


def show_calls(screen: TriageScreen[Any]) -> Outcome:
    session = screen.session

    def tokens(call: calls.Call) -> str:
        return "not counted" if call["prompt_tokens"] is None else f"{call['prompt_tokens']}+{call['reply_tokens']}"

    def purpose(call: calls.Call) -> str:
        return call["purpose"].replace("_", " ")

    def draw(call_id: int) -> Text:
        call = calls.get_call(session, call_id)
        return Text.assemble(f"{purpose(call):<19}", (f"{tokens(call):>11} ", "dim"), inert(call["reply"][:300]))

    def show_call(call_id: int) -> Outcome:
        call = calls.get_call(session, call_id)
        facts = (
            call["model"],
            f"{tokens(call)} tokens",
            "cut off" if call["cut_off"] else "",
            moment(call["created_at"]),
        )
        text = Text(inert(joined(*facts)))
        for role, content in [
            ("reply", call["reply"]),
            *((f"prompt: {m['role']}", m["content"]) for m in call["messages"]),
        ]:
            text.append(f"\n\n{role}\n", "bold").append(inert_lines(content))
        return screen.app.ask(Page(f"Call {call_id}: {purpose(call)}", text))

    choices = [Choice("enter", "prompt and reply", show_call, closes=False)]
    empty = "No language model has been asked anything here yet."
    return screen.app.ask(
        Picker(
            "Language-model calls, with tokens in + out", lambda: calls.call_ids(session), draw, choices, empty, "wide"
        )
    )
