"""Keeps an event's keyword labels in line with its query."""

from bmm.query import Query
from monitor.pipeline.decisions import decide_results
from monitor.pipeline.keywords import hits, label
from monitor.store import Catalogue, Database, Event
from monitor.store.documents import documents, fulltext
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import audit

MOST_EXAMINED = 10_000
"""Only so many of the newest documents that mention a query are looked at."""
PAGE = 2000


def refresh(db: Database, event: Event) -> list[int]:
    """Bring an event's keyword labels in line with its query. Returns the keys of its hits, newest first."""
    with db.read() as tx:
        held = {each.document_pk: each for each in labels.in_force(tx, origin=Origin.KEYWORD, event_id=event.id)}
        mentioning = fulltext.newest(tx, Query.parse(event.query).stems, MOST_EXAMINED) if event.query else []
        catalogue = Catalogue(tx)
    pks = sorted({*held, *mentioning}, reverse=True)
    mine: list[int] = []
    for start in range(0, len(pks), PAGE):
        page = pks[start : start + PAGE]
        with db.read() as tx:
            rows = documents.fetch(tx, page)
        found = hits(rows, [event], catalogue)
        lapsed = [held[pk] for pk in page if pk in held and pk not in found]
        if lapsed or not found.keys() <= held.keys():
            with db.write() as tx:
                documents.lock(tx, page)
                decide_results(tx, labels.retract(tx, lapsed, audit.SERVICE) | set(label(tx, found)))
        mine += sorted(found, reverse=True)
    return mine
