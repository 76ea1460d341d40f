"""The jobs that collect. One process does them at a time, and any other stands by to take over."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from monitor import metrics
from monitor.clock import now
from monitor.errors import UserError
from monitor.runtime.jobs import Job
from monitor.settings import Settings
from monitor.sources import collection, subjects
from monitor.sources.feeds import FeedPoller
from monitor.sources.flickr.api import BadKey
from monitor.sources.flickr.crawler import Crawler
from monitor.sources.flickr.rechecking import Rechecker
from monitor.sources.images import ImageFetcher
from monitor.sources.inbox import Inbox
from monitor.sources.subjects import Subject
from monitor.store import Database, Outage, Tx
from monitor.store.collection import call_budget, cursors
from monitor.store.discovery import heartbeats
from monitor.store.operations import leases

log = logging.getLogger(__name__)

PLAN_SECONDS = 2.0
PATIENCE = timedelta(minutes=30)
FAILURES_BEFORE_GIVING_UP = 5


class Collector:
    """The lease only saves calls: every write is idempotent, so a holder that stalled can do no harm."""

    def __init__(self, db: Database, settings: Settings, inbox: Inbox, *, flickr: bool) -> None:
        self._db, self._settings = db, settings
        self._mode: collection.Mode = (
            "feeds only" if not flickr else "api" if settings.flickr_api_key else "public feed"
        )
        self._lease: leases.Lease | None = None
        self._subjects: Sequence[Subject] | None = None  # None while another process collects
        self._standing_by = False
        self._beats: dict[str, datetime] = {}
        self._crawler = Crawler(db, settings, inbox) if self._mode == "api" else None
        self._feeds = FeedPoller(db, settings, inbox, public_feed=self._mode == "public feed")
        self._images = ImageFetcher(db, settings, flickr=flickr)
        self.jobs = [
            Job("plan collection", self._plan, every=min(PLAN_SECONDS, settings.poll_seconds), close=self._release),
            Job("poll feeds", self._in_turn(self._feeds.step), every=0.2, close=self._feeds.close),
            Job("fetch images", self._in_turn(self._images.step), every=0.05, close=self._images.close),
        ]
        if self._crawler:
            rechecker = Rechecker(db, settings, inbox)
            self.jobs += [
                Job("search Flickr", self._in_turn(self._crawler.step), every=0.25),
                Job("recheck photos", self._in_turn(lambda _: rechecker.step()), every=1),
            ]

    def is_idle(self) -> bool:
        """Everything was polled and read. Only a run that is meant to end asks, so an outage is not waited out."""
        if self._crawler and self._crawler.api.failures >= FAILURES_BEFORE_GIVING_UP:
            raise UserError("Flickr keeps failing, so collection cannot finish. The next run goes on from here.")
        return (not self._crawler or self._crawler.is_idle) and self._feeds.is_idle and self._images.is_idle

    def _in_turn(self, step: Callable[[Sequence[Subject]], object]) -> Callable[[], object]:
        def guarded() -> object:
            try:
                return (followed := self._subjects) is not None and step(followed)
            except BadKey as error:
                with suppress(*Outage), self._db.write() as tx:
                    collection.note_fatal(tx, str(error))
                raise

        return guarded

    def _plan(self) -> None:
        if not self._keep_lease():
            self._subjects = None
            return
        background = self._mode != "feeds only" and self._settings.flickr_background_per_hour > 0
        self._subjects = subjects.align_cursors(self._db, background=background)
        with self._db.write() as tx:
            self._beat(tx, self._subjects, background=background)
            if self._crawler:
                metrics.FLICKR_QUOTA.labels("hour").set(call_budget.left(tx, self._settings.flickr_calls_per_hour))

    def _beat(self, tx: Tx, followed: Sequence[Subject], *, background: bool) -> None:
        """Tell the alerts when Flickr and the feeds last worked, as far as anything is asked of them."""
        searches = [
            key for each in followed for key in each.searches if not each.is_over and self._mode != "feeds only"
        ]
        feeds = [key for each in followed for key in each.feeds]
        within = max(PATIENCE, timedelta(seconds=3 * self._settings.poll_seconds))
        stored = cursors.every(tx)
        for name, keys in (("Flickr", searches + [subjects.BACKGROUND] * background), ("feeds", feeds)):
            worked_at = cursors.last_success(stored[key] for key in keys if key in stored)
            if not keys:
                heartbeats.retire(tx, name)
            elif worked_at and worked_at > self._beats.get(name, now() - within):
                heartbeats.beat(tx, name, within)
                self._beats[name] = worked_at
            else:
                heartbeats.expect(tx, name, within)

    def _keep_lease(self) -> bool:
        with suppress(leases.LeaseLost), self._db.write() as tx:
            if self._lease:
                self._lease.extend(tx)
                return True
        with self._db.write() as tx:
            lease = leases.acquire(tx, collection.LEASE)
            if lease:
                collection.note_start(tx, self._mode, self._settings)
        if lease:
            log.info("Collecting. %s", collection.LIMITS.get(self._mode, "Flickr is searched through its API."))
        elif not self._standing_by:
            log.info("Another process collects, or did a moment ago. This one takes over when that has stopped.")
        self._lease, self._standing_by = lease, not lease
        return bool(lease)

    def _release(self) -> None:
        if self._lease:
            with suppress(leases.LeaseLost, *Outage), self._db.write() as tx:
                self._lease.extend(tx, 0)
