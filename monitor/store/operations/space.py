"""The database's files: how large they are, and clearing deleted content out of them."""

from sqlalchemy import LargeBinary, Text, exists, func, select

from monitor.store import schema
from monitor.store.database import BUSY_SECONDS, Database, Tx
from monitor.store.schema.discovery import candidates
from monitor.store.schema.documents import documents
from monitor.store.schema.operations import dead_letters
from monitor.store.statements import on_postgresql

INDEX_PAGES_AT_ONCE = 2000
READERS_PATIENCE_MS = 10_000


def size(tx: Tx) -> int:
    """Bytes, without the write-ahead log. Space that was freed is used again, and not given back."""
    if on_postgresql(tx):
        return tx.scalar(select(func.pg_database_size(func.current_database()))) or 0
    pages = tx.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return int(pages.scalar_one())


def scrub(db: Database) -> bool:
    """Drop what indexes, statistics and logs still hold of deleted rows. False if a reader kept SQLite's log in use."""
    if db.file:
        _merge_fulltext_index(db)
        return _empty_log(db)
    with db.read() as tx:
        _vacuum(tx.execution_options(isolation_level="AUTOCOMMIT"))
    return True


def _vacuum(tx: Tx) -> None:
    """The planner's statistics quote values, such as owners, and `ANALYZE` leaves those of an empty table as they are.

    Setting a column's type, even to the one that it has, drops them.
    """
    tables = schema.whole().tables
    tx.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(tables)}")
    for table in (documents, candidates, dead_letters):
        if not tx.scalar(select(exists(table.select()))):
            content = [each for each in table.c if isinstance(each.type, Text | LargeBinary) and not each.primary_key]
            changes = ", ".join(f'ALTER "{each.name}" TYPE {each.type.compile(tx.dialect)}' for each in content)
            tx.exec_driver_sql(f"ALTER TABLE {table.name} {changes}")


def _merge_fulltext_index(db: Database) -> None:
    """FTS5 keeps a deleted word until all its segments are merged. A negative count starts such a merge."""
    pages, busy = -INDEX_PAGES_AT_ONCE, True
    while busy:
        with db.write() as tx:
            before = tx.scalar(select(func.total_changes())) or 0
            tx.exec_driver_sql("INSERT INTO document_terms(document_terms, rank) VALUES ('merge', ?)", (pages,))
            busy = (tx.scalar(select(func.total_changes())) or 0) > before + 1
        pages = INDEX_PAGES_AT_ONCE


def _empty_log(db: Database) -> bool:
    """Writers wait while this waits for readers, so it gives up well before they would."""
    with db.read() as tx:
        tx.exec_driver_sql(f"PRAGMA busy_timeout = {READERS_PATIENCE_MS}")
        try:
            return not tx.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        finally:
            tx.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
