"""Which queued jobs may start, and what the others wait for."""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.config.options import WRITTEN, Role
from multimon_core.errors import InputError
from multimon_core.jobs import queue
from multimon_core.jobs.kinds import JobKinds, title_of
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session

# Each job that has started holds its data in memory, also while the others have their turns.
MOST_AT_ONCE = 6
# In the checkpoint of a job that runs until it is cancelled.
ENDLESS = "endless"


def obstacle(job: Job, active: Sequence[Job], kinds: JobKinds) -> str:
    """Why a queued long job may not start yet. Empty if it may. `active` has the jobs of all workers, oldest first."""
    others = [other for other in active if other.id != job.id and not other.quick]
    for other in others:
        is_ahead = other.id < job.id or other.state == State.RUNNING
        if is_ahead and (reason := _reason_to_follow(job, other, kinds)):
            return f"waiting for job {other.id} ({title_of(kinds, other.kind)}), which {reason}"
    running = [other for other in others if other.state == State.RUNNING and other.runner == job.runner]
    if len(running) >= MOST_AT_ONCE:
        return f"waiting for one of the jobs {', '.join(str(other.id) for other in running)} to end"
    return ""


def waiting_for(store: Store, job: Job, kinds: JobKinds) -> str:
    """In words for the user. Empty if the job has ended, or has a process to itself."""
    if not job.active or not queue.is_for_a_worker(job):
        return ""
    if queue.is_stranded(store, job):
        return "waiting for a shell with its own keys and GPUs; resume it to use yours"
    active = queue.waiting_for_worker(store)
    beside = [other for other in active if other.id != job.id and other.runner == job.runner]
    running = [other for other in beside if other.state == State.RUNNING]
    # A job has no stage until its first turn.
    if job.state == State.RUNNING and job.stage:
        sharing = [_named(store, other, job, kinds) for other in running if not other.quick]
        return f"taking turns with {', '.join(sharing)}" if sharing else ""
    if job.state == State.QUEUED and (reason := obstacle(job, active, kinds)):
        return reason
    if running:
        busy = next((other for other in running if other.quick), running[0])
        return f"waiting for {_named(store, busy, job, kinds)} to finish a step"
    return "waiting for the worker to start"


def _named(store: Store, other: Job, seen_from: Job, kinds: JobKinds) -> str:
    title = title_of(kinds, other.kind)
    if other.session_id == seen_from.session_id:
        return f"job {other.id} ({title})"
    return f"job {other.id} ({title} in {Session(store, other.session_id).name})"


def _reason_to_follow(job: Job, ahead: Job, kinds: JobKinds) -> str:
    if job.kind not in kinds or ahead.kind not in kinds:
        return ""
    if job.runner == ahead.runner and len({job.settings["ray"], ahead.settings["ray"]} - {""}) > 1:
        # A process can be part of only one.
        return "uses another Ray cluster"
    for written in _paths(ahead, kinds, *WRITTEN):
        if any(_overlap(written, used) for used in _paths(job, kinds, *Role)):
            return f"writes {written.name}"
    for read in _paths(ahead, kinds, Role.INPUT, Role.CORPUS):
        if any(_overlap(read, written) for written in _paths(job, kinds, *WRITTEN)):
            return f"reads {read.name}"
    kind = kinds[job.kind]
    if job.session_id != ahead.session_id or kind.self_contained or ahead.checkpoint.get(ENDLESS):
        return ""
    return "comes first in this session" if kind.tools & kinds[ahead.kind].tools else ""


def _paths(job: Job, kinds: JobKinds, *roles: Role) -> list[Path]:
    try:
        return kinds[job.kind].arguments.from_keywords(job.arguments).paths(*roles)
    except InputError:
        # The job itself reports that, when it starts.
        return []


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)
