"""Messages and documents that could not be handled, kept with their cause."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import Any, NamedTuple

import orjson
from sqlalchemy import delete, func, select, update

from monitor import metrics
from monitor.clock import now
from monitor.documents.document import DEFAULT_SOURCE, Document, InvalidDocument, parse_document
from monitor.store.database import Tx
from monitor.store.documents import erasure
from monitor.store.schema.operations import dead_letters
from monitor.store.statements import among, insert_rows

PAGE = 50
MOST_GUESSES = 8

_NAMING_FIELD = re.compile(rb'"(source|id|owner)"\s*:\s*("(?:[^"\\]|\\.){0,2000}"|-?\d{1,256})')


class DeadLetter(NamedTuple):
    origin: str
    cause: str
    value: bytes
    sent_at: datetime | None = None


def add(tx: Tx, letters: Sequence[DeadLetter]) -> int:
    """Returns how many are new. One about a forgotten document or owner is not kept."""
    kept = [letter for letter in letters if not _is_forgotten(tx, letter.value)]
    rows = [letter._asdict() | {"created_at": now(), "published": False} for letter in kept]
    added = len(insert_rows(tx, dead_letters, rows, returning=[dead_letters.c.id]))
    metrics.DEAD_LETTERS.inc(added)
    return added


def count(tx: Tx, since: datetime | None = None) -> int:
    counted = select(func.count()).select_from(dead_letters)
    return tx.scalar(counted.where(dead_letters.c.created_at >= since) if since else counted) or 0


def newest(tx: Tx, limit: int) -> Sequence[Any]:
    """Without their values."""
    about = [dead_letters.c[name] for name in ("id", "created_at", "origin", "cause")]
    size = func.length(dead_letters.c.value).label("bytes")
    return tx.execute(select(*about, size).order_by(dead_letters.c.id.desc()).limit(limit)).all()


def page(tx: Tx, after: int = 0, ids: Collection[int] | None = None) -> Sequence[Any]:
    wanted = select(dead_letters).where(dead_letters.c.id > after).order_by(dead_letters.c.id).limit(PAGE)
    return tx.execute(wanted if ids is None else wanted.where(among(tx, dead_letters.c.id, ids))).all()


def unpublished(tx: Tx) -> Sequence[Any]:
    """They are relayed from here, so that no copy of a message waits in the outbox, where `forget` would miss it."""
    waiting = select(dead_letters).where(~dead_letters.c.published)
    return tx.execute(waiting.order_by(dead_letters.c.id).limit(PAGE)).all()


def mark_published(tx: Tx, ids: Collection[int]) -> None:
    if ids:
        tx.execute(update(dead_letters).where(among(tx, dead_letters.c.id, ids)).values(published=True))


def remove(tx: Tx, ids: Collection[int] | None = None) -> int:
    """These, or all."""
    statement = delete(dead_letters)
    return tx.execute(statement if ids is None else statement.where(among(tx, dead_letters.c.id, ids))).rowcount


def remove_forgotten(tx: Tx) -> int:
    """Call this after burying documents or owners."""
    removed, after = 0, 0
    while letters := page(tx, after):
        removed += remove(tx, [letter.id for letter in letters if _is_forgotten(tx, letter.value)])
        after = letters[-1].id
    return removed


def _is_forgotten(tx: Tx, value: bytes) -> bool:
    guesses = list(_guesses(value))
    return len(erasure.living(tx, guesses)) < len(guesses)


def _guesses(value: bytes) -> Iterator[Document]:
    """Empty documents with each id and owner that a message names, even one that is cut off or is not JSON."""
    named: dict[bytes, list[Any]] = {b"source": [], b"id": [], b"owner": []}
    for field, literal in _NAMING_FIELD.findall(value):
        if len(named[field]) < MOST_GUESSES:
            with suppress(ValueError):
                named[field].append(orjson.loads(literal) if literal.startswith(b'"') else literal.decode())
    sources = named[b"source"] or [DEFAULT_SOURCE]
    records = [{"source": source, "id": name} for source, name in product(sources, named[b"id"])]
    records += [{"source": "unknown", "id": "unknown", "owner": owner} for owner in named[b"owner"]]
    for record in records:
        with suppress(InvalidDocument):
            yield parse_document(record)
