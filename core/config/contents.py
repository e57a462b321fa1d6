"""Knowing files, folders and local models by what they hold, without reading a large file twice."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from multimon_core.config.model_names import OPEN_CLIP_CONFIG, ModelName
from multimon_core.config.paths import cache_folder, file_stamp

Tick = Callable[[], None]
_BLOCK = 1 << 20
# A file system's clock moves in steps, so a second write within one step would keep the first one's stamp.
_SETTLED_SECONDS = 2
# What training and reporting leave in a model's folder, and no loader reads.
_NOT_THE_MODEL = re.compile(
    r"""checkpoint-\d+ | runs | wandb | __pycache__ | (optimizer|scheduler)\.(pt|bin) | rng_state.*
    | trainer_state\.json | .*\.(log|md|html|jsonl|csv|tsv) | .*\.(db|sqlite3?)([-.].*)?""",
    re.VERBOSE,
)


def file_contents(path: Path, tick: Tick = lambda: None) -> str:
    """Its SHA-256. That of a large file is remembered for as long as the file's stamp lasts."""
    status, stamp = path.stat(), file_stamp(str(path))
    if status.st_size < _BLOCK:
        return _sha256(path, tick)
    with suppress(OSError, ValueError):
        remembered_stamp, sha256, _ = _note_of(path).read_text().split("\n")
        if remembered_stamp == stamp:
            return sha256
    is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    sha256 = _sha256(path, tick)
    if is_settled and file_stamp(str(path)) == stamp:
        # A full or read-only cache costs only time.
        with suppress(OSError):
            _note_of(path).write_text(f"{stamp}\n{sha256}\n")
    return sha256


def folder_contents(folder: Path, counts: Callable[[Path], bool], tick: Tick = lambda: None) -> str:
    """A hash of the names and contents of the files that count. It is the same wherever the folder lies."""
    whole = hashlib.sha256()
    for file in filter(counts, files_in(folder)):
        whole.update(os.fsencode(f"{file.relative_to(folder)}\0{file_contents(file, tick)}\0"))
    return whole.hexdigest()


def checkpoint_contents(path: Path, tick: Tick = lambda: None) -> str:
    """Of a checkpoint, or of a model's folder."""

    def counts(file: Path) -> bool:
        return not any(map(_NOT_THE_MODEL.fullmatch, file.relative_to(path).parts))

    return folder_contents(path, counts, tick) if path.is_dir() else file_contents(path, tick)


def model_paths(name: ModelName) -> list[Path]:
    """The folder or the files that a model is read from. Empty for one from a hub or on a server."""
    path = Path(name.model).expanduser()
    if not name.may_be_path or not os.path.exists(path):
        return []
    beside = path.parent / OPEN_CLIP_CONFIG
    return [path, beside] if path.is_file() and beside.is_file() else [path]


def contents_of_model(name: ModelName, tick: Tick = lambda: None) -> str:
    """Empty for one that is not on disk."""
    return "".join(checkpoint_contents(path, tick) for path in model_paths(name))


def files_in(folder: Path) -> Iterator[Path]:
    """In a fixed order, through links, and without the hidden ones."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(os.path.isfile, files)


def _sha256(path: Path, tick: Tick) -> str:
    whole = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK):
            whole.update(block)
            tick()
    return whole.hexdigest()


def _note_of(path: Path) -> Path:
    return cache_folder("contents") / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
