"""Starting the main job in the background, and steering a generation that is under way."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from multimon_core.jobs.queue import create_or_rejoin
from multimon_core.pairs.jobs import GENERATE, RUN, GenerateArgs, RunArgs
from multimon_core.pairs.steering.state import Steering, remember_text
from multimon_core.settings import resolve
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job
from multimon_core.store.sessions import Key, Session, name_for_own_data, open_session

# The fields of a `Steering`, for as long as the session has no generation.
_FIRST_STEERING = Key[dict[str, Any]]("steering")
# Some fields of `GenerateArgs`.
BUDGET = Key[dict[str, Any]]("budget")
_PAIRS_IN_THE_APP = 500


def begin_run(store: Store, session_name: str | None, args: RunArgs, flags: Mapping[str, Any]) -> Session:
    """Queue the main job for the worker, unless it is under way already."""
    session = open_session(store, name_for_own_data(store, session_name))
    create_or_rejoin(session, RUN, args, resolve(flags, session.settings))
    return session


def generation(session: Session) -> Job | None:
    """The session's generating job that is under way or, failing that, its latest."""
    found = [job for job in jobs.session_jobs(session, 50) if job.kind in (RUN.name, GENERATE.name)]
    return next((job for job in reversed(found) if job.active and not job.cancel), found[0] if found else None)


def current_steering(session: Session) -> Steering:
    if not (job := generation(session)):
        return Steering(**session.get(_FIRST_STEERING) or {})
    args = GenerateArgs.from_keywords({name: job.arguments.get(name) for name in ("steer", "avoid", "stray")})
    return Steering(**asdict(Steering(args.steer, args.avoid, args.stray)) | job.controls)


def steer(session: Session, steering: Steering) -> None:
    """A generation reads this before its next batch."""
    with session.change():
        if job := generation(session):
            jobs.update_job(session.store, job.id, controls=asdict(steering))
            remember_text(session, steering.text)
        else:
            session.set(_FIRST_STEERING, asdict(steering))


def next_generation(session: Session, steering: Steering) -> GenerateArgs:
    budget = session.get(BUDGET) or {"count": _PAIRS_IN_THE_APP}
    return GenerateArgs(steer=steering.text, avoid=steering.avoid, stray=steering.stray, **budget)
