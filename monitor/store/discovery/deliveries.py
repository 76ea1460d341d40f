"""Each alert's way to each of its targets, so that one target's trouble neither delays nor repeats another's."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select, update

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.schema.discovery import deliveries
from monitor.store.statements import among, insert_rows

Delivery = AnyRow


def add(tx: Tx, alert_id: int, targets: Collection[str]) -> None:
    rows = [{"alert_id": alert_id, "target": target, "attempts": 0, "due_at": now()} for target in targets]
    insert_rows(tx, deliveries, rows)


def due(tx: Tx, targets: Collection[str], limit: int | None = None) -> Sequence[Delivery]:
    """First attempts come before retries."""
    query = select(deliveries).where(deliveries.c.due_at <= now(), among(tx, deliveries.c.target, targets))
    return tx.execute(query.order_by(deliveries.c.attempts, deliveries.c.alert_id).limit(limit)).all()


def begin_attempt(tx: Tx, delivery: Delivery, retry_at: datetime) -> bool:
    """Count the attempt before it is made. False if another process was quicker."""
    unclaimed = _one(delivery).where(deliveries.c.attempts == delivery.attempts)
    return bool(tx.execute(unclaimed.values(attempts=delivery.attempts + 1, due_at=retry_at)).rowcount)


def end_attempt(tx: Tx, delivery: Delivery, *, delivered: bool, retry_at: datetime | None) -> None:
    tx.execute(_one(delivery).values(delivered_at=now() if delivered else None, due_at=retry_at))


def of_alerts(tx: Tx, alert_ids: Collection[int]) -> dict[int, list[Delivery]]:
    found = defaultdict(list)
    for row in tx.execute(select(deliveries).where(among(tx, deliveries.c.alert_id, alert_ids))):
        found[row.alert_id].append(row)
    return found


def _one(delivery: Delivery) -> Any:
    return update(deliveries).where(deliveries.c.alert_id == delivery.alert_id, deliveries.c.target == delivery.target)
