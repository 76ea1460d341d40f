"""Adding, editing, merging and closing tracked events."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from bmm.posts import NONE
from monitor.clock import now
from monitor.errors import UserError
from monitor.events import keywords
from monitor.events.definitions import LIMITS, checked, checked_name
from monitor.pipeline import reclassify
from monitor.pipeline.decisions import decide_results
from monitor.store import NONE_ID, Catalogue, Database, Event, Tx
from monitor.store.events import events, names, results, spot_checks
from monitor.store.models import retrains
from monitor.store.operations import audit

MAX_EVENTS = 1000
PAGE = 2000


class Tracked(NamedTuple):
    event: Event
    hits: list[int]  # keys of the stored documents that match its query, newest first


def lookup(catalogue: Catalogue, name: str) -> Event:
    """An event, or `none`, by a name as a person typed it."""
    return catalogue.named(checked_name(name))


def add(db: Database, name: str, actor: str, **details: Any) -> Tracked:
    """Track an event. `details` are `query`, `notes` and the `LIMITS`. Its hits show at once, as provisional."""
    name = checked_name(name)
    with db.write() as tx:
        if Catalogue(tx).find(name):
            taken = "means 'no event'" if name == NONE else "is taken; `monitor events edit` changes that event"
            raise UserError(f"The name '{name}' {taken}.")
        event = _create(tx, name, actor, checked(details))
        if event.query:
            retrains.request(tx, f"the event '{name}' was added")
    return Tracked(event, keywords.refresh(db, event))


def ensure(tx: Tx, wanted: Iterable[str], actor: str) -> dict[str, int]:
    """The ids of the events with these names, which are created if need be."""
    catalogue = Catalogue(tx)
    return {name: (catalogue.find(name) or _create(tx, name, actor, {})).id for name in wanted}


def edit(db: Database, current_name: str, actor: str, **changes: Any) -> Tracked:
    """Change `name`, `query`, `notes` or the `LIMITS`. None clears a field."""
    with db.write() as tx:
        catalogue = Catalogue(tx)
        before = _tracked(catalogue, current_name)
        changes = checked({name: getattr(before, name) for name in LIMITS} | changes)
        changes = {name: value for name, value in changes.items() if value != getattr(before, name)}
        if "name" in changes and (catalogue.find(changes["name"]) or before).id != before.id:
            raise UserError(f"The name '{changes['name']}' is taken. `monitor events merge` joins two events.")
        if not changes:
            return Tracked(before, [])
        events.change(tx, before, **changes)
        audit.record(tx, actor, "event edited", f"Changed {', '.join(changes)} of '{before.name}'")
        redefined = changes.keys() & {"query", *LIMITS}
        if redefined:
            reclassify.everything_in(tx, before)
            spot_checks.discard(tx, before.id)
        if redefined and (before.query or "query" in changes):
            retrains.request(tx, f"the {'query' if 'query' in changes else 'limits'} of '{before.name}' changed")
        event = Catalogue(tx)[before.id]
    return Tracked(event, keywords.refresh(db, event) if redefined else [])


def merge(db: Database, name: str, into_name: str, actor: str) -> Event:
    """Labels, results and totals go to the other event, and the old name becomes an alias of it.

    If it is interrupted, the same merge again finishes it.
    """
    with db.write() as tx:
        catalogue = Catalogue(tx)
        event, into = _tracked(catalogue, name), _tracked(catalogue, into_name)
        if event.id != into.id:
            events.merge(tx, event, into)
            names.inherit(tx, event.id, into.id)
            spot_checks.discard(tx, into.id)
            if event.query and not into.query:
                events.change(tx, into, query=event.query)
            audit.record(tx, actor, "event merged", f"Merged '{event.name}' into '{into.name}'")
            retrains.request(tx, f"'{event.name}' was merged into '{into.name}'")
        unmoved = results.event_totals(tx).keys() & Catalogue(tx).merged_into(into)
        if event.id == into.id and not unmoved:
            raise UserError(f"'{name}' and '{into_name}' are one event already.")
    for event_id in unmoved:
        _move_results(db, event_id, into.id)
    return into


def _move_results(db: Database, event_id: int, into_id: int) -> None:
    while True:
        with db.write() as tx:
            if not (page := results.of_event(tx, event_id, PAGE)):
                results.move_totals(tx, event_id, into_id)
                return
            decide_results(tx, page)


def close(db: Database, name: str, actor: str) -> Event:
    """The event keeps its past, and takes no document that arrives from now on."""
    return _set_closed(db, name, actor, now())


def reopen(db: Database, name: str, actor: str) -> Event:
    return _set_closed(db, name, actor, None)


def _set_closed(db: Database, name: str, actor: str, closed_at: datetime | None) -> Event:
    with db.write() as tx:
        event = _tracked(Catalogue(tx), name)
        if bool(event.closed_at) != bool(closed_at):
            events.change(tx, event, closed_at=closed_at)
            verb = "closed" if closed_at else "reopened"
            audit.record(tx, actor, f"event {verb}", f"{verb.capitalize()} '{event.name}'")
            if not closed_at:
                reclassify.restart(tx)
        return Catalogue(tx)[event.id]


def _create(tx: Tx, name: str, actor: str, details: dict[str, Any]) -> Event:
    if len(Catalogue(tx).tracked) >= MAX_EVENTS:
        raise UserError(f"Cannot add the event '{name}': the limit is {MAX_EVENTS:,} events. Is it really a label?")
    events.create(tx, name, **details)
    audit.record(tx, actor, "event added", f"Added '{name}'")
    return Catalogue(tx).named(name)


def _tracked(catalogue: Catalogue, name: str) -> Event:
    if (event := lookup(catalogue, name)).id == NONE_ID:
        raise UserError("'none' is not an event: it stands for the documents that belong to no event.")
    return event
