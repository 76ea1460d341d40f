"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import orjson
from sqlalchemy import URL, Connection, Engine, Row, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from monitor.errors import UserError
from monitor.store import migrate

Tx = Connection
AnyRow: TypeAlias = Row[*tuple[Any, ...]]

DatabaseFault = DBAPIError
"""Anything that the database itself refused."""

Outage = (OperationalError, InterfaceError, PoolTimeout)
"""The database is away, full, locked or deadlocked. Nothing was wrong with the work, so it can be tried again."""

BUSY_SECONDS = 60
OLDEST_SQLITE = 3, 35


class Database:
    """Opens a database, creating or upgrading its tables as needed. Safe to share between threads."""

    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self._engine = _sqlite(self.url, self.file) if self.file else _postgresql(self.url)
        migrate.upgrade(self._engine, self.file)

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))  # hides the password

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """A connection on which each statement sees the latest commit, and that holds no writer up."""
        with self._engine.connect() as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Tx]:
        """One transaction. Keep it short, and do not nest it: SQLite has a single writer."""
        with self._engine.begin() as tx:
            if self.file:
                # Taking the lock first lets SQLite wait for it. A reader that turns writer fails at once.
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            yield tx

    def close(self) -> None:
        self._engine.dispose()


def cause(error: BaseException) -> str:
    """The driver's own words, without the statement."""
    original = getattr(error, "orig", None) if isinstance(error, SQLAlchemyError) else None
    return " ".join(str(original or error).split()) or type(error).__name__


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise UserError("database_url must look like postgresql://user:password@host/name or sqlite:///path/to/file.db")


def _engine(url: URL, **options: object) -> Engine:
    return create_engine(
        url,
        hide_parameters=True,  # errors are logged, and parameters hold users' text
        json_serializer=lambda value: orjson.dumps(value).decode(),
        json_deserializer=orjson.loads,
        pool_size=10,
        max_overflow=40,
        **options,
    )


def _postgresql(url: URL) -> Engine:
    # Compiling a query takes longer than any of ours runs, and the default cost of a page assumes a spinning disk.
    arguments = {
        "options": "-c timezone=UTC -c jit=off -c random_page_cost=1.1",
        "connect_timeout": 10,
        "client_encoding": "utf8",
    }
    return _engine(url, pool_pre_ping=True, connect_args=arguments | {"application_name": "bmm-monitor"})


def _sqlite(url: URL, file: Path) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise UserError(f"This Python has SQLite {sqlite3.sqlite_version}, and {needed} is needed. Or use PostgreSQL.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise UserError(f"Cannot create the folder {file.parent}: {error.strerror}") from None
    _keep_private(file)
    engine = _engine(url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "journal_size_limit = 67108864"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _keep_private(file: Path) -> None:
    """Only its owner may open a new database. An existing one keeps its group, which an operator may have chosen.

    SQLite gives its journals the same mode.
    """
    with suppress(OSError):  # it exists, or SQLite will say why it cannot be made
        file.touch(mode=0o600, exist_ok=False)
    for each in (file.with_name(file.name + suffix) for suffix in ("", "-wal", "-shm")):
        with suppress(FileNotFoundError, PermissionError):  # a journal has gone, or another user owns it
            if (mode := each.stat().st_mode) & stat.S_IRWXO:
                each.chmod(mode & ~stat.S_IRWXO)
