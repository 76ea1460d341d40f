"""An event over time: its hourly totals added up, and its uploads counted in voices."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import BigInteger, ColumnElement, Select, bindparam, cast, extract, func, literal_column, select

from monitor.store.database import Tx
from monitor.store.schema.documents import documents
from monitor.store.schema.events import events, results, totals
from monitor.store.statements import among


def counts(
    tx: Tx, event_id: int, step: int, since: datetime | None = None, until: datetime | None = None
) -> list[tuple[int, int]]:
    """(start, documents) for each `step` seconds that has any, oldest first. An hour counts if it starts in range."""
    seconds, width = cast(extract("epoch", totals.c.hour), BigInteger), literal_column(str(int(step)), BigInteger)
    start = seconds - (seconds % width + width) % width  # rounds down before 1970 too
    summed = select(start, func.sum(totals.c.documents)).where(*_within(event_id, since, until))
    return [(at, int(number)) for at, number in tx.execute(summed.group_by(start).order_by(start))]


def total(tx: Tx, event_id: int, since: datetime | None = None, until: datetime | None = None) -> int:
    return int(tx.scalar(select(func.sum(totals.c.documents)).where(*_within(event_id, since, until))) or 0)


def last_hours(tx: Tx) -> dict[int, datetime | None]:
    """For each event, the hour of its newest document."""
    newest = select(totals.c.hour).where(totals.c.event_id == events.c.id, totals.c.documents > 0)
    last = newest.order_by(totals.c.hour.desc()).limit(1).scalar_subquery()
    return {row.id: row.hour for row in tx.execute(select(events.c.id, last.label("hour")))}


def busiest_hour(tx: Tx, event_id: int) -> datetime:
    """For an event that has documents."""
    hours = select(totals.c.hour).where(totals.c.event_id == event_id)
    return tx.execute(hours.order_by(totals.c.documents.desc(), totals.c.hour).limit(1)).scalar_one()


def _within(event_id: int, since: datetime | None, until: datetime | None) -> list[ColumnElement[bool]]:
    conditions = [totals.c.event_id == event_id, totals.c.documents > 0]
    if since:
        conditions.append(totals.c.hour >= since)
    if until:
        conditions.append(totals.c.hour < until)
    return conditions


CLOCK_SKEW = timedelta(minutes=10)

VOICES = func.count(
    func.coalesce(
        documents.c.owner, documents.c.image_hash, func.nullif(documents.c.terms, ""), documents.c.id
    ).distinct()
)
"""Distinct owners. Documents without one count once for each picture, or else for each set of words."""


def _uploads(what: ColumnElement[int]) -> Select[int]:
    return (
        select(what)
        .join_from(results, documents)
        .where(results.c.event_id == bindparam("event"), documents.c.uploaded_at <= bindparam("latest"))
        .where(results.c.posted_at > bindparam("start"), results.c.posted_at <= bindparam("end"))
    )


_VOICES = _uploads(VOICES)
_NEWEST = _uploads(documents.c.pk).order_by(results.c.posted_at.desc())


def voices(tx: Tx, event_id: int, start: datetime, end: datetime) -> int:
    return tx.scalar(_VOICES, _during(event_id, start, end)) or 0


def voices_among(tx: Tx, pks: Collection[int]) -> int:
    return tx.scalar(select(VOICES).where(among(tx, documents.c.pk, pks))) or 1


def newest_uploads(tx: Tx, event_id: int, start: datetime, end: datetime, limit: int) -> list[int]:
    return list(tx.scalars(_NEWEST.limit(limit), _during(event_id, start, end)))


def first_posted_at(tx: Tx, event_id: int) -> datetime | None:
    return tx.scalar(select(func.min(results.c.posted_at)).where(results.c.event_id == event_id))


def _during(event_id: int, start: datetime, end: datetime) -> dict[str, object]:
    return {"event": event_id, "start": start, "end": end, "latest": end + CLOCK_SKEW}
