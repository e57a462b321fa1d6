"""Coming back to a job with other settings. It takes them on, or it does not go on."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from multimon_core.errors import InputError
from multimon_core.jobs.kinds import JobKind
from multimon_core.settings import NAMES, OPTIONS, Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.connection import Store
from multimon_core.store.jobs import Job

# In a job's checkpoint: the settings that its shell's variables gave, and that its flags may have overruled.
ENVIRONMENT = "environment"
# These can change halfway, and what the job has stored stays true. Each pair and each reply names its own writer.
CHANGEABLE = ("llm", "llm_url", "llm_timeout", "in_flight", "reply_tokens", "most_reply_tokens", "device", "ray")
_OF_EVERY_JOB = ("device", "precision", "ray", "seed", "llm_timeout")

Kind = JobKind[Any, Any]


def shell_settings() -> dict[str, str]:
    return {name: value for name in NAMES if (value := os.environ.get(f"MULTIMON_{name.upper()}"))}


def asked_for(job: Job, kind: Kind, flags: Mapping[str, Any]) -> Settings:
    """The job's settings under these flags, and under the variables that have been set since it began."""
    stored, used, now = asdict(_settings_of(job)), _used_by(kind), shell_settings()
    # Of a job that has no record of its variables, today's decide only what can change.
    then = job.checkpoint.get(ENVIRONMENT, {name: now[name] for name in now if name not in CHANGEABLE})
    overruled = {name: stored[name] for name in now if name not in used or now[name] == then.get(name)}
    return resolve(overruled | {name: flags[name] for name in used if flags.get(name) is not None}, stored)


def differences(job: Job, kind: Kind, settings: Settings) -> dict[str, Any]:
    """The new values of those settings that the job uses."""
    stored, wanted = asdict(_settings_of(job)), asdict(settings)
    return {name: wanted[name] for name in _used_by(kind) if name in wanted and wanted[name] != stored[name]}


def take_on(store: Store, job: Job, kind: Kind, settings: Settings) -> None:
    """A running job notices at its next step, and goes on from its checkpoint."""
    changes = differences(job, kind, settings)
    if name := min(changes.keys() - CHANGEABLE, default=""):
        option = OPTIONS[name]
        old, new = option.as_text(getattr(_settings_of(job), name)), option.as_text(changes[name])
        raise InputError(
            f"Job {job.id} began with --{option.flag_name} {old}, and cannot go on with {new}.\n"
            "Run its command again, or resume it without that setting."
        )
    if changes:
        jobs.update_job(store, job.id, settings=asdict(replace(_settings_of(job), **changes)))
        flags = " ".join(f"--{OPTIONS[name].flag_name} {value}" for name, value in changes.items() if value != "")
        jobs.log(store, job.id, f"Going on with {flags or 'other settings'}.", notable=True)


def _settings_of(job: Job) -> Settings:
    return Settings(**{name: value for name, value in job.settings.items() if name in NAMES})


def _used_by(kind: Kind) -> list[str]:
    return list(dict.fromkeys([*kind.settings, *_OF_EVERY_JOB]))
