"""A whole database to one file and back: by SQLite's backup API, or by PostgreSQL's own programs."""

import os
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from sqlalchemy import text

from monitor.errors import UserError
from monitor.store import migrate, schema
from monitor.store.database import Database

SQLITE_HEADER, POSTGRESQL_HEADER = b"SQLite format 3", b"PGDMP"

# Without owners and rights, because another server may not have the same users.
_RESTORE_OPTIONS = ("--file=-", "--clean", "--if-exists", "--single-transaction", "--no-owner", "--no-privileges")
_PSQL_OPTIONS = ("--no-psqlrc", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")  # terse errors quote no row
_OTHER_SESSIONS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = 'bmm-monitor' AND pid <> pg_backend_pid()"
)


def save(db: Database, target: Path) -> None:
    """A consistent copy, taken while others write. Only its owner can read it, and it appears only once it is whole."""
    if target.exists():
        raise UserError(f"{target} exists already. Name a new file.")
    with _explained(f"Cannot write {target}"), TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        partial = Path(folder, target.name)
        partial.touch(mode=0o600)
        if db.file:
            migrate.copy_sqlite(db.file, partial)
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = DELETE")  # or it could not be read from a read-only folder
        else:
            _run(db, "pg_dump", "--format=custom", f"--file={partial}")
        partial.rename(target)


def load(db: Database, source: Path) -> None:
    """Replace the whole database, or nothing. Open it afresh afterwards, which upgrades an older schema."""
    with _explained(f"Cannot restore {source}"):
        with source.open("rb") as file:
            if not file.read(len(SQLITE_HEADER)).startswith(SQLITE_HEADER if db.file else POSTGRESQL_HEADER):
                raise UserError(f"{source} is not a backup of {'an SQLite' if db.file else 'a PostgreSQL'} database.")
        db.close()
        if _is_in_use(db):
            raise UserError("The database is in use. Stop every monitor process first.")
        if db.file:
            _require_sound(source)
            migrate.copy_sqlite(source, db.file)
        else:
            _restore_postgresql(db, source)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"{what}: {getattr(error, 'strerror', error)}") from None


def _is_in_use(db: Database) -> bool:
    if not db.file:
        with db.read() as tx:
            others = tx.scalar(_OTHER_SESSIONS)
        db.close()
        return bool(others)
    with closing(sqlite3.connect(db.file, timeout=1)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError:
            return True
    return False


def _require_sound(source: Path) -> None:
    with closing(sqlite3.connect(f"{source.absolute().as_uri()}?immutable=1", uri=True)) as backup:
        try:
            [finding] = backup.execute("PRAGMA quick_check(1)").fetchone()
            [revision] = backup.execute("SELECT version_num FROM alembic_version").fetchone()
        except sqlite3.DatabaseError as error:
            finding = str(error)
    if finding != "ok":
        raise UserError(f"{source} is damaged, or is no backup of a monitor: {finding}")
    if revision > migrate.HEAD:
        raise UserError(f"{source} comes from a newer release. Upgrade bmm-monitor first.")


def _restore_postgresql(db: Database, source: Path) -> None:
    """`pg_restore --clean` would leave the tables that an older backup lacks, and trip over their foreign keys.

    So psql drops all tables and then runs the backup's script, in one transaction that only the script's end commits.
    """
    tables = ", ".join(["alembic_version", *schema.whole().tables])
    dropping = f"--command=SET client_min_messages = error; BEGIN; DROP TABLE IF EXISTS {tables} CASCADE"
    command = ["pg_restore", *_RESTORE_OPTIONS, str(source.absolute())]
    with TemporaryFile("w+") as complaints:
        with _installed("pg_restore"):
            script = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=complaints)
        try:
            with script:
                _run(db, "psql", *_PSQL_OPTIONS, dropping, "--file=-", stdin=script.stdout)
        finally:
            if script.returncode > 0:  # the cause of whatever psql has made of a script that was cut short
                complaints.seek(0)
                raise UserError(" ".join(complaints.read().split()))


@contextmanager
def _installed(program: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"{program} is not installed. It comes with PostgreSQL's client programs.") from None


def _run(db: Database, program: str, *arguments: str, stdin: IO[bytes] | None = None) -> None:
    """The password goes through the environment, where other users of the machine cannot read it."""
    url = db.url._replace(drivername="postgresql", password=None).render_as_string()
    environment = os.environ | ({"PGPASSWORD": db.url.password} if db.url.password else {})
    with _installed(program):
        command = [program, "--no-password", f"--dbname={url}", *arguments]
        done = subprocess.run(command, env=environment, stdin=stdin, capture_output=True, text=True)
    if done.returncode:
        raise UserError(" ".join(done.stderr.split()))
