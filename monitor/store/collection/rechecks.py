"""When each Flickr photo was last seen to be public, and which to ask about next."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import case, func, or_, select

from monitor.clock import now
from monitor.documents.flickr_links import SOURCE
from monitor.store.database import Database, Outage, Tx
from monitor.store.documents import documents as stored
from monitor.store.events.labels import Origin
from monitor.store.schema.collection import rechecks
from monitor.store.schema.documents import documents
from monitor.store.schema.events import current_labels
from monitor.store.statements import among, replace_rows

_PHOTO_PAGES = "https://www.flickr.com/photos/"
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def note_displayed(db: Database, rows: Iterable[Any]) -> None:
    """Move documents that someone is shown to the front of the queue. Rows need `pk` and `source`.

    It writes at most once between two checks of a photo, and a busy database does not fail the page.
    """
    if not (pks := {row.pk for row in rows if row.source == SOURCE}):
        return
    with suppress(*Outage):
        with db.read() as tx:
            noted = select(rechecks.c.document_pk).where(among(tx, rechecks.c.document_pk, pks), rechecks.c.displayed)
            pks -= set(tx.scalars(noted))
        if pks:
            with db.write() as tx:
                _set(tx, pks, displayed=True)


def hasten(tx: Tx, pks: Collection[int]) -> None:
    """Have these checked before all others."""
    _set(tx, pks, displayed=True, checked_at=_LONG_AGO)


def note_checked(tx: Tx, pk: int) -> None:
    _set(tx, [pk], displayed=False, checked_at=now())


def due(tx: Tx, unchecked_since: datetime, limit: int) -> list[int]:
    """Displayed photos, then labelled ones, then the rest; the longest unchecked first.

    Only a document that links to its page is taken to have a real Flickr id. Of the withdrawn ones, only those
    with a label are asked about again unprompted.
    """
    last_seen = func.coalesce(rechecks.c.checked_at, documents.c.received_at)
    displayed, labelled = rechecks.c.displayed.is_(True), current_labels.c.origin != Origin.KEYWORD.value
    awaited = documents.c.withdrawn_at.is_not(None) & (displayed | labelled)
    queue = (
        select(documents.c.pk)
        .outerjoin_from(documents, rechecks)
        .outerjoin(current_labels, current_labels.c.document_pk == documents.c.pk)
        .where(documents.c.source == SOURCE, or_(documents.c.page_url.startswith(_PHOTO_PAGES), awaited))
        .where(last_seen < unchecked_since)
        .order_by(case((displayed, 0), (labelled, 1), else_=2), last_seen, documents.c.pk)
    )
    return list(tx.scalars(queue.limit(limit)))


def _set(tx: Tx, pks: Collection[int], **values: Any) -> None:
    replace_rows(tx, rechecks, [{"document_pk": pk, **values} for pk in sorted(stored.lock(tx, pks))])
