"""Documents whose image is still to be fetched."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, func, or_, select, update

from monitor.clock import now
from monitor.store.database import Tx
from monitor.store.schema.collection import image_retries
from monitor.store.schema.documents import documents
from monitor.store.statements import replace_rows

_PENDING = documents.c.image_state == "pending"


class Wanted(NamedTuple):
    pk: int
    url: str
    failures: int


def newest(tx: Tx, limit: int, not_from: Collection[str] = ()) -> list[Wanted]:
    """Those that are due, leaving some hosts out."""
    elsewhere = (~documents.c.image_url.contains(f"://{host}/", autoescape=True) for host in not_from)
    due = tx.execute(
        select(documents.c.pk, documents.c.image_url, func.coalesce(image_retries.c.failures, 0))
        .outerjoin_from(documents, image_retries)
        .where(_PENDING, or_(image_retries.c.retry_at.is_(None), image_retries.c.retry_at <= now()), *elsewhere)
        .order_by(documents.c.pk.desc())
        .limit(limit)
    )
    return [Wanted(*row) for row in due]


def take(tx: Tx, pk: int, url: str) -> bool:
    """Lock a document, and say whether it still waits for this image: it may have been edited or erased meanwhile."""
    waiting = select(documents.c.pk).where(documents.c.pk == pk, documents.c.image_url == url, _PENDING)
    found = tx.scalar(waiting.with_for_update(key_share=True))
    tx.execute(delete(image_retries).where(image_retries.c.document_pk == pk))
    return found is not None


def postpone(tx: Tx, pk: int, failures: int, retry_at: datetime) -> None:
    replace_rows(tx, image_retries, [{"document_pk": pk, "failures": failures, "retry_at": retry_at}])


def revive(tx: Tx, error: str) -> None:
    """Try the images that failed with exactly this error again."""
    failed = update(documents).where(documents.c.image_state == "failed", documents.c.image_error == error)
    tx.execute(failed.values(image_state="pending", image_error=None))


def errors(tx: Tx) -> dict[str, int]:
    """How many images failed, by error."""
    failed = select(documents.c.image_error, func.count()).where(documents.c.image_state == "failed")
    return {error or "": number for error, number in tx.execute(failed.group_by(documents.c.image_error))}
