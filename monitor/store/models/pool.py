"""What training chooses from: the keys of labelled and unlabelled documents, without their text."""

from collections.abc import Sequence

from sqlalchemy import exists, select

from monitor.store.database import AnyRow, Tx
from monitor.store.events.labels import Origin
from monitor.store.schema.documents import documents
from monitor.store.schema.events import current_labels, results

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


def unlabelled(tx: Tx, limit: int) -> list[int]:
    """The newest documents with no label, or only a keyword's."""
    label = exists().where(
        current_labels.c.document_pk == documents.c.pk, current_labels.c.origin != Origin.KEYWORD.value
    )
    return list(tx.scalars(select(documents.c.pk).where(~label, _PRESENT).order_by(documents.c.pk.desc()).limit(limit)))
