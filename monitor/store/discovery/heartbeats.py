"""Collectors say that they work, so that another process can tell when one has stopped."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import delete, select

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.schema.discovery import heartbeats
from monitor.store.statements import insert_rows, replace_rows


def beat(tx: Tx, collector: str, within: timedelta) -> None:
    """The collector has just worked. It counts as stopped unless it does so again `within` this time."""
    replace_rows(tx, heartbeats, [_row(collector, within)])


def expect(tx: Tx, collector: str, within: timedelta) -> None:
    """Start the clock for a collector that has never worked yet."""
    insert_rows(tx, heartbeats, [_row(collector, within)])


def retire(tx: Tx, collector: str) -> None:
    """The collector was turned off on purpose."""
    tx.execute(delete(heartbeats).where(heartbeats.c.collector == collector))


def overdue(tx: Tx, at: datetime) -> Sequence[AnyRow]:
    return tx.execute(select(heartbeats).where(heartbeats.c.overdue_at < at)).all()


def _row(collector: str, within: timedelta) -> dict[str, Any]:
    return {"collector": collector, "beat_at": now(), "overdue_at": now() + within}
