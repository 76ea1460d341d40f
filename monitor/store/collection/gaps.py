"""Spans of upload time that collection is known not to have covered."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.schema.collection import gaps

SHOWN_FOR = timedelta(days=30)
NEARLY_TOUCHING = timedelta(minutes=15)

_RECORDED = select(*(gaps.c[name] for name in ("subject", "starts_at", "ends_at", "cause")))


def add(tx: Tx, subject: str, starts_at: datetime, ends_at: datetime, cause: str) -> None:
    """Neighbouring gaps with one cause become one, so that a lasting fault stays a single line."""
    tx.execute(delete(gaps).where(gaps.c.noted_at < now() - SHOWN_FOR))
    alike = (gaps.c.subject == subject) & (gaps.c.cause == cause)
    near = (gaps.c.starts_at <= ends_at + NEARLY_TOUCHING) & (gaps.c.ends_at >= starts_at - NEARLY_TOUCHING)
    for old in tx.execute(delete(gaps).where(alike, near).returning(gaps.c.starts_at, gaps.c.ends_at)).all():
        starts_at, ends_at = min(starts_at, old.starts_at), max(ends_at, old.ends_at)
    tx.execute(insert(gaps).values(subject=subject, starts_at=starts_at, ends_at=ends_at, cause=cause, noted_at=now()))


def clear(tx: Tx, subject: str, starts_at: datetime, ends_at: datetime) -> None:
    """Drop the gaps within a span that is going to be read again."""
    tx.execute(delete(gaps).where(gaps.c.subject == subject, gaps.c.starts_at >= starts_at, gaps.c.ends_at <= ends_at))


def latest(tx: Tx, limit: int) -> Sequence[AnyRow]:
    recent = _RECORDED.where(gaps.c.noted_at >= now() - SHOWN_FOR)
    return tx.execute(recent.order_by(gaps.c.id.desc()).limit(limit)).all()


def overlapping(tx: Tx, since: datetime, until: datetime, limit: int) -> Sequence[AnyRow]:
    """The gaps that touch a period, earliest first."""
    touching = _RECORDED.where(gaps.c.starts_at <= until, gaps.c.ends_at >= since)
    return tx.execute(touching.order_by(gaps.c.starts_at).limit(limit)).all()


def count(tx: Tx) -> int:
    return tx.scalar(select(func.count()).where(gaps.c.noted_at >= now() - SHOWN_FOR)) or 0
