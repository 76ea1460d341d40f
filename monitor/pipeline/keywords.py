"""Documents that match an event's query: weak labels, and provisional results until a model knows the event."""

from collections.abc import Mapping, Sequence

from bmm.definitions import keyword_hits
from monitor.pipeline.definitions import definition_of
from monitor.pipeline.posts import text_post
from monitor.store import Catalogue, Event, Stored, Tx
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import audit


def hits(rows: Sequence[Stored], events: Sequence[Event], catalogue: Catalogue) -> dict[int, int]:
    """{document key: event id}, for the documents that match one of `events` better than any other tracked event."""
    # Most documents fail these events' own queries, and need not be tried against their rivals'.
    own = _best_matches(rows, events, catalogue)
    found = _best_matches([row for row in rows if row.pk in own], catalogue.tracked, catalogue)
    wanted = {event.id for event in events}
    return {pk: event_id for pk, event_id in found.items() if event_id in wanted}


def label(tx: Tx, found: Mapping[int, int]) -> dict[int, int]:
    return labels.add(tx, found, Origin.KEYWORD, audit.SERVICE) if found else {}


def _best_matches(rows: Sequence[Stored], events: Sequence[Event], catalogue: Catalogue) -> dict[int, int]:
    if not (definitions := {str(event.id): definition_of(event, catalogue) for event in events if event.query}):
        return {}
    found = keyword_hits([text_post(row) for row in rows], definitions)
    return {row.pk: int(event_id) for row, event_id in zip(rows, found, strict=True) if event_id}
