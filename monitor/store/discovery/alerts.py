"""Alerts and mutes. An alert stores figures only; its words are put together when it is shown."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, or_, select, update

from monitor.clock import now
from monitor.store.database import Tx
from monitor.store.schema.discovery import alerts, mutes
from monitor.store.schema.events import results
from monitor.store.statements import among, insert_rows, replace_rows

_OPEN = alerts.c.acknowledged_at.is_(None) & alerts.c.muted.is_(False)


class Kind(StrEnum):
    BURST = "burst"
    CANDIDATE = "candidate"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Alert:
    id: int
    key: str
    kind: str
    event_id: int | None
    candidate_id: int | None
    collector: str | None
    raised_at: datetime
    since: datetime
    owners: int | None
    usual: float | None
    latitude: float | None
    longitude: float | None
    muted: bool
    ended_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None


def add(tx: Tx, **values: Any) -> Alert | None:
    """None if there is an alert with that key already."""
    if _newest(tx, 1, alerts.c.key == values["key"]):  # a refused insert would use up an id
        return None
    added = insert_rows(tx, alerts, [values], returning=list(alerts.c))
    return Alert(*added[0]) if added else None


def get(tx: Tx, alert_id: int) -> Alert | None:
    return next(iter(_newest(tx, 1, among(tx, alerts.c.id, [alert_id]))), None)


def latest(
    tx: Tx,
    limit: int,
    before: int | None = None,
    *,
    only_open: bool = False,
    event_id: int | None = None,
    since: datetime | None = None,
) -> list[Alert]:
    conditions = [] if before is None else [alerts.c.id < before]
    if event_id is not None:
        conditions.append(alerts.c.event_id == event_id)
    if since:
        conditions.append(alerts.c.raised_at >= since)
    if only_open:
        conditions.append(_OPEN)
    return _newest(tx, limit, *conditions)


def count_open(tx: Tx) -> int:
    return tx.scalar(select(func.count()).where(_OPEN)) or 0


def last_of_event(tx: Tx, event_id: int) -> Alert | None:
    return next(iter(_newest(tx, 1, alerts.c.event_id == event_id)), None)


def mention_candidate(tx: Tx, candidate_id: int) -> bool:
    return bool(_newest(tx, 1, alerts.c.candidate_id == candidate_id))


def unended_stops(tx: Tx) -> list[Alert]:
    return _newest(tx, None, alerts.c.kind == Kind.STOPPED.value, alerts.c.ended_at.is_(None))


def _newest(tx: Tx, limit: int | None, *conditions: ColumnElement[bool]) -> list[Alert]:
    query = select(alerts).where(*conditions).order_by(alerts.c.id.desc()).limit(limit)
    return [Alert(*row) for row in tx.execute(query)]


def end(tx: Tx, alert_id: int, at: datetime) -> None:
    tx.execute(update(alerts).where(alerts.c.id == alert_id, alerts.c.ended_at.is_(None)).values(ended_at=at))


def acknowledge(tx: Tx, actor: str, ids: Collection[int] | None = None, *, candidate_id: int | None = None) -> int:
    """These alerts, or a candidate's, or all. Returns how many were not acknowledged yet."""
    wanted = update(alerts).where(alerts.c.acknowledged_at.is_(None))
    if ids is not None:
        wanted = wanted.where(among(tx, alerts.c.id, ids))
    if candidate_id is not None:
        wanted = wanted.where(alerts.c.candidate_id == candidate_id)
    return tx.execute(wanted.values(acknowledged_at=now(), acknowledged_by=actor)).rowcount


def move_to_candidate(tx: Tx, candidate_id: int, into: int) -> None:
    tx.execute(update(alerts).where(alerts.c.candidate_id == candidate_id).values(candidate_id=into))


def erase_candidate_places(tx: Tx, candidate_ids: Collection[int]) -> None:
    _erase_places(tx, among(tx, alerts.c.candidate_id, candidate_ids))


def erase_burst_places(tx: Tx, pks: Collection[int]) -> None:
    """Of every burst that went on when one of the documents was posted: it may have changed its event since."""
    meanwhile = results.c.posted_at.between(alerts.c.since, alerts.c.raised_at)
    _erase_places(tx, alerts.c.event_id.is_not(None) & exists().where(among(tx, results.c.document_pk, pks), meanwhile))


def _erase_places(tx: Tx, condition: ColumnElement[bool]) -> None:
    tx.execute(update(alerts).where(alerts.c.latitude.is_not(None), condition).values(latitude=None, longitude=None))


def mute(tx: Tx, subject: str, until: datetime | None) -> None:
    replace_rows(tx, mutes, [{"subject": subject, "until": until}])


def unmute(tx: Tx, subject: str) -> None:
    tx.execute(delete(mutes).where(mutes.c.subject == subject))


def muted(tx: Tx) -> dict[str, datetime | None]:
    """The subjects that are muted now, and until when."""
    in_force = select(mutes).where(or_(mutes.c.until.is_(None), mutes.c.until > now()))
    return {row.subject: row.until for row in tx.execute(in_force.order_by(mutes.c.subject))}
