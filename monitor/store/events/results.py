"""Each document's one current result, and the hourly totals that follow it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import func, select

from monitor.store.database import AnyRow, Tx
from monitor.store.schema.documents import documents
from monitor.store.schema.events import current_labels, events, results, totals
from monitor.store.statements import among, insert_rows, replace_rows


class Result(NamedTuple):
    document_pk: int
    event_id: int
    probability: float
    basis: str
    predicted_event_id: int | None
    predicted_probability: float | None
    model_id: int | None
    activation: int
    revision: int
    posted_at: datetime
    decided_at: datetime


class Share(NamedTuple):
    """What the totals hold of a result."""

    event_id: int
    probability: float
    posted_at: datetime


def current(tx: Tx, pks: Collection[int]) -> dict[int, Result]:
    found = tx.execute(select(results).where(among(tx, results.c.document_pk, pks)))
    return {row.document_pk: Result(*row) for row in found}


def subjects(tx: Tx, pks: Collection[int]) -> Sequence[AnyRow]:
    """What a result depends on besides the model: the document's name, version and time, and its label."""
    names = ("pk", "source", "id", "version", "posted_at", "received_at", "withdrawn_revision")
    about = [documents.c[name] for name in names]
    return tx.execute(
        select(*about, current_labels.c.event_id.label("label"), current_labels.c.origin)
        .outerjoin_from(documents, current_labels)
        .where(among(tx, documents.c.pk, pks), documents.c.withdrawn_at.is_(None))
    ).all()


def write(tx: Tx, new: Sequence[Result], replaced: Sequence[Result]) -> None:
    replace_rows(tx, results, [result._asdict() for result in new])
    recount(tx, added=new, removed=replaced)


def recount(tx: Tx, added: Sequence[Result], removed: Sequence[Result | Share]) -> None:
    changes: dict[tuple[int, datetime], list[float]] = defaultdict(lambda: [0, 0.0])
    for sign, batch in ((1, added), (-1, removed)):
        for result in batch:
            change = changes[result.event_id, result.posted_at.replace(minute=0, second=0, microsecond=0)]
            change[0] += sign
            change[1] += sign * result.probability
    _add_to_totals(tx, sorted((*key, *change) for key, change in changes.items() if any(change)))


def _add_to_totals(tx: Tx, changes: Sequence[Sequence[Any]]) -> None:
    """`changes` come in key order, so that two workers cannot deadlock on them."""
    insert_rows(
        tx,
        totals,
        [dict(zip(("event_id", "hour", "documents", "expected"), change, strict=True)) for change in changes],
        update=lambda new: {name: totals.c[name] + new[name] for name in ("documents", "expected")},
    )


def move_totals(tx: Tx, event_id: int, into: int) -> None:
    """Hand over what is left of a merged event's totals: the part whose documents have aged out."""
    left = tx.execute(totals.delete().where(totals.c.event_id == event_id).returning(*totals.c)).all()
    _add_to_totals(tx, sorted((into, row.hour, row.documents, row.expected) for row in left))


def of_event(tx: Tx, event_id: int, limit: int | None = None) -> list[int]:
    return list(tx.scalars(select(results.c.document_pk).where(results.c.event_id == event_id).limit(limit)))


def event_totals(tx: Tx) -> dict[int, int]:
    summed = select(totals.c.event_id, func.sum(totals.c.documents)).group_by(totals.c.event_id)
    return {event_id: int(number) for event_id, number in tx.execute(summed)}


def page_of_ages(tx: Tx, before_pk: int, limit: int) -> Sequence[AnyRow]:
    """Results from the newest document backwards: when it arrived, which model decided, and if its event is closed."""
    return tx.execute(
        select(results.c.document_pk, results.c.event_id, results.c.activation)
        .add_columns(documents.c.received_at, events.c.closed_at)
        .join_from(results, documents)
        .join(events, events.c.id == results.c.event_id)
        .where(results.c.document_pk < before_pk)
        .order_by(results.c.document_pk.desc())
        .limit(limit)
    ).all()


def latest_counts(tx: Tx, after_pk: int, limit: int) -> dict[int, int]:
    """Results by event, among at most `limit` of the newest documents after that key."""
    later = select(results.c.event_id).where(results.c.document_pk > after_pk)
    newest = later.order_by(results.c.document_pk.desc()).limit(limit).subquery()
    return dict(tx.execute(select(newest.c.event_id, func.count()).group_by(newest.c.event_id)).all())
