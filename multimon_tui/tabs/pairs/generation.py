"""Starting, steering and pausing generation."""

from dataclasses import replace
from typing import Any

from multimon_core.jobs import queue
from multimon_core.jobs.rejoining import asked_for, differences
from multimon_core.pairs import control
from multimon_core.pairs.jobs import GENERATE, GenerateArgs
from multimon_core.pairs.pair import Pair
from multimon_core.pairs.steering import Steering, remember_text
from multimon_core.store.jobs import Job, State
from multimon_core.tools import JOB_KINDS
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome
from multimon_tui.triage.screen import TriageScreen


def steer_with(screen: TriageScreen[Pair], steering: Steering) -> None:
    """Steer what is running, resume what was paused, or start afresh."""
    session, job = screen.session, control.generation(screen.session)
    if job and _carries_on(screen, job):
        control.steer(session, steering)
        screen.jobs.watch(job.id, None)
        screen.status.say("This steering applies from the next batch.")
    else:
        remember_text(session, steering.text)
        screen.enqueue(GENERATE, control.next_generation(session, steering))


def _carries_on(screen: TriageScreen[Pair], job: Job) -> bool:
    """With the app's settings: a job must not come back with a model or a server that the app was opened without."""
    if job.state in (State.DONE, State.FAILED):
        return False
    kind = JOB_KINDS[job.kind]
    settings = asked_for(job, kind, screen.app.flags)
    if not job.active and differences(job, kind, settings):
        return False
    return queue.rejoin(screen.session.store, job, kind, settings)


def pause_or_resume(screen: TriageScreen[Pair]) -> None:
    job = control.generation(screen.session)
    if job and job.active and not job.cancel:
        queue.cancel(screen.session.store, job.id)
        screen.redraw()
    else:
        steer_with(screen, control.current_steering(screen.session))


def change_stray(screen: TriageScreen[Pair], step: float) -> None:
    steering = control.current_steering(screen.session)
    control.steer(screen.session, replace(steering, stray=round(min(1, max(0, steering.stray + step)), 2)))
    screen.changed(())


def controls(screen: TriageScreen[Pair]) -> Outcome:
    session, steering = screen.session, control.current_steering(screen.session)

    def submit(typed: dict[str, Any]) -> None:
        args = GenerateArgs(**typed | {"max_seconds": typed["max_seconds"] * 60})
        with session.change():
            control.steer(session, replace(steering, avoid=args.avoid, stray=args.stray))
            session.set(control.BUDGET, {name: getattr(args, name) for name in budget})

    budget, now = ("count", "max_tokens", "max_seconds", "source"), control.next_generation(session, steering)
    options = forms.declared(GenerateArgs, ["avoid", "stray", *budget], {"max_seconds": "Minutes"})
    # A budget of 0 is no limit, which an empty field says better.
    limits = {"count": now.count, "max_tokens": now.max_tokens, "max_seconds": now.max_seconds / 60}
    values = vars(now) | {name: limit or None for name, limit in limits.items()}
    note = (
        "Avoid and Stray (0 stays close to what you kept, 1 ignores it) apply from the next batch; "
        "the rest from the next start."
    )
    return screen.app.ask(forms.option_form("Steering and budget", options, values, submit, note))
