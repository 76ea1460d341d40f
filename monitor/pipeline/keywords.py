"""Documents that match an event's query: weak labels, and provisional results until a model knows the event."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bmm.posts import Post
from bmm.query import keyword_hits
from monitor.pipeline import admission
from monitor.pipeline.posts import text_post
from monitor.store import Catalogue, Event, Stored, Tx
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import audit


def hits(rows: Sequence[Stored], events: Sequence[Event], catalogue: Catalogue) -> dict[int, int]:
    """{document key: event id}, for the documents that match one of `events` better than any other tracked event."""
    # Most documents fail these events' own queries, and need not be tried against their rivals'.
    own = _best_matches(rows, events)
    found = _best_matches([row for row in rows if row.pk in own], catalogue.tracked)
    wanted = {event.id for event in events}
    return {pk: event_id for pk, event_id in found.items() if event_id in wanted}


def label(tx: Tx, found: Mapping[int, int]) -> dict[int, int]:
    return labels.add(tx, found, Origin.KEYWORD, audit.SERVICE) if found else {}


def _best_matches(rows: Sequence[Stored], events: Sequence[Event]) -> dict[int, int]:
    """Only the events that admit a document compete for it, so two with one query can share by their dates."""
    asking = {event.name: event for event in events if event.query}
    groups: dict[tuple[str, ...], dict[int, Post]] = defaultdict(dict)
    for row in rows if asking else ():
        post = text_post(row)
        rivals = tuple(name for name, event in asking.items() if admission.admits(event, post, row.received_at))
        groups[rivals][row.pk] = post
    found: dict[int, int] = {}
    for rivals, posts in groups.items():
        names = keyword_hits(list(posts.values()), {name: asking[name].query or "" for name in rivals})
        found |= {pk: asking[name].id for pk, name in zip(posts, names, strict=True) if name}
    return found
