"""Watches: standing searches and feeds, which collect for discovery without being an event."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import delete, select

from monitor.store.database import Tx
from monitor.store.schema.collection import watches
from monitor.store.statements import insert_rows


@dataclass(frozen=True)
class Watch:
    name: str
    query: str | None
    latitude: float | None
    longitude: float | None
    radius_km: float | None
    feed_url: str | None
    created_at: datetime


def every(tx: Tx) -> list[Watch]:
    return [Watch(**row._asdict()) for row in tx.execute(select(watches).order_by(watches.c.name))]


def create(tx: Tx, watch: Watch) -> bool:
    """False if the name is taken."""
    return bool(insert_rows(tx, watches, [asdict(watch)], returning=[watches.c.name]))


def remove(tx: Tx, name: str) -> bool:
    return bool(tx.execute(delete(watches).where(watches.c.name == name)).rowcount)
