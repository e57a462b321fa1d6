"""Where Multimon keeps its files, and how it replaces one safely."""

import hashlib
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import platformdirs

from multimon_core.errors import InputError, StorageError


def private_folder(path: Path) -> Path:
    """Only for a folder that is Multimon's own: one that exists is closed to others too."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if is_open_to_others(path):
        with suppress(OSError):
            path.chmod(0o700)
    return path


def is_open_to_others(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o077)


def default_database() -> Path:
    return private_folder(platformdirs.user_data_path("multimon")) / "multimon.db"


def captions_folder() -> Path:
    """For captions that a model wrote. They took too long to be left in a cache."""
    return private_folder(default_database().parent / "captions")


def cache_root() -> Path:
    return platformdirs.user_cache_path("multimon")


def cache_folder(name: str) -> Path:
    return private_folder(private_folder(cache_root()) / name)


def scratch_file() -> IO[bytes]:
    """A file with no name, which goes when it is closed. Not in /tmp, which is often memory."""
    return tempfile.TemporaryFile(dir=cache_folder("scratch"))


def config_folder() -> Path:
    return platformdirs.user_config_path("multimon")


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_stamp(path: str) -> str:
    """Changes when the file does, since no `cp -p` or `touch` can set its ctime. Empty if there is no file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def check_target(path: Path) -> None:
    """Refuse a place that cannot take a file, before any work is spent on filling it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    _check_parent(path)


def _check_parent(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")
    if not os.access(path.parent, os.W_OK):
        raise StorageError(f"The folder {path.parent} is read-only. Write elsewhere, or mend its permissions.")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A scratch path that becomes `path` on success, so a failed write leaves the old file whole.

    It keeps the old file's permissions. A new one follows the umask, unless it is `private`.
    """
    check_target(path)
    scratch = _scratch_beside(path)
    try:
        scratch.touch(mode=0o600 if private else 0o666)
        usual_mode = scratch.stat().st_mode
        yield scratch
        with scratch.open("rb") as stream:
            # A network mount may report a full disk only now, and a power cut would leave an empty file.
            os.fsync(stream.fileno())
        _set_mode(scratch, path.stat().st_mode if path.exists() else usual_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists, and is never overwritten. Name a new or empty folder.")
    _check_parent(path)


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes the new folder `path` on success. All that it holds then follows the umask."""
    check_new_folder(path)
    path = path.resolve()
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        usual_mode = scratch.stat().st_mode
        for entry in scratch.rglob("*"):
            if not entry.is_symlink():
                _set_mode(entry, usual_mode if entry.is_dir() else usual_mode & 0o666)
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _scratch_beside(path: Path) -> Path:
    """Not by the process's id, which one on another machine or in another container may have too."""
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")


def _set_mode(path: Path, mode: int) -> None:
    """safetensors writes its files for their owner alone. Some mounts refuse any chmod, so none is done in vain."""
    if stat.S_IMODE(path.stat().st_mode) != stat.S_IMODE(mode):
        path.chmod(stat.S_IMODE(mode))
