"""Opening the database, and writing to it."""

import os
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from multimon_core.config.mounts import on_network
from multimon_core.config.paths import default_database, private_folder, replacing
from multimon_core.errors import InputError, StorageError, explain, first_line, sqlite_code
from multimon_core.store.analysts import ANONYMOUS, Analyst, person
from multimon_core.store.migrations import MIGRATIONS, migrate

Parameters = Sequence[Any] | Mapping[str, Any]
_WAIT_SECONDS, _SHORT_WAIT_MS = 60, 200
# For RETURNING, and for an upsert that names no conflict.
_OLDEST_SQLITE = (3, 35)


class Store:
    """One connection, for one thread and one analyst."""

    def __init__(self, path: Path | str | None = None, analyst: Analyst = ANONYMOUS) -> None:
        _check_sqlite()
        self.analyst = analyst
        chosen = path or os.environ.get("MULTIMON_DB")
        self.path = Path(chosen).expanduser().resolve() if chosen else default_database()
        if self.path.is_dir():
            raise InputError(f"{self.path} is a folder. Give --db the name of a file.")
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.access(self.path.parent, os.W_OK):
                raise StorageError(
                    f"The folder {self.path.parent} is read-only, and a database needs to write beside itself.\n"
                    "Copy the file to where you can write, and name it with --db."
                )
            # Closing any descriptor of a file drops the process's locks on it, so an existing one is left to SQLite.
            if not self.path.exists():
                self.path.touch(mode=0o600)
            elif not self.path.stat().st_size:
                self.path.chmod(0o600)
            self._connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
            self._connection.create_function("person", 1, person, deterministic=True)
            if self._applied() != set(MIGRATIONS):
                self._migrate()
            # Write-ahead logging needs shared memory, and corrupts on a network mount.
            wanted = "delete" if on_network(self.path) else "wal"
            if self.value("PRAGMA journal_mode") != wanted:
                with FileLock(self.lock_path("migrate")):
                    self._connection.execute(f"PRAGMA journal_mode = {wanted}")
        except (OSError, sqlite3.Error) as error:
            if sqlite_code(error) == sqlite3.SQLITE_NOTADB:
                raise InputError(f"{self.path} is not a database. Name another file with --db.") from None
            raise StorageError(f"Cannot open {self.path}.\n{first_line(explain(error))}.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def lock_path(self, name: str) -> Path:
        return private_folder(self.path.with_name(f"{self.path.name}-run")) / f"{name}.lock"

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Any) -> None:
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        return self.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def insert(self, table: str, **values: Any) -> int:
        cursor = self.execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(values)})", tuple(values.values())
        )
        return cursor.lastrowid or 0

    @property
    def data_version(self) -> int:
        """Changes whenever another connection has written."""
        return self.value("PRAGMA data_version")

    @property
    def rows_changed(self) -> int:
        """By this connection, since it was opened."""
        return self._connection.total_changes

    @property
    def schema_version(self) -> int:
        return self.value("PRAGMA schema_version")

    def damage(self) -> str:
        """The first fault that SQLite finds in the file. Empty if it finds none."""
        verdict = self.value("PRAGMA quick_check(1)")
        return "" if verdict == "ok" else " ".join(verdict.split())

    def abort_when(self, condition: Callable[[], bool]) -> None:
        """Make a long query fail once the condition holds."""
        self._connection.set_progress_handler(condition, 100_000)

    def preference(self, name: str) -> str | None:
        return self.value("SELECT value FROM preferences WHERE name = ?", [name])

    def set_preference(self, name: str, value: str | None) -> None:
        if value != self.preference(name):
            self.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", [name, value])

    @property
    def writing(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction, joining one that is open. IMMEDIATE, since a late lock skips the busy timeout."""
        if self.writing:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with _suspension_put_off():
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def can_write(self) -> bool:
        """Whether no other process is in the middle of a long write."""
        self.execute(f"PRAGMA busy_timeout = {_SHORT_WAIT_MS}")
        try:
            with self.write():
                return True
        except sqlite3.OperationalError as error:
            # Any other fault is for the write itself to report.
            return sqlite_code(error) != sqlite3.SQLITE_BUSY
        finally:
            self.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def _applied(self) -> set[str]:
        tables = {row[0] for row in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
        applied = set()
        if "_sqlite_migrations" in tables:
            applied = {
                row[0] for row in self.rows("SELECT name FROM _sqlite_migrations WHERE migration_set = 'multimon'")
            }
        if not applied and tables - {"_sqlite_migrations"}:
            raise InputError(f"{self.path} is another program's database. Name a different file with --db.")
        if applied - set(MIGRATIONS):
            raise InputError(f"{self.path} was written by a newer Multimon. Upgrade this one to open it.")
        return applied

    def _migrate(self) -> None:
        with (
            FileLock(self.lock_path("migrate")),
            closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as connection,
        ):
            # Another process may have done it while this one waited for the lock.
            if 0 < (version := len(self._applied())) < len(MIGRATIONS):
                self._back_up(self.path.with_name(f"{self.path.name}.format-{version}.backup"))
            migrate(connection)

    def _back_up(self, target: Path) -> None:
        with replacing(target, private=True) as scratch:
            self.execute("VACUUM INTO ?", [str(scratch)])


def _check_sqlite() -> None:
    """Python uses the system's SQLite, which is older on RHEL 8 and 9, Debian 11 and Ubuntu 20.04."""
    is_old = sqlite3.sqlite_version_info < _OLDEST_SQLITE
    if is_old or not _has_json():
        raise StorageError(
            f"Multimon needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later with its JSON functions, and this "
            f"Python's {sqlite3.sqlite_version} {'is older' if is_old else 'was built without them'}.\n"
            "Install Multimon under a Python that brings its own SQLite, such as one from uv or conda-forge."
        )


@cache
def _has_json() -> bool:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("SELECT json('1')")
        except sqlite3.OperationalError:
            return False
    return True


@contextmanager
def _suspension_put_off() -> Iterator[None]:
    """A process that Ctrl+Z stopped in a transaction would hold up every other writer until it was woken."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    asked: list[int] = []
    usual = signal.signal(signal.SIGTSTP, lambda number, _: asked.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, usual or signal.SIG_DFL)
        if asked:
            signal.raise_signal(signal.SIGTSTP)


def marks(values: Any) -> str:
    return ", ".join("?" * len(values))
