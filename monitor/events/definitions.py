"""Checks what defines an event, a watch or a search: a name, a query, and limits in time and place."""

from datetime import UTC
from typing import Any

from bmm.query import Query
from monitor.documents import fields
from monitor.errors import UserError

MAX_QUERY_LENGTH = 1000
MAX_NOTES_LENGTH = 20_000

PLACE = ("latitude", "longitude", "radius_km")
LIMITS = ("starts_at", "ends_at", *PLACE)


def checked_name(text: str, of: str = "event") -> str:
    try:
        return fields.event_name(text)
    except ValueError as error:
        raise UserError(f"Bad {of} name: {error}.") from None


def checked(details: dict[str, Any]) -> dict[str, Any]:
    details = dict(details)
    if "name" in details:
        details["name"] = checked_name(details["name"])
    if "notes" in details:
        details["notes"] = _text("notes", details["notes"], MAX_NOTES_LENGTH)
    if "query" in details:
        details["query"] = checked_query(details["query"])
    for name in ("starts_at", "ends_at"):
        if details.get(name) and not details[name].tzinfo:
            details[name] = details[name].replace(tzinfo=UTC)
    if details.get("starts_at") and details.get("ends_at") and details["starts_at"] > details["ends_at"]:
        raise UserError("The event ends before it starts.")
    check_place(*(details.get(name) for name in PLACE))
    return details


def checked_query(text: str | None) -> str | None:
    if not (query := _text("query", text, MAX_QUERY_LENGTH).strip()):
        return None
    try:
        Query.parse(query)
    except ValueError as error:
        raise UserError(f"Bad query: {error}") from None
    return query


def check_place(latitude: float | None, longitude: float | None, radius_km: float | None) -> None:
    if (latitude, longitude, radius_km) == (None, None, None):
        return
    if latitude is None or longitude is None or radius_km is None:
        raise UserError("A place needs a latitude, a longitude and a radius.")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and 0 < radius_km <= 20_000):
        raise UserError("A place needs a latitude within ±90, a longitude within ±180 and a radius of 0 to 20,000 km.")


def _text(what: str, text: str | None, limit: int) -> str:
    if len(text or "") > limit:
        raise UserError(f"The limit for the {what} is {limit:,} characters.")
    return fields.to_text(text or "")
