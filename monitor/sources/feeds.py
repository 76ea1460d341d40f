"""Polls feeds: those that watches name, and Flickr's public feed where there is no API key."""

import logging
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from monitor import metrics
from monitor.clock import now
from monitor.documents.document import Document
from monitor.settings import Settings
from monitor.sources import syndication
from monitor.sources.addresses import host_of
from monitor.sources.downloads import Downloads, Failure
from monitor.sources.flickr import public_feed
from monitor.sources.flickr.crawler import sample_size
from monitor.sources.inbox import Inbox
from monitor.sources.subjects import BACKGROUND, Subject
from monitor.store import Database
from monitor.store.collection import call_budget, cursors, gaps
from monitor.store.collection.call_budget import Share

log = logging.getLogger(__name__)

MAX_FEED_BYTES = 10 * 2**20
FULL_FEED = 10
"""A feed with this many entries is taken to drop its old ones."""


class Feed(NamedTuple):
    key: str
    url: str
    subject: Subject


class FeedPoller:
    def __init__(self, db: Database, settings: Settings, inbox: Inbox, *, public_feed: bool) -> None:
        self._db, self._settings, self._inbox, self._public_feed = db, settings, inbox, public_feed
        self._downloads: Downloads[str] = Downloads(
            per_host=1, max_bytes=MAX_FEED_BYTES, private=settings.allow_private_addresses
        )
        self._asked: dict[str, Feed] = {}
        self._next_poll: dict[str, float] = {}
        self.close = self._downloads.close
        self.is_idle = False  # every feed has been tried

    def step(self, subjects: Sequence[Subject]) -> None:
        for key, outcome in self._downloads.finished():
            self._take(self._asked.pop(key), outcome)
        feeds = sorted(self._feeds(subjects), key=lambda feed: self._next_poll.get(feed.key, 0))
        in_budget = True
        for feed in feeds:
            due = self._next_poll.get(feed.key, 0) <= time.monotonic() and feed.key not in self._downloads.running
            if not (due and self._downloads.has_room(host_of(feed.url))):
                continue
            if feed.subject.feeds or (in_budget := in_budget and self._spend_call()):
                self._next_poll[feed.key] = time.monotonic() + self._settings.poll_seconds
                self._asked[feed.key] = feed
                self._downloads.start(feed.key, feed.url)
        self.is_idle = in_budget and not self._downloads.running

    def _spend_call(self) -> bool:
        """The public feed has no published limit, so it is held to the API's."""
        with self._db.write() as tx:
            return call_budget.spend(tx, Share.SEARCH, self._settings.flickr_calls_per_hour)

    def _feeds(self, subjects: Sequence[Subject]) -> Iterator[Feed]:
        for subject in subjects:
            yield from (Feed(key, url, subject) for key, url in subject.feeds.items())
            if self._public_feed and not subject.is_over:
                for key, search in subject.searches.items():
                    if parameters := search.feed_parameters():
                        yield Feed(key, public_feed.url(self._settings, parameters), subject)
        if self._public_feed and self._settings.flickr_background_per_hour:
            yield Feed(BACKGROUND, public_feed.url(self._settings, {}), Subject(BACKGROUND, now()))

    def _take(self, feed: Feed, outcome: bytes | Failure) -> None:
        try:
            if isinstance(outcome, Failure):
                raise outcome
            found = syndication.documents(outcome, feed.url) if feed.subject.feeds else public_feed.documents(outcome)
        except (Failure, ValueError) as error:
            metrics.FEED_POLLS.labels("failed").inc()
            log.warning("Could not read the feed for %s: %s.", feed.subject.name, error)
            with self._db.write() as tx:
                cursors.report(tx, feed.key, str(error))
            return
        metrics.FEED_POLLS.labels("ok").inc()
        if feed.key == BACKGROUND:
            self._inbox.deliver(found[: sample_size(self._settings)], BACKGROUND)
        else:
            self._inbox.deliver(feed.subject.wanted(found), "feed")
        self._advance(feed, found)

    def _advance(self, feed: Feed, found: Sequence[Document]) -> None:
        """If a full feed has nothing in common with the last poll, entries have come and gone in between."""
        times = [each.uploaded_at for each in found if each.uploaded_at]
        with self._db.write() as tx:
            cursor = cursors.get(tx, feed.key)
            cursors.report(tx, feed.key)
            if not (cursor and times) or feed.key == BACKGROUND:
                return
            reached = datetime.fromtimestamp(cursor.reached, UTC)
            if cursor.succeeded_at and len(times) >= FULL_FEED and min(times) > reached:
                gaps.add(tx, feed.subject.name, reached, min(times), "the feed had dropped entries before it was read")
                metrics.COLLECTION_GAPS.inc()
            cursors.change(tx, feed.key, reached=max(cursor.reached, int(min(max(times), now()).timestamp())))
