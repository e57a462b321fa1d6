"""Where Multimon keeps its files, and how it replaces one safely."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import platformdirs

from multimon_core.errors import InputError


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def default_database() -> Path:
    return private_folder(platformdirs.user_data_path("multimon")) / "multimon.db"


def cache_folder(name: str) -> Path:
    return private_folder(private_folder(platformdirs.user_cache_path("multimon")) / name)


def scratch_file() -> IO[bytes]:
    """A file with no name, which goes when it is closed. Not in /tmp, which is often memory."""
    return tempfile.TemporaryFile(dir=cache_folder("scratch"))


def config_folder() -> Path:
    return platformdirs.user_config_path("multimon")


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_stamp(path: str) -> str:
    """Changes when the file does. Empty if there is none."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def check_target(path: Path) -> None:
    """Refuse a place that cannot take a file, before any work is spent on filling it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` on success, so a failed write leaves the old file whole."""
    check_target(path)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists, and is never overwritten. Name a new or empty folder.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes the new folder `path` on success."""
    check_new_folder(path)
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    scratch.mkdir()
    try:
        yield scratch
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
