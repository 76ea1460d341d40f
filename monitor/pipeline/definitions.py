"""Tracked events as the library reads them."""

from datetime import datetime

from bmm.definitions import Definition, Limits
from monitor.store import Catalogue, Event
from monitor.store.events.names import Names


def limits_of(event: Event) -> Limits:
    dates = _seconds(event.starts_at), _seconds(event.ends_at)
    return Limits(*dates, event.latitude, event.longitude, event.radius_km, _seconds(event.closed_at))


def definition_of(event: Event, catalogue: Catalogue, names: Names | None = None) -> Definition:
    """The keywords of the events that were merged into this one go on counting."""
    queries = (catalogue.own(each).query for each in (event.id, *catalogue.merged_into(event)))
    return Definition(tuple(dict.fromkeys(filter(None, queries))), limits_of(event), *(names or ()))


def _seconds(time: datetime | None) -> float | None:
    return None if time is None else time.timestamp()
