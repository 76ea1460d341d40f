"""The audit trail: who changed labels, events and models, and when."""

from collections.abc import Sequence

from sqlalchemy import insert, select

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.schema.operations import audit

SERVICE = "monitor"
"""The actor behind what the service does by itself."""


def record(tx: Tx, actor: str, action: str, summary: str) -> None:
    """`summary` may name events, models and counts, but nothing that `forget` would have to erase."""
    tx.execute(insert(audit).values(created_at=now(), actor=actor, action=action, summary=summary))


def latest(tx: Tx, limit: int, before: int | None = None) -> Sequence[AnyRow]:
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    return tx.execute(query if before is None else query.where(audit.c.id < before)).all()
