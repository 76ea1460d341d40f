"""The queue of stored documents that wait for the model. It is the inbox of the embedded runtime."""

from collections.abc import Collection
from datetime import timedelta
from enum import IntEnum

from sqlalchemy import case, delete, func, or_, select, update

from monitor.clock import now
from monitor.store.database import Tx
from monitor.store.schema.documents import backlog
from monitor.store.statements import among, insert_rows

CLAIM = timedelta(minutes=2)


class Priority(IntEnum):
    LIVE = 0
    BULK = 1  # imports and backfills
    AGAIN = 2  # it has a result, from an earlier model


def add(tx: Tx, pks: Collection[int], priority: Priority) -> None:
    rows = [{"document_pk": pk, "priority": int(priority), "attempts": 0} for pk in sorted(pks)]
    sooner = case((backlog.c.priority < int(priority), backlog.c.priority), else_=int(priority))
    insert_rows(tx, backlog, rows, update=lambda _: {"priority": sooner, "claimed_until": None})


def unclaimed(tx: Tx, limit: int) -> dict[int, int]:
    """The next documents, each with its attempts so far. Other workers pass over them until `tx` ends."""
    free = or_(backlog.c.claimed_until.is_(None), backlog.c.claimed_until < now())
    waiting = select(backlog).where(free).order_by(backlog.c.priority, backlog.c.document_pk).limit(limit)
    return {row.document_pk: row.attempts for row in tx.execute(waiting.with_for_update(skip_locked=True))}


def claim(tx: Tx, pks: Collection[int]) -> None:
    """Counts the attempt before it is made."""
    taken = update(backlog).where(among(tx, backlog.c.document_pk, pks))
    tx.execute(taken.values(attempts=backlog.c.attempts + 1, claimed_until=now() + CLAIM))


def release(tx: Tx, pks: Collection[int] | None = None, *, blameless: bool = False) -> None:
    """End claims early: on these documents, or on all. At worst some work is done twice.

    The attempt does not count if the documents were `blameless`, as in an outage.
    """
    claimed = backlog.c.claimed_until.is_not(None) if pks is None else among(tx, backlog.c.document_pk, pks)
    tx.execute(update(backlog).where(claimed).values(claimed_until=None, attempts=backlog.c.attempts - int(blameless)))


def remove(tx: Tx, pks: Collection[int]) -> None:
    tx.execute(delete(backlog).where(among(tx, backlog.c.document_pk, pks)))


def is_empty(tx: Tx) -> bool:
    return tx.scalar(select(backlog.c.document_pk).limit(1)) is None


def size(tx: Tx, at_most: int | None = None) -> int:
    return tx.scalar(select(func.count()).select_from(select(backlog.c.document_pk).limit(at_most).subquery())) or 0
