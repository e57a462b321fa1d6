"""Where Multimon keeps its files, and how it replaces one safely."""

import hashlib
import os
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
