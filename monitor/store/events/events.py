"""Tracked events. There are few, so they are always read all at once."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Text, cast, delete, select, update

from monitor.clock import now
from monitor.errors import NotFound
from monitor.store.database import Tx
from monitor.store.schema.events import current_labels, events, former_names
from monitor.store.statements import insert_rows, replace_rows

NONE_ID = 0


@dataclass(frozen=True)
class Event:
    id: int
    name: str
    query: str | None
    notes: str
    starts_at: datetime | None
    ends_at: datetime | None
    latitude: float | None
    longitude: float | None
    radius_km: float | None
    created_at: datetime
    closed_at: datetime | None
    merged_into: int | None


class Catalogue:
    """Every event at one moment. Look-ups follow renames and merges, and also know `none`."""

    def __init__(self, tx: Tx) -> None:
        self._by_id = {row.id: Event(**row._asdict()) for row in tx.execute(select(events).order_by(events.c.name))}
        self._ids: dict[str, int] = {row.name: row.event_id for row in tx.execute(select(former_names))}
        self._ids |= {event.name: event.id for event in self._by_id.values()}

    def __getitem__(self, event_id: int) -> Event:
        event = self._by_id[event_id]
        return event if event.merged_into is None else self[event.merged_into]

    def own(self, event_id: int) -> Event:
        """The event itself even if it was merged since, as an older model knew it."""
        return self._by_id[event_id]

    def merged_into(self, event: Event) -> list[int]:
        """Ids of the events that have become part of this one."""
        return [each.id for each in self._by_id.values() if each.merged_into and self[each.id].id == event.id]

    def find(self, name: str) -> Event | None:
        return self[self._ids[name]] if name in self._ids else None

    def named(self, name: str) -> Event:
        if event := self.find(name):
            return event
        raise NotFound(f"There is no event called '{name}'. `monitor events list` shows them.")

    @property
    def tracked(self) -> list[Event]:
        """Open and closed events, by name."""
        return [event for event in self._by_id.values() if event.id != NONE_ID and event.merged_into is None]

    @property
    def open(self) -> list[Event]:
        return [event for event in self.tracked if event.closed_at is None]


def create(tx: Tx, name: str, **details: Any) -> None:
    insert_rows(tx, events, [{"name": name, "notes": "", "created_at": now()} | details])


def change(tx: Tx, event: Event, **changes: Any) -> None:
    if changes.get("name", event.name) != event.name:
        replace_rows(tx, former_names, [{"name": event.name, "event_id": event.id}])
        tx.execute(delete(former_names).where(former_names.c.name == changes["name"]))
        absorbed = update(events).where(events.c.name == changes["name"], events.c.merged_into.is_not(None))
        tx.execute(absorbed.values(name=events.c.name + " (merged " + cast(events.c.id, Text) + ")"))  # frees its name
    tx.execute(update(events).where(events.c.id == event.id).values(changes))


def merge(tx: Tx, event: Event, into: Event) -> None:
    change(tx, event, merged_into=into.id)
    tx.execute(update(current_labels).where(current_labels.c.event_id == event.id).values(event_id=into.id))
