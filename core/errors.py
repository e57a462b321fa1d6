"""Errors that the user can act on. Each message names the cause and the remedy."""

import sqlite3


class MultimonError(Exception):
    exit_status = 3


class InputError(MultimonError):
    """Bad usage, or a file that cannot be read."""

    exit_status = 2


class ModelError(MultimonError):
    """A model, server or device failed."""


class StorageError(MultimonError):
    """The disk or the database failed."""


# Failures that are no fault in the program.
EXPECTED = (MultimonError, sqlite3.Error, OSError)


class Cancelled(BaseException):
    """A job was asked to stop. Not an Exception, so that no library's handler swallows it."""


def first_line(error: BaseException) -> str:
    """A library's message, cut to what fits in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:240].rstrip(". ") if lines else type(error).__name__


def explain(error: Exception) -> MultimonError:
    """Any failure as one that can be shown without a traceback."""
    if isinstance(error, MultimonError):
        return error
    if isinstance(error, sqlite3.Error):
        return StorageError(f"The database failed: {first_line(error)}. Check the disk's free space and permissions.")
    if isinstance(error, OSError):
        return StorageError(f"The disk failed: {first_line(error)}. Check its free space and permissions.")
    if isinstance(error, MemoryError):
        return ModelError("Out of memory. Free some, or use a smaller corpus or model.")
    return MultimonError(
        f"Unexpected {type(error).__name__}: {first_line(error)}. Set MULTIMON_DEBUG=1 to see where it happened."
    )
