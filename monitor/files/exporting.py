"""Current results with their documents, read a page at a time."""

from collections.abc import Iterator
from typing import Any

from monitor.pipeline.decisions import message
from monitor.store import Catalogue, Database
from monitor.store.documents.documents import CONTENT
from monitor.store.events import listings
from monitor.store.events.labels import STRONG

PAGE = 1000


def flat(record: listings.Record, catalogue: Catalogue) -> dict[str, Any]:
    """One document with its result. Only a person's label counts as `label`."""
    cells = record._mapping
    return (
        message(record, record, catalogue)
        | {name: cells[name] for name in (*CONTENT, "image_state", "image_error", "verdict")}
        | {"label": catalogue[record.label_event_id].name if record.label_origin in STRONG else None}
    )


def export(db: Database, wanted: listings.Filter) -> Iterator[dict[str, Any]]:
    after_pk = 0
    while True:
        with db.read() as tx:
            page, catalogue = listings.in_arrival_order(tx, wanted, after_pk, PAGE), Catalogue(tx)
        yield from (flat(record, catalogue) for record in page)
        if len(page) < PAGE:
            return
        after_pk = page[-1].pk
