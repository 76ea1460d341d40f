"""The collector's parts in the test's own thread, against the stand-in and with a clock that the test moves."""

import time
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from monitor import clock
from monitor.settings import Settings
from monitor.sources import subjects
from monitor.store.documents import documents
from monitor.store.schema.documents import documents as table
from tests.support.waiting import wait_for


class Clock:
    """Moves `monitor.clock.now`, and the monotonic clock of the modules that are given."""

    def __init__(self, monkeypatch, *modules):
        self._ahead = 0.0
        monkeypatch.setattr(clock, "datetime", self)
        for module in modules:
            monkeypatch.setattr(module, "time", self)

    def now(self, zone=UTC):
        return datetime.now(zone) + timedelta(seconds=self._ahead)

    def monotonic(self):
        return time.monotonic() + self._ahead

    def ago(self, **span):
        """In Unix seconds."""
        return int((self.now() - timedelta(**span)).timestamp())

    def advance(self, **span):
        self._ahead += timedelta(**span).total_seconds()


def settings_for(flickr, **changes):
    return Settings(**flickr.settings | {"poll_seconds": 300, "flickr_background_per_hour": 0} | changes)


def crawl(db, crawler):
    """Call until there is no work, or no call is free."""
    followed = subjects.align_cursors(db, background=True)
    while crawler.step(followed):
        pass


def until_idle(db, part):
    """Step a feed poller or an image fetcher until it has nothing left to do."""
    followed = subjects.align_cursors(db, background=True)
    wait_for(lambda: (part.step(followed), part.is_idle)[1])


def stored(db):
    """Every document, by id."""
    with db.read() as tx:
        return {row.id: row for row in documents.fetch(tx, list(tx.scalars(select(table.c.pk))))}
