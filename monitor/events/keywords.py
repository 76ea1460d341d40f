"""Keeps an event's keyword labels in line with its query."""

from itertools import combinations, islice

from bmm.query import Query
from monitor.pipeline.decisions import decide_results
from monitor.pipeline.keywords import hits, label
from monitor.store import Catalogue, Database, Event, Tx
from monitor.store.documents import documents, fulltext
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import audit

MOST_EXAMINED = 10_000
"""So many of the newest documents are looked at for a query's terms, and as many again for its pairs of terms."""
MOST_PAIRS = 50
PAGE = 2000


def refresh(db: Database, event: Event) -> list[int]:
    """Bring an event's keyword labels in line with its query. Returns the keys of its hits, newest first."""
    with db.read() as tx:
        held = {each.document_pk: each for each in labels.in_force(tx, origin=Origin.KEYWORD, event_id=event.id)}
        mentioning = _mentioning(tx, Query.parse(event.query)) if event.query else set()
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


def _mentioning(tx: Tx, query: Query) -> set[int]:
    """Each is looked up alone, so that a common term cannot hide the others. One term may be inside a tag."""
    terms = [term.stems for term in query.wanted]
    pairs = [first + second for first, second in islice(combinations(terms, 2), MOST_PAIRS)]
    found = (
        fulltext.newest(tx, stems, MOST_EXAMINED // len(kind), every=True) for kind in (terms, pairs) for stems in kind
    )
    return set[int]().union(*found)
