"""What is followed: open events and watches, each with a cursor for every search or feed that it needs."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import MAXYEAR, UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from bmm.query import Query, Searchable
from monitor.clock import now
from monitor.documents.document import Document, as_post
from monitor.documents.fields import event_name
from monitor.errors import NotFound, UserError
from monitor.sources import searches
from monitor.sources.searches import Search
from monitor.store import Catalogue, Database, Event, Tx
from monitor.store.collection import cursors, gaps, watches
from monitor.store.collection.cursors import Purpose, Window
from monitor.store.collection.watches import Watch
from monitor.store.operations import audit

BACKGROUND = "background"
"""The name and the cursor of the sample of recent uploads."""

FIRST_LOOK = timedelta(days=1)
LONGEST_FIRST_LOOK = timedelta(days=30)
"""An event with a start and no end is followed from its start, unless that is further back than this."""
LATE_UPLOADS = timedelta(days=7)
FLICKR_OPENED = datetime(2004, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Subject:
    """`since` is where a new cursor starts, and `until` where uploads stop being of interest."""

    name: str
    since: datetime
    until: datetime | None = None
    query: str | None = None
    searches: dict[str, Search] = field(default_factory=dict)  # by cursor key
    feeds: dict[str, str] = field(default_factory=dict)  # URLs, by cursor key

    @property
    def is_over(self) -> bool:
        return bool(self.until and self.until < now())

    @cached_property
    def _query(self) -> Query | None:
        return Query.parse(self.query) if self.query else None

    def wanted(self, found: Sequence[Document]) -> list[Document]:
        """A tag search cannot exclude words, and a feed cannot be searched at all, so the query is applied here."""
        query = self._query
        if not query or not (query.unwanted or self.feeds):
            return list(found)
        texts = ((document, Searchable.of(as_post(document))) for document in found)
        return [
            document
            for document, text in texts
            if not query.rules_out(text) and (not self.feeds or any(term.occurs(text) for term in query.wanted))
        ]


def followed(tx: Tx) -> list[Subject]:
    return [*map(_of_event, Catalogue(tx).open), *map(_of_watch, watches.every(tx))]


def watch_summaries(tx: Tx) -> list[dict[str, Any]]:
    """Every watch, with its `last_success` and the `trouble` of any search or feed of it that is failing."""
    stored, summaries = cursors.every(tx), []
    for watch in watches.every(tx):
        subject = _of_watch(watch)
        own = [stored[key] for key in (*subject.searches, *subject.feeds) if key in stored]
        trouble = next((each.trouble for each in own if each.trouble), None)
        summaries.append(asdict(watch) | {"last_success": cursors.last_success(own), "trouble": trouble})
    return summaries


def align_cursors(db: Database, *, background: bool) -> list[Subject]:
    """Give every search and feed a cursor, and drop the cursors and windows of what is no longer followed."""
    with db.read() as tx:
        stored = cursors.every(tx)  # read first, so that a cursor made meanwhile is not taken for a stale one
        subjects = followed(tx)
    wanted = {key: subject for subject in subjects for key in (*subject.searches, *subject.feeds)}
    if background:
        wanted[BACKGROUND] = Subject(BACKGROUND, now())
    outdated = {key: each for key, each in wanted.items() if key not in stored or stored[key].subject != each.name}
    if outdated or stored.keys() - wanted.keys():
        with db.write() as tx:
            cursors.remove(tx, stored.keys() - wanted.keys())
            for key, subject in outdated.items():
                _save_cursor(tx, key, subject)
    return subjects


def backfill(db: Database, name: str, since: datetime, until: datetime | None, actor: str) -> Subject:
    """Queue past uploads for an event or a watch. The ingester reads them with the calls that polling leaves."""
    since, until = max(since, FLICKR_OPENED), min(until or now(), now())
    if since >= until:
        raise UserError("There is nothing to backfill: the period must start in the past, and before it ends.")
    with db.write() as tx:
        subject = _named(tx, name)
        if not subject.searches:
            cause = "a feed has no history" if subject.feeds else "it has no query or place to search for"
            raise UserError(f"Cannot backfill {subject.name}: {cause}.")
        for key in subject.searches:
            _save_cursor(tx, key, subject)
        span = int(since.timestamp()), int(until.timestamp())
        cursors.queue(tx, [Window(key, Purpose.BACKFILL, *span) for key in subject.searches])
        gaps.clear(tx, subject.name, since, until)
        audit.record(tx, actor, "backfill requested", f"Of {subject.name}, from {since:%Y-%m-%d} to {until:%Y-%m-%d}")
    return subject


def _save_cursor(tx: Tx, key: str, subject: Subject) -> None:
    if not cursors.create(tx, key, subject.name, int(subject.since.timestamp())):
        cursors.change(tx, key, subject=subject.name)


def _named(tx: Tx, typed: str) -> Subject:
    """An open event, or else a watch."""
    try:
        name = event_name(typed)
    except ValueError as error:
        raise UserError(f"Bad name: {error}.") from None
    catalogue = Catalogue(tx)
    if (event := catalogue.find(name)) and event in catalogue.open:
        return _of_event(event)
    if watch := next((each for each in watches.every(tx) if each.name == name), None):
        return _of_watch(watch)
    raise NotFound(f"There is no open event and no watch called '{name}'.")


def _of_event(event: Event) -> Subject:
    ends_at = event.ends_at if event.ends_at and event.ends_at.year < MAXYEAR else None
    since = event.starts_at or min(ends_at or now(), now()) - FIRST_LOOK
    since = max(since, FLICKR_OPENED if ends_at else now() - LONGEST_FIRST_LOOK)
    identity = (event.id, event.starts_at, ends_at)  # with other dates, it is crawled anew
    keyed = {_key(*identity, search.parameters()): search for search in searches.for_event(event)}
    return Subject(f"event '{event.name}'", since, ends_at and ends_at + LATE_UPLOADS, event.query, keyed)


def _of_watch(watch: Watch) -> Subject:
    name, since = f"watch '{watch.name}'", now() - FIRST_LOOK
    if watch.feed_url:
        return Subject(name, since, query=watch.query, feeds={_key(name, watch.feed_url): watch.feed_url})
    keyed = {_key(name, search.parameters()): search for search in searches.for_watch(watch)}
    return Subject(name, since, query=watch.query, searches=keyed)


def _key(*parts: object) -> str:
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=12).hexdigest()
