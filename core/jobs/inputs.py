"""What a job reads: which files those are, and that they stay the same from its first step to its last."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from multimon_core.config.contents import Tick, contents_of_model, file_contents, folder_contents, model_paths
from multimon_core.config.model_names import parse_model_name
from multimon_core.config.options import Role
from multimon_core.jobs.arguments import Arguments
from multimon_core.settings import OPTIONS, Settings
from multimon_core.store import jobs
from multimon_core.store.jobs import Job, State
from multimon_core.store.sessions import Session

# In a job's checkpoint: by name, the contents that each input had when the job first read it.
CONTENTS = "contents"
# What is read of a folder besides its images, which are known by their rows in the store.
_TABLE_ENDINGS = (".txt", ".caption", ".json", ".jsonl", ".csv", ".tsv", ".parquet", ".xlsx", ".tar", ".gz")


class Read(NamedTuple):
    path: Path
    # When it was last read.
    time: float = math.inf


def paths_read(args: Arguments, settings: Settings) -> list[Path]:
    """A job's files and folders, with its local models."""
    names = args.values_of(Role.MODEL) + _settings_of(settings, Role.MODEL)
    models = [path for name in names for path in model_paths(parse_model_name(name))]
    return [*args.paths(Role.INPUT, Role.CORPUS), *map(Path, _settings_of(settings, Role.INPUT)), *models]


def contents_of_files(args: Arguments, settings: Settings, tick: Tick = lambda: None) -> dict[str, str]:
    """By path. A pipe is left out, since it can be read only once."""
    paths = [*args.paths_read_whole(), *map(Path, _settings_of(settings, Role.INPUT))]
    found = {}
    for path in paths:
        # A file that cannot be read is for its reader to report.
        with suppress(OSError):
            if path.is_dir():
                found[str(path)] = folder_contents(path, _is_table, tick)
            elif path.is_file():
                found[str(path)] = file_contents(path, tick)
    return found


def has_other_contents(job: Job, args: Arguments, settings: Settings) -> bool:
    """Whether a file or a local model is no longer what the job has read."""
    from_then = job.checkpoint.get(CONTENTS, {})
    now = contents_of_files(args, settings)
    for name in from_then.keys() - now.keys():
        now[name] = contents_of_model(parse_model_name(name)) or from_then[name]
    return any(now[name] != contents for name, contents in from_then.items())


def record_reading(session: Session, args: Arguments, settings: Settings) -> None:
    """Unlike a job's row, this is copied with its session."""
    if paths := paths_read(args.portable(), settings):
        session.record("read", paths=list(map(str, paths)), time=time.time())


def earlier_reads(session: Session, job_id: int | None = None) -> Iterator[Read]:
    """Whatever the session has read, and whatever any session's job is about to. `job_id` is the job that asks."""
    for entry in session.recorded("read"):
        yield from (Read(Path(path), entry["time"]) for path in entry["paths"])
    for job in [*jobs.session_jobs(session), *jobs.active_jobs(session.store)]:
        # A job that is queued behind the one that asks waits to read what that one writes.
        is_behind = job_id is not None and job.id > job_id and job.state == State.QUEUED
        if job.id != job_id and not is_behind:
            paths = [*_paths_among(job.arguments), *_paths_among(job.settings)]
            yield from (Read(path, job.finished_at or math.inf) for path in paths)
    # A copy of a session has none of its jobs, and a step may have no record of what it read.
    for step in session.recorded("step"):
        yield from (Read(path, 0) for path in [*_paths_among(step["arguments"]), *_paths_among(step["settings"])])
    yield from (Read(path, 0) for path in _paths_among(session.settings))


def _is_table(file: Path) -> bool:
    return file.suffix.lower() in _TABLE_ENDINGS and os.access(file, os.R_OK)


def _settings_of(settings: Settings, role: Role) -> list[str]:
    return [value for name, value in vars(settings).items() if OPTIONS[name].role is role and value]


def _paths_among(stored: Mapping[str, Any]) -> Iterator[Path]:
    """Every path in stored arguments or settings is absolute, and all are read but `out`."""
    for name, value in stored.items():
        for item in value if isinstance(value, list) else [value]:
            if name != "out" and isinstance(item, str) and (model := parse_model_name(item)).model.startswith("/"):
                yield from model_paths(model)
