"""Which session each shell used last. It is kept in files, so that remembering it never waits for the database."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from multimon_core.config.paths import private_folder
from multimon_core.store.connection import Store

_KEPT_SECONDS = 30 * 24 * 3600


def remember(store: Store, session_id: int) -> None:
    """For the process that started this one: a shell, or a script."""
    with suppress(OSError, psutil.Error):
        folder, owner = _folder(store), psutil.Process().parent()
        for file in folder.iterdir():
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
        (folder / f"{_terminal()} {_name(owner) if owner else ''}").write_text(f"{time.time_ns()} {session_id}")


def remembered(store: Store) -> list[int]:
    """The latest first. What a script or subshell has named counts once it has ended, and until then only within it."""
    found = []
    with suppress(OSError, psutil.Error):
        me = psutil.Process()
        lineage = {_name(process) for process in (me, *me.parents())}
        for file in _folder(store).glob(f"{_terminal()} *"):
            owner = file.name.partition(" ")[2]
            # Another process may be writing it.
            with suppress(ValueError):
                if owner in lineage or not _is_alive(owner):
                    used_at, session_id = map(int, file.read_text().split())
                    found.append((used_at, session_id))
    return [session_id for _, session_id in sorted(found, reverse=True)]


def _folder(store: Store) -> Path:
    return private_folder(store.lock_path("shells").with_suffix(""))


def _name(process: psutil.Process) -> str:
    """With its start, since the system uses a number again."""
    return f"{process.pid}-{process.create_time():.0f}"


def _terminal() -> str:
    """The same for all that runs in one terminal, or in one pane of tmux."""
    try:
        return _name(psutil.Process(os.getsid(0)))
    except psutil.Error:
        return str(os.getsid(0))


def _is_alive(name: str) -> bool:
    try:
        return _name(psutil.Process(int(name.partition("-")[0]))) == name
    except (psutil.Error, ValueError):
        return False
