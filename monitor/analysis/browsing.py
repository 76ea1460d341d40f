"""Lists of documents as people see them: filtered, a page at a time, and with reposts folded."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from bmm.query import Query
from monitor import typed
from monitor.documents.fields import quoted
from monitor.errors import UserError
from monitor.events import definitions
from monitor.files import exporting
from monitor.pipeline.posts import text_post
from monitor.store import Catalogue, Tx
from monitor.store.events import listings
from monitor.store.events.listings import Area, Filter, Position, Record

PHOTOS_A_PAGE = 30
"""Flickr's terms allow no more."""
MOST_FOLDED = 120
"""Reposts are sought among so many neighbours in the list."""
FLICKR_IMAGES = "https://live.staticflickr.com/"
LARGEST_KEY = 2**63 - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

Shown = dict[str, Any]
"""A document as it is exported, and what else a page needs."""


class Page(NamedTuple):
    documents: list[Shown]
    resume: Position | None


def wanted(
    since: str | None = None,
    until: str | None = None,
    min_probability: float | None = None,
    text: str | None = None,
    area: str | None = None,
    verdict: str | None = None,
) -> Filter:
    """A filter for all events, from what a person typed."""
    query = definitions.checked_query(text)
    return Filter(
        None,
        typed.moment(since),
        typed.moment(until, end_of_day=True),
        min_probability,
        Query.parse(query) if query else None,
        _area(area) if area else None,
        verdict,
    )


def shown(record: Record, catalogue: Catalogue) -> Shown:
    return exporting.flat(record, catalogue) | {
        "number": record.pk,
        "event_id": None if record.event_id is None else catalogue[record.event_id].id,
        "posted_at": record.posted_at,
        "picture": _picture(record),
    }


def _picture(record: Record) -> str | None:
    """Copies of Flickr's photos may be kept only briefly. After that a browser loads one from where it was fetched."""
    if record.image_kept:
        return f"/images/{record.image_hash}"
    return record.image_url if record.image_hash and (record.image_url or "").startswith(FLICKR_IMAGES) else None


def fetch(tx: Tx, pks: Collection[int]) -> list[Shown]:
    catalogue = Catalogue(tx)
    return [shown(record, catalogue) for record in listings.fetch(tx, pks)]


def by_number(tx: Tx, pks: Collection[int]) -> dict[int, Shown]:
    return {each["number"]: each for each in fetch(tx, pks)}


def page(tx: Tx, chosen: Filter, limit: int, cursor: str | None = None) -> Page:
    found = listings.newest(tx, chosen, limit, position(cursor))
    return Page(fetch(tx, [match.pk for match in found.matches]), found.resume)


def folded_page(tx: Tx, found: listings.Found) -> Page:
    """Each document carries its older `reposts`. The next page starts at the first that found no place on this one."""
    listed = listings.fetch(tx, [match.pk for match in found.matches[:MOST_FOLDED]])
    documents = folded(listed, Catalogue(tx), PHOTOS_A_PAGE)
    taken = sum(1 + len(each["reposts"]) for each in documents)
    if 0 < taken < len(found.matches):
        return Page(documents, Position(listed[taken - 1].posted_at, listed[taken - 1].pk))
    return Page(documents, found.resume)


def folded(listed: Sequence[Record], catalogue: Catalogue, limit: int) -> list[Shown]:
    """The first document of each group of reposts, up to the point where there would be more than `limit`."""
    from bmm.reposts import repost_groups  # loads numpy

    firsts: dict[int, Shown] = {}
    for record, group in zip(listed, repost_groups([text_post(each) for each in listed]).tolist(), strict=True):
        if group in firsts:
            firsts[group]["reposts"].append(shown(record, catalogue))
        elif len(firsts) < limit:
            firsts[group] = shown(record, catalogue) | {"reposts": []}
        else:
            break
    return list(firsts.values())


def cursor(resume: Position | None) -> str | None:
    return None if resume is None else f"{(resume.posted_at - _EPOCH) // _TICK}_{resume.pk}"


def position(text: str | None) -> Position | None:
    if not text:
        return None
    try:
        ticks, pk = map(int, text.split("_"))
        return Position(_EPOCH + ticks * _TICK, min(abs(pk), LARGEST_KEY))
    except (ValueError, OverflowError):
        raise UserError(f"The cursor {quoted(text)} is not one that a list gave out.") from None


def _area(text: str) -> Area:
    try:
        area = Area(*map(float, text.split(",")))
    except (ValueError, TypeError):
        area = None
    if not (area and -90 <= area.south <= area.north <= 90 and -180 <= area.west <= area.east <= 180):
        raise UserError(
            f"Cannot read the area {quoted(text)}. Write it as south,west,north,east: 42.2,-71.2,42.5,-70.9"
        )
    return area
