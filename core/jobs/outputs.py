"""The guard on every output of every command: it replaces no input, and has one writer at a time."""

import errno
import fcntl
import itertools
import math
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from multimon_core.config.contents import files_in
from multimon_core.config.options import Role
from multimon_core.config.paths import cache_root, check_new_folder, check_target, config_folder, file_stamp
from multimon_core.data import SAMPLE_CAPTIONS
from multimon_core.errors import InputError
from multimon_core.export.formats import check_ending
from multimon_core.export.manifest import manifest_path, side_files
from multimon_core.jobs.arguments import Destination
from multimon_core.jobs.inputs import Read, earlier_reads
from multimon_core.media.pictures import ENDINGS
from multimon_core.store import jobs
from multimon_core.store.images import paths_like
from multimon_core.store.sessions import Session
from multimon_core.text.templates import BUNDLED

_FOLDERS = (Role.FOLDER, Role.NEW_FOLDER)
_BESIDE_A_DATABASE = re.compile(r"(-wal|-shm|-journal|-run|\.format-\d+\.backup)$")
# Another command may hold a lock for a moment, only to see whether it is free.
_LOCK_TRIES, _LOCK_PAUSE_SECONDS = 5, 0.02


def check_outputs(
    session: Session, outputs: Sequence[Destination], inputs: Iterable[Path] = (), job_id: int | None = None
) -> None:
    """Refuse a place that must not or cannot take its result, before any work is spent on it.

    `inputs` are the command's own. A job that is about to start gives its id.
    """
    own = [Read(path) for path in inputs]
    for output in outputs:
        for path in _places(output):
            _refuse_database(path, session.store.path)
            _refuse_other_writer(session, path, job_id)
        refuse_replacing(session, output, itertools.chain(own, earlier_reads(session, job_id), _own_files()))
        _check_place(output)


def refuse_replacing(session: Session, output: Destination, reads: Iterable[Read]) -> None:
    if existing := [path for path in _places(output) if os.path.isfile(path)]:
        last_read: dict[Path, float] = {}
        for read in reads:
            last_read[read.path] = max(read.time, last_read.get(read.path, 0))
        for path in existing:
            _refuse_input(session, path, last_read)


@contextmanager
def writing(
    session: Session, outputs: Sequence[Destination], inputs: Iterable[Path] = (), job_id: int | None = None
) -> Iterator[None]:
    """Check the outputs, and keep every other command from them while they are written."""
    check_outputs(session, outputs, inputs, job_id)
    places = [path for output in outputs for path in _places(output)]
    with ExitStack() as locks:
        for output in outputs:
            if output.role is Role.FOLDER:
                output.path.mkdir(parents=True, exist_ok=True)
        for path in places:
            locks.enter_context(_locked(path))
        # Another command may have finished between the check and the lock.
        for output in outputs:
            _check_place(output)
        before = {path: file_stamp(str(path)) for path in places}
        yield
        _record_written(session, [path for path in places if path.is_file() and file_stamp(str(path)) != before[path]])


def _places(output: Destination) -> list[Path]:
    return [output.path] if output.role in _FOLDERS else [output.path, *side_files(output.path)]


def _check_place(output: Destination) -> None:
    if output.role is Role.NEW_FOLDER:
        check_new_folder(output.path)
    elif output.role is Role.FOLDER:
        if os.path.lexists(output.path) and not output.path.is_dir():
            raise InputError(f"{output.path} is not a folder. Name a folder to write into.")
    else:
        for path in _places(output):
            check_target(path)
        if output.role is Role.OUTPUT_TABLE:
            check_ending(output.path)


def _refuse_database(path: Path, database: Path) -> None:
    """Its side files come and go, so their names are refused too. Any other database is told by its run folder."""
    for spelling in (path.parent.resolve() / path.name, path.resolve()):
        for place in (spelling, *spelling.parents[:-1]):
            owner = Path(_BESIDE_A_DATABASE.sub("", str(place)))
            is_another = any(os.path.exists(f"{owner}-run/{name}") for name in ("shells", "migrate.lock"))
            if _is_same(owner, database) or is_another:
                raise InputError(f"{path} is the database {owner}, or one of its files. Write under another name.")


def _refuse_input(session: Session, path: Path, last_read: Mapping[Path, float]) -> None:
    remedy = "Write under another name, or delete it first."
    # A table may name any photo, and only a drawing writes one.
    is_photo = path.resolve().suffix.lower() in ENDINGS
    if is_photo or any(_is_same(path, Path(known)) for known in paths_like(session.store, path)):
        raise InputError(f"{path} holds an image, and images are among the files that are read. {remedy}")
    written = _time_written(session, path)
    for source, read_at in last_read.items():
        if written is not None and written > read_at:
            continue
        if _is_same(path, source) or (source.name and _is_same(path, manifest_path(source))):
            raise InputError(f"{path} is one of the files that are read, by this command or an earlier one. {remedy}")
        if os.path.isdir(source) and _is_read_with(path, source, is_own_output=written is not None):
            raise InputError(f"{path} is one of the files that are read, with the folder {source}. {remedy}")


def _is_read_with(path: Path, folder: Path, is_own_output: bool) -> bool:
    is_inside = any(_is_same(parent, folder) for parent in (*path.resolve().parents, path.parent))
    if is_own_output:
        # A folder of photos is read for its photos, and not for what the session has written among them.
        return is_inside and not any(file.suffix.lower() in ENDINGS for file in files_in(folder))
    # A folder may hold links to files that lie elsewhere.
    return is_inside or any(_is_same(path, file) for file in files_in(folder))


def _own_files() -> Iterator[Read]:
    """What Multimon reads without being told to."""
    from huggingface_hub.constants import HF_HUB_CACHE

    yield from map(Read, (config_folder(), cache_root(), Path(HF_HUB_CACHE), BUNDLED, SAMPLE_CAPTIONS.parent))


def _is_same(first: Path, second: Path) -> bool:
    """Through links of either kind, and on a file system that ignores case."""
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


def _record_written(session: Session, files: Sequence[Path]) -> None:
    # An export never waits for a writer, and works when the database's disk is full.
    with suppress(sqlite3.OperationalError):
        if files and session.store.can_write():
            session.record("written", stamps=[file_stamp(str(file)) for file in files], time=time.time())


def _time_written(session: Session, path: Path) -> float | None:
    """None unless the file is as the session wrote it."""
    stamp = file_stamp(str(path))
    return next((entry["time"] for entry in session.recorded("written") if stamp in entry["stamps"]), None)


def _refuse_other_writer(session: Session, path: Path, job_id: int | None) -> None:
    """A job that is still queued holds no lock, so the rows of this database's jobs count too."""
    for job in jobs.active_jobs(session.store):
        out = job.arguments.get("out")
        if out and job.id < (job_id or math.inf) and Path(out).resolve() == path.resolve():
            raise InputError(f"{path} is being written by job {job.id}. Wait for it, cancel it, or write elsewhere.")
    claims = [place for place in (path, path.parent) if os.path.exists(_lock_path(place))]
    for place in claims:
        # A new folder has to stay empty until its command has filled it. Any other can take further files.
        if place == path or not any(place.iterdir()):
            with _locked(place):
                pass


def _lock_path(path: Path) -> Path:
    """Beside the output, where every database and every user finds it."""
    path = path.resolve()
    folder = path if path.is_dir() and not os.access(path.parent, os.W_OK) else path.parent
    return folder / f".{path.name}.lock"


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock however the process ends, so a file that a killed one left stands in nobody's way."""
    lock = _lock_path(path)
    for _ in range(_LOCK_TRIES):
        # A colleague's file can be locked, though not written.
        is_foreign = lock.exists() and not os.access(lock, os.W_OK)
        descriptor = os.open(lock, (os.O_RDONLY if is_foreign else os.O_RDWR | os.O_CREAT) | os.O_NOFOLLOW, 0o666)
        try:
            if _take(descriptor, lock):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return
        finally:
            os.close(descriptor)
        time.sleep(_LOCK_PAUSE_SECONDS)
    raise InputError(f"{path} is being written by another command. Wait for it, or write elsewhere.")


def _take(descriptor: int, lock: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Its last holder may have removed the file since it was opened.
        return os.path.samestat(os.fstat(descriptor), lock.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError as error:
        # Some network mounts have no locks, and must still take an export.
        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            return True
        raise
