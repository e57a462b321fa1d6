"""Starting, steering and pausing generation."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.pairs.steering import Steering, remember_text
from multimon_core.store import jobs
from multimon_core.store.sessions import Session
from multimon_tui.triage.dialogs import Field, Form, Outcome

if TYPE_CHECKING:
    from multimon_tui.tabs.pairs.screen import PairsScreen

_DEFAULT_BUDGET = {"count": 500, "max_tokens": 0, "max_seconds": 0, "source": "both"}


def current_steering(session: Session) -> Steering:
    job = queue.generation(session)
    return queue.steering_of(job) if job else Steering(**session.get("steering", {}))


def _budget(session: Session) -> dict[str, Any]:
    return session.get("budget", _DEFAULT_BUDGET)


def focus_steering(screen: "PairsScreen") -> None:
    screen.set_focus(screen.steering.input)
    screen.steering.input.select_all()


def steer_with(screen: "PairsScreen", steering: Steering) -> None:
    """Steer what is running, resume what was paused, or start afresh."""
    session, job = screen.session, queue.generation(screen.session)
    if job and job.state in (*jobs.ACTIVE, jobs.CANCELLED, jobs.INTERRUPTED):
        queue.steer(session, job, steering)
        queue.carry_on(session.store, job.id)
        screen.jobs.watch(job.id, None)
        screen.status.say("This steering applies from the next batch.")
    else:
        remember_text(session, steering.text)
        screen.enqueue("generate", steer=steering.text, avoid=steering.avoid, stray=steering.stray, **_budget(session))


def pause_or_resume(screen: "PairsScreen") -> None:
    job = queue.generation(screen.session)
    if job and job.state in jobs.ACTIVE and not job.cancel:
        queue.cancel(screen.session.store, job.id)
        screen.redraw()
    else:
        steer_with(screen, current_steering(screen.session))


def _set_controls(session: Session, steering: Steering) -> None:
    if job := queue.generation(session):
        queue.steer(session, job, steering)
    else:
        session.set("steering", asdict(steering))


def change_stray(screen: "PairsScreen", step: float) -> None:
    steering = current_steering(screen.session)
    _set_controls(screen.session, replace(steering, stray=round(min(1, max(0, steering.stray + step)), 2)))
    screen.changed(())


def controls(screen: "PairsScreen") -> Outcome:
    session = screen.session
    steering, budget = current_steering(session), _budget(session)

    def submit(avoid: str, stray: str, pairs: str, tokens: str, minutes: str, source: str) -> None:
        try:
            limits = {"count": int(pairs or 0), "max_tokens": int(tokens or 0), "max_seconds": float(minutes or 0) * 60}
            changed = replace(steering, avoid=avoid, stray=float(stray))
        except ValueError:
            raise InputError("Stray and the budgets are plain numbers, such as 0.5 and 500.") from None
        if min(limits.values()) < 0 or source not in ("both", "llm", "edits"):
            raise InputError("A budget cannot be negative, and the source is both, llm or edits.")
        with session.change():
            _set_controls(session, changed)
            session.set("budget", limits | {"source": source})

    fields = [
        Field("Avoid", steering.avoid, "things to leave out, separated by commas"),
        Field("Stray", f"{steering.stray:g}", "0 stays close to what you kept; 1 ignores it"),
        Field("Pairs", f"{budget['count'] or ''}", "no limit"),
        Field("Tokens", f"{budget['max_tokens'] or ''}", "no limit"),
        Field("Minutes", f"{budget['max_seconds'] / 60:g}" if budget["max_seconds"] else "", "no limit"),
        Field("Source", budget["source"], "both, llm or edits"),
    ]
    note = (
        "Avoid and Stray (0 stays close to what you kept, 1 ignores it) apply from the next batch; "
        "the rest from the next start."
    )
    return screen.app.ask(Form("Steering and budget", fields, submit, note))
