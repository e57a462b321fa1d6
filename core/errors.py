"""Errors that the user can act on. Each message names the cause and the remedy."""

import errno
import sqlite3


class MultimonError(Exception):
    exit_status = 3


class InputError(MultimonError):
    """Bad usage, or a file that cannot be read."""

    exit_status = 2


class ModelError(MultimonError):
    """A model, server or device failed."""


class NotFiniteError(ModelError):
    """A model gave infinity or NaN, as one that overflows in float16 does."""


class StorageError(MultimonError):
    """The disk or the database failed."""


# Failures that are no fault in the program.
EXPECTED = (MultimonError, sqlite3.Error, OSError)

_FULL = "The disk is full, or your quota is. What was stored is whole: free some space, then try again or resume."
_DAMAGED = "The database is damaged. Restore a copy, or salvage it with `sqlite3 OLD .recover | sqlite3 NEW`."
_READ_ONLY = "The database or its folder is read-only. Mend the permissions, or copy it to where you can write."
_DATABASE_FAULTS = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "The database's files cannot be opened. Check that you can write to it and its folder.",
    sqlite3.SQLITE_BUSY: "Another program keeps the database locked. End it or let it finish, then try again.",
    sqlite3.SQLITE_IOERR: "The database's disk failed: it is full, over its quota or no longer mounted. Check which.",
}

# In lower case. cuBLAS and cuDNN take memory outside PyTorch's allocator, and have their own words for a lack of it.
_OUT_OF_MEMORY = (
    "out of memory", "allocate memory", "_alloc_failed", "_allocation_failed", "_status_not_initialized",
    "unable to find an engine", "unable to find a valid cudnn algorithm",
)  # fmt: skip
_GPU_FAULTS = ("CUDA error", "cuDNN error", "HIP error")


class Cancelled(BaseException):
    """A job was asked to stop. Not an Exception, so that no library's handler swallows it."""


def first_line(error: BaseException) -> str:
    """A library's message, cut to what fits in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:240].rstrip(". ") if lines else type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    message = str(error).lower()
    return isinstance(error, MemoryError) or any(words in message for words in _OUT_OF_MEMORY)


def sqlite_code(error: BaseException) -> int:
    """Without the extended code's detail. 0 where the error is not SQLite's own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def explain(error: Exception) -> MultimonError:
    """Any failure as one that can be shown without a traceback."""
    if isinstance(error, MultimonError):
        return error
    if is_out_of_memory(error):
        return ModelError("Out of memory. Free some, or use a smaller corpus or model, then resume the job.")
    if isinstance(error, RuntimeError) and str(error).startswith(_GPU_FAULTS):
        return ModelError(
            f"The GPU failed: {first_line(error)}.\n"
            "Resume the job; in Python, restart the process first. If it fails again, use another --device."
        )
    if isinstance(error, sqlite3.Error):
        return StorageError(_DATABASE_FAULTS.get(sqlite_code(error), f"The database failed: {first_line(error)}."))
    if isinstance(error, OSError):
        place = error.filename or "a file"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return StorageError(f"{_FULL}\nIt failed at {place}." if error.filename else _FULL)
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return StorageError(f"Cannot write {place}: {error.strerror}. Mend the permissions, or write elsewhere.")
        return StorageError(f"The disk failed: {first_line(error)}. Check its free space and permissions.")
    if isinstance(error, UnicodeEncodeError):
        near = error.object[max(0, error.start - 40) : error.end + 20]
        return InputError(f"A name or text holds bytes that are not UTF-8: {near!a}. Rename or retype it.")
    return MultimonError(
        f"Unexpected {type(error).__name__}: {first_line(error)}. Set MULTIMON_DEBUG=1 to see where it happened."
    )
