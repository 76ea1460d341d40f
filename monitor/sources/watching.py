"""Adding and removing watches."""

from typing import Any

import httpx

from monitor.clock import now
from monitor.documents import fields
from monitor.errors import NotFound, UserError
from monitor.events import definitions
from monitor.store import Database
from monitor.store.collection import watches
from monitor.store.collection.watches import Watch
from monitor.store.operations import audit

MAX_WATCHES = 1000


def add(
    db: Database, name: str, actor: str, query: str | None = None, feed_url: str | None = None, **place: Any
) -> Watch:
    """Watch Flickr for any of the query's words, in a place if one is given; or watch a feed, narrowed by the query."""
    latitude, longitude, radius_km = (place.get(part) for part in definitions.PLACE)
    definitions.check_place(latitude, longitude, radius_km)
    watch = Watch(
        definitions.checked_name(name, "watch"),
        definitions.checked_query(query),
        latitude,
        longitude,
        radius_km,
        _feed_url(feed_url),
        now(),
    )
    if not (watch.query or watch.feed_url or radius_km):
        raise UserError("A watch needs a query, a place or a feed.")
    if watch.feed_url and radius_km:
        raise UserError("A feed cannot be limited to a place, because few of its entries have a position.")
    with db.write() as tx:
        if len(watches.every(tx)) >= MAX_WATCHES:
            raise UserError(f"The limit is {MAX_WATCHES:,} watches.")
        if not watches.create(tx, watch):
            raise UserError(f"There is a watch called '{watch.name}' already. To change it, remove it first.")
        audit.record(tx, actor, "watch added", f"Added the watch '{watch.name}'")
    return watch


def remove(db: Database, name: str, actor: str) -> None:
    """What the watch has collected stays."""
    name = definitions.checked_name(name, "watch")
    with db.write() as tx:
        if not watches.remove(tx, name):
            raise NotFound(f"There is no watch called '{name}'. `monitor watches list` shows them.")
        audit.record(tx, actor, "watch removed", f"Removed the watch '{name}'")


def _feed_url(text: str | None) -> str | None:
    if not text:
        return None
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.raw_host or len(text) > fields.MAX_LINE_LENGTH:
        raise UserError(f"{fields.quoted(text)} is not a feed's address. Write it as https://example.org/news.rss.")
    if url.userinfo:
        raise UserError("A feed's address cannot hold a user name or password: only public feeds are followed.")
    return str(url)
