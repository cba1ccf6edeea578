"""A project's SQLite file: its connections, transactions and numbered migrations."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from weakref import WeakSet

import polars as pl

from panelwise.errors import InputError
from panelwise.messages import Message

FILE_NAME = "project.sqlite"
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
"""The version of a project is the number of these that it has had."""

_APPLICATION_ID = int.from_bytes(b"pnlw")
_SECONDS_TO_WAIT_FOR_A_LOCK = 30


class StorageError(InputError):
    """The disk refused. Nothing of the change was kept."""

    def __init__(self, folder: Path, cause: Exception) -> None:
        super().__init__(
            Message(
                "project.storage",
                "Cannot use the project in {folder}: {reason}. Nothing was changed. Check that the disk has "
                "space and that the folder is yours.",
                folder=str(folder),
                reason=getattr(cause, "strerror", None) or str(cause),
            )
        )


class _Connection(sqlite3.Connection):
    """Unlike its parent, this can be weakly referenced, so that it closes when its thread ends."""


class Database:
    """One connection for each thread. Other processes may read and write at the same time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        self._connections: WeakSet[_Connection] = WeakSet()

    def migrate(self, *, new: bool = False) -> None:
        """Bring the file up to this release's version, whole or not at all."""
        if not new and self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise not_a_project(self.folder)
        if (version := self.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise InputError(
                Message(
                    "project.newer",
                    "The project in {folder} has version {version}, and this panelwise reads up to {known}. "
                    "Upgrade panelwise to open it.",
                    folder=str(self.folder),
                    version=version,
                    known=len(MIGRATIONS),
                )
            )
        if version == len(MIGRATIONS):
            return
        # With a write-ahead log, a long read never holds up a vote.
        self.run("PRAGMA journal_mode = WAL")
        with self.transaction():
            for script in MIGRATIONS[self.value("PRAGMA user_version") :]:
                for statement in _statements(script):
                    self.run(statement)
            self.run(f"PRAGMA application_id = {_APPLICATION_ID}")
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """All or nothing, and on the disk when the outermost one ends. Without `writing`, one steady view."""
        connection = self._connection()
        nested = connection.in_transaction
        self.run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.run("RELEASE part" if nested else "COMMIT")
        except BaseException:
            # On a full disk SQLite may have rolled back already.
            if connection.in_transaction:
                for statement in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                    self.run(statement)
            raise

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._reporting():
            return self._connection().execute(sql, values).fetchall()

    def row(self, sql: str, *values: object) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        """The first cell, or None."""
        return (self.row(sql, *values) or [None])[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def frame(self, sql: str, *values: object) -> pl.DataFrame:
        with self._reporting():
            cursor = self._connection().execute(sql, values)
            names = [column[0] for column in cursor.description]
            table = pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)
        return table.cast({pl.Null: pl.String})

    def run(self, sql: str, *values: object) -> int:
        """Return how many rows changed."""
        with self._reporting():
            return self._connection().execute(sql, values).rowcount

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self._reporting():
            self._connection().executemany(sql, rows)

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()
        self._local = threading.local()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            with self._reporting():
                connection = sqlite3.connect(
                    f"{(self.folder / FILE_NAME).absolute().as_uri()}?mode=rw",
                    timeout=_SECONDS_TO_WAIT_FOR_A_LOCK,
                    isolation_level=None,
                    check_same_thread=False,
                    factory=_Connection,
                    uri=True,
                )
                # On macOS only fullfsync reaches the disk itself.
                for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
                    connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
            self._connections.add(connection)
        found: sqlite3.Connection = self._local.connection
        return found

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            # These are faults of the program, not of the disk.
            raise
        except sqlite3.DatabaseError as error:
            raise StorageError(self.folder, error) from error


def not_a_project(folder: Path) -> InputError:
    return InputError(
        Message(
            "project.not_one",
            "{folder} is not a project. Give the folder that `panelwise collect` made.",
            folder=str(folder),
        )
    )


def now(*, exact: bool = False) -> str:
    """An `exact` time can be told from another in the same second."""
    return datetime.now(UTC).isoformat(timespec="microseconds" if exact else "seconds")


def _statements(script: Path) -> Iterator[str]:
    """`executescript` would commit first, and so could leave half a migration."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
