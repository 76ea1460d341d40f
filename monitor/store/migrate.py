"""Brings a database to the schema that this release expects, with no command from the user."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, inspect, text

from monitor.errors import UserError

HEAD = "0003"
"""The newest revision. Knowing it spares an up-to-date database the time it takes to load Alembic."""

_PACKAGE = Path(__file__).parents[1]
SCRIPTS = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"
_ADVISORY_LOCK = 0x626D6D


def upgrade(engine: Engine, file: Path | None) -> None:
    """Migrate under a lock, in one transaction, after a backup where the database is a file."""
    with engine.connect() as tx:
        if revision(tx) == HEAD:
            return
    if file is None:
        with engine.begin() as tx:
            tx.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ADVISORY_LOCK})
            run(tx, HEAD)
        return
    with FileLock(f"{file}.lock"), engine.begin() as tx:
        tx.exec_driver_sql("PRAGMA journal_mode = WAL")
        if (found := revision(tx)) and found < HEAD:
            copy_sqlite(file, file.with_name(f"{file.name}.before-{HEAD}"))
        tx.exec_driver_sql("BEGIN IMMEDIATE")
        run(tx, HEAD)


def revision(tx: Connection) -> str | None:
    if not inspect(tx).has_table("alembic_version"):
        return None
    return tx.scalar(text("SELECT version_num FROM alembic_version"))


def run(tx: Connection, target: str) -> None:
    if (found := revision(tx)) and found > HEAD:
        raise UserError(
            f"The database has schema {found}, and this release knows only up to {HEAD}. Upgrade bmm-monitor."
        )
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, target)


def copy_sqlite(source: Path, target: Path) -> None:
    """A consistent copy, also while others write. A new file is for its owner alone."""
    with suppress(FileExistsError):
        target.touch(mode=0o600, exist_ok=False)
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
