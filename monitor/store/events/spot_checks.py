"""Spot checks: random samples of an event's list, with an analyst's judgement of each document."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from sqlalchemy import delete, func, select, update

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.documents import documents
from monitor.store.events.labels import STRONG
from monitor.store.schema.events import results, spot_checks
from monitor.store.statements import insert_rows

Check = Sequence[AnyRow]


def draw(tx: Tx, event_id: int, model_id: int | None, size: int) -> int:
    """Start a check on documents that no person has labelled. Returns how many it has."""
    listed = select(results.c.document_pk).where(results.c.event_id == event_id, results.c.basis.not_in(STRONG))
    pks = documents.lock(tx, tx.scalars(listed.order_by(func.random()).limit(size)).all())
    common = {"event_id": event_id, "drawn_at": now(), "model_id": model_id}
    insert_rows(tx, spot_checks, [common | {"document_pk": pk} for pk in pks])
    return len(pks)


def of_event(tx: Tx, event_id: int) -> list[Check]:
    """The newest first."""
    query = select(spot_checks).where(spot_checks.c.event_id == event_id)
    rows = tx.execute(query.order_by(spot_checks.c.drawn_at.desc(), spot_checks.c.document_pk))
    return [list(check) for _, check in groupby(rows, lambda row: row.drawn_at)]


def judge(tx: Tx, row: AnyRow, belongs: bool) -> None:
    its_key = (column == getattr(row, column.name) for column in spot_checks.primary_key)
    tx.execute(update(spot_checks).where(*its_key).values(belongs=belongs))


def discard(tx: Tx, event_id: int, but: datetime | None = None) -> None:
    """Delete the event's checks, except the one that was drawn at that time."""
    others = [spot_checks.c.drawn_at != but] if but else []
    tx.execute(delete(spot_checks).where(spot_checks.c.event_id == event_id, *others))
