"""What training chooses from: the keys of labelled and unlabelled documents."""

from collections.abc import Collection, Sequence

from sqlalchemy import exists, func, select

from monitor.store.database import AnyRow, Tx
from monitor.store.events.labels import Origin
from monitor.store.schema.documents import documents
from monitor.store.schema.events import current_labels, results
from monitor.store.statements import among

_PRESENT = documents.c.withdrawn_at.is_(None)


def labelled(tx: Tx, after_pk: int, limit: int) -> Sequence[AnyRow]:
    """A page of current labels of every origin, each with its document's lot and the live model's answer."""
    key = current_labels.c.document_pk
    return tx.execute(
        select(current_labels, documents.c.lot, results.c.predicted_event_id)
        .join_from(current_labels, documents)
        .outerjoin(results, results.c.document_pk == key)
        .where(key > after_pk, _PRESENT)
        .order_by(key)
        .limit(limit)
    ).all()


def key_range(tx: Tx) -> range:
    """Every document's key lies in it."""
    first, last = (tx.scalar(select(end(documents.c.pk))) for end in (func.min, func.max))
    return range(first, last + 1) if first else range(0)


def unlabelled(tx: Tx, pks: Collection[int]) -> dict[int, str]:
    """Those of these documents that have no label, or only a keyword's, with their stems."""
    label = exists().where(
        current_labels.c.document_pk == documents.c.pk, current_labels.c.origin != Origin.KEYWORD.value
    )
    query = select(documents.c.pk, documents.c.terms).where(among(tx, documents.c.pk, pks), ~label, _PRESENT)
    return dict(tx.execute(query).all())


def stems(tx: Tx, pks: Collection[int]) -> dict[int, str]:
    return dict(tx.execute(select(documents.c.pk, documents.c.terms).where(among(tx, documents.c.pk, pks))).all())
