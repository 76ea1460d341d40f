"""The documents that discovery reads: those that no tracked event has."""

from sqlalchemy import exists, func, select

from monitor.store.database import Tx
from monitor.store.events.events import NONE_ID
from monitor.store.schema.documents import backlog, documents
from monitor.store.schema.events import current_labels, results


def reach(tx: Tx, after_pk: int, limit: int, *, with_model: bool) -> int:
    """The key that lies `limit` documents on. With a model, it stops before one that still waits for its result."""
    ahead = select(documents.c.pk).where(documents.c.pk > after_pk).order_by(documents.c.pk).limit(limit).subquery()
    last = tx.scalar(select(func.max(ahead.c.pk))) or after_pk
    if not with_model:
        return last
    waiting = select(func.min(backlog.c.document_pk)).where(backlog.c.document_pk.between(after_pk + 1, last))
    first_waiting = tx.scalar(waiting.where(~exists().where(results.c.document_pk == backlog.c.document_pk)))
    return first_waiting - 1 if first_waiting else last


def newest(tx: Tx, after_pk: int, up_to_pk: int, limit: int, *, with_model: bool) -> list[int]:
    """Keys of documents classified `none`. Until there is a model, so does one with no result and no event's label."""
    label = select(current_labels.c.event_id).where(current_labels.c.document_pk == documents.c.pk).scalar_subquery()
    event = results.c.event_id if with_model else func.coalesce(results.c.event_id, label, NONE_ID)
    query = select(documents.c.pk).outerjoin_from(documents, results).where(documents.c.withdrawn_at.is_(None))
    # The sum keeps the planner off the index of events, which would read every `none` result there is.
    query = query.where(event + 0 == NONE_ID, documents.c.pk.between(after_pk + 1, up_to_pk))
    return list(tx.scalars(query.order_by(documents.c.pk.desc()).limit(limit)))
