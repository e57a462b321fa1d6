"""The worker has the keys of whoever started it. They must not reach a server that another shell named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from multimon_core.settings import SERVED, key_variable
from multimon_core.store.jobs import Job
from multimon_core.text.strings import digest


def key_tags() -> dict[str, str]:
    """Four hex digits for each key of this process: enough to tell two keys apart, and too few to betray one."""
    return {role: digest(os.environ.get(key_variable(role), "").strip())[:4] for role in SERVED}


@contextmanager
def only_keys_of(job: Job) -> Iterator[list[str]]:
    """Hide the keys that whoever asked for the job did not have. Gives the variables that the job may then miss."""
    own = key_tags()
    foreign = [role for role, tag in job.checkpoint.get("keys", {}).items() if tag != own[role]]
    hidden = {name: os.environ.pop(name) for name in map(key_variable, foreign) if name in os.environ}
    try:
        yield [key_variable(role) for role in foreign if job.settings[f"{role}_url"]]
    finally:
        os.environ.update(hidden)
