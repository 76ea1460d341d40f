"""The full-text index over documents' stems: FTS5 on SQLite, GIN on PostgreSQL."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, cast, column, func, literal_column, or_, select, table
from sqlalchemy.dialects.postgresql import TSQUERY

from bmm.text import post_text, words
from monitor.documents.document import Document, as_post
from monitor.store.database import Tx
from monitor.store.schema.documents import documents
from monitor.store.statements import on_postgresql

LONGEST_TERM = 64
SHORTEST_PREFIX = 4
RECENT = 20_000

_fts = table("document_terms", column("rowid"), column("document_terms"))


def terms(document: Document) -> str:
    return " ".join(sorted({word[:LONGEST_TERM] for word in words(post_text(as_post(document)))}))


def newest(
    tx: Tx,
    stems: Collection[str],
    limit: int,
    *,
    every: bool = False,
    conditions: Sequence[ColumnElement[bool]] = (),
    near: int | None = None,
) -> list[int]:
    """Keys of the newest documents that have any of the stems, or `every` one, and meet the conditions.

    A longer stem also matches as the start of a word, which finds tags whose words run together. Given the key
    `near`, enough matches just before it will do in place of the newest.
    """
    if not stems:
        return []
    indexed = _indexed(tx, stems, every).where(*conditions)
    key = indexed.selected_columns[0]
    if near or on_postgresql(tx):
        top = near or tx.scalar(select(func.max(documents.c.pk))) or 0
        # GIN gives its matches in no order, so for a common word it is quicker to read the newest rows.
        recent = select(key).where(holds(stems, every=every), *conditions) if on_postgresql(tx) else indexed
        found = list(tx.scalars(recent.where(key.between(top - RECENT, top)).order_by(key.desc()).limit(limit)))
        if len(found) == limit:
            return found
    order = key + 0 if on_postgresql(tx) else key  # or it may walk the primary key through the whole table
    return list(tx.scalars(indexed.order_by(order.desc()).limit(limit)))


def some(tx: Tx, stems: Collection[str], limit: int) -> list[int]:
    """Keys of documents that have every stem, in any order."""
    return list(tx.scalars(_indexed(tx, stems, every=True).limit(limit)))


def holds(stems: Collection[str], *, every: bool = True) -> ColumnElement[bool]:
    """The same match, read from each row, for a query that finds its rows in another way."""
    spaced = " " + documents.c.terms + " "
    wanted = [f" {stem}{'' if is_prefix else ' '}" for stem, is_prefix in _wanted(stems)]
    return (and_ if every else or_)(*(spaced.contains(each, autoescape=True) for each in wanted))


def _wanted(stems: Collection[str]) -> list[tuple[str, bool]]:
    return [(stem[:LONGEST_TERM], len(stem) >= SHORTEST_PREFIX) for stem in stems]


def _indexed(tx: Tx, stems: Collection[str], every: bool) -> Select[Any]:
    wanted = _wanted(stems)
    if on_postgresql(tx):
        # The planner's guess at how common words are can be far off, and reading the whole table takes seconds.
        tx.exec_driver_sql("SET LOCAL enable_seqscan = off")
        quoted = ["'" + stem.replace("\\", "\\\\").replace("'", "''") + "'" + ":*" * prefix for stem, prefix in wanted]
        indexed = func.array_to_tsvector(func.string_to_array(documents.c.terms, literal_column("' '")))
        query = cast((" & " if every else " | ").join(quoted), TSQUERY)
        return select(documents.c.pk).where(indexed.bool_op("@@")(query))
    quoted = ['"' + stem.replace('"', '""') + '"' + "*" * prefix for stem, prefix in wanted]
    matching = _fts.c.document_terms.match((" AND " if every else " OR ").join(quoted))
    return select(_fts.c.rowid).join(documents, documents.c.pk == _fts.c.rowid + 0).where(matching)
