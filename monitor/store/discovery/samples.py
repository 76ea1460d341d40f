"""Bounded draws from the stored documents, for search and for naming."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, func, or_, select

from monitor.store.database import Tx
from monitor.store.documents import fulltext
from monitor.store.events.events import NONE_ID, Event
from monitor.store.schema.documents import documents
from monitor.store.schema.events import results
from monitor.store.statements import among

KM_A_DEGREE = 111.0
USUAL_WORDS_FROM = 500


def key_range(tx: Tx) -> range:
    """Every key that a document may have."""
    first, last = (tx.scalar(select(end(documents.c.pk))) for end in (func.min, func.max))
    return range(first, last + 1) if first else range(0)


def spread(tx: Tx, n: int) -> range:
    """Up to `n` keys, evenly over the store. Some may belong to no document any more."""
    keys = key_range(tx)
    return keys[:: -(-len(keys) // n) or 1]


def usual_words(tx: Tx) -> dict[str, float]:
    """For each stem, about what share of the documents has it."""
    texts = tx.scalars(select(documents.c.terms).where(among(tx, documents.c.pk, spread(tx, USUAL_WORDS_FROM)))).all()
    return {stem: count / len(texts) for stem, count in Counter(" ".join(texts).split()).items()}


def mentioning(tx: Tx, stems: Collection[str], limits: Event, limit: int, *, every: bool = False) -> list[int]:
    """The newest documents with these stems that may lie within an event's dates and place."""
    near = None
    if limits.ends_at:  # a stream arrives roughly in order of time, so the background tells where to start looking
        before = select(results.c.document_pk).where(
            results.c.event_id == NONE_ID, results.c.posted_at < limits.ends_at
        )
        near = tx.scalar(before.order_by(results.c.posted_at.desc()).limit(1))
    return fulltext.newest(tx, stems, limit, every=every, conditions=_within(limits), near=near)


def _within(limits: Event) -> list[ColumnElement[bool]]:
    conditions = []
    if limits.starts_at or limits.ends_at:
        start = (limits.starts_at or datetime.min.replace(tzinfo=UTC)).astimezone(UTC)
        end = (limits.ends_at or datetime.max.replace(tzinfo=UTC)).astimezone(UTC)
        taken = documents.c.taken_at.between(start.replace(tzinfo=None), end.replace(tzinfo=None))
        conditions.append(or_(documents.c.posted_at.between(start, end), taken))
    if limits.latitude is not None and limits.radius_km:
        near = func.abs(documents.c.latitude - limits.latitude) <= limits.radius_km / KM_A_DEGREE
        conditions.append(or_(documents.c.latitude.is_(None), near))
    return conditions
