"""Follows every subject's searches through the API, one call at a time and each subject in turn."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from monitor import metrics
from monitor.clock import now
from monitor.settings import Settings
from monitor.sources.flickr import paging
from monitor.sources.flickr.api import Api, NoCallFree, Refused, Unavailable
from monitor.sources.inbox import Inbox
from monitor.sources.subjects import BACKGROUND, FIRST_LOOK, Subject
from monitor.store import Database, Tx
from monitor.store.collection import cursors, gaps
from monitor.store.collection.call_budget import Share
from monitor.store.collection.cursors import Cursor, Purpose, Window
from monitor.store.documents.backlog import Priority

log = logging.getLogger(__name__)

OVERLAP_SECONDS = 15 * 60
SWEEPS = ((288, 7 * 86400), (12, 12 * 3600))
"""(Every so many polls, so many seconds are read again), for photos that entered the index later than the overlap."""
MAX_FAILURES = 10
"""A window is given up after so many failures of its own: those that came while other calls worked."""


class Crawler:
    def __init__(self, db: Database, settings: Settings, inbox: Inbox) -> None:
        self._db, self._settings, self._inbox = db, settings, inbox
        self.api = Api(db, settings, Share.SEARCH)
        self._next_poll: dict[str, float] = {}  # by cursor key, on the monotonic clock
        self._turns: dict[str, int] = {}  # when each subject was last served
        self._turn = count(1)
        self.is_idle = False

    def step(self, subjects: Sequence[Subject]) -> bool:
        """Make one call, if there is work and the budget allows it. Says whether it did."""
        with self._db.read() as tx:
            queued = set(cursors.queued(tx))
        queued |= self._plan(subjects, queued)
        busy = {key for key, _ in queued}
        waiting: dict[str, Subject | None] = {
            each.name: each for each in subjects if not busy.isdisjoint(each.searches)
        }
        if self._settings.flickr_background_per_hour and self._is_due(BACKGROUND):
            waiting[BACKGROUND] = None
        self.is_idle = not waiting
        if not (waiting and self.api.is_free()):
            return False
        name = min(waiting, key=lambda name: self._turns.get(name, 0))
        self._turns[name] = next(self._turn)
        with suppress(NoCallFree):  # another process took it
            if subject := waiting[name]:
                self._read_window(subject)
            else:
                self._sample()
        return True

    def _is_due(self, key: str) -> bool:
        return self._next_poll.get(key, 0) <= time.monotonic()

    def _postpone(self, key: str) -> None:
        self._next_poll[key] = time.monotonic() + self._settings.poll_seconds

    def _plan(self, subjects: Sequence[Subject], queued: set[tuple[str, int]]) -> set[tuple[str, int]]:
        """Queue the polls that are due. A search that is behind gets none, and its next one covers the more."""
        searches = ((key, subject) for subject in subjects for key in subject.searches)
        due = {key: subject for key, subject in searches if self._is_due(key) and (key, Purpose.POLL) not in queued}
        if not due:
            return set()
        planned: list[Window] = []
        with self._db.write() as tx:
            present = int(now().timestamp())
            for key, cursor in cursors.every(tx).items():
                if key in due:
                    planned += self._windows(cursor, due[key], present, sweeping=(key, Purpose.SWEEP) in queued)
                    cursors.change(tx, key, reached=max(present, cursor.reached), polls=cursor.polls + 1)
            cursors.queue(tx, planned)
        for key in due:
            self._postpone(key)
        return {(window.cursor_key, window.purpose) for window in planned}

    def _windows(self, cursor: Cursor, subject: Subject, present: int, *, sweeping: bool) -> Iterator[Window]:
        unread = cursor.reached - OVERLAP_SECONDS
        # After a long stop, or for an event of the past, the newest day comes first. An hour's slack saves a call.
        recent = present - int(FIRST_LOOK.total_seconds())
        polled_from = recent if unread < recent - 3600 else unread
        spans = [(Purpose.POLL, polled_from, present), (Purpose.BACKFILL, unread, polled_from - 1)]
        sweeps = [(polls, seconds) for polls, seconds in SWEEPS if (cursor.polls + 1) % polls == 0]
        if sweeps and not sweeping:
            polls, seconds = sweeps[0]
            spans.append((Purpose.SWEEP, present - max(seconds, int(2 * polls * self._settings.poll_seconds)), unread))
        until = int(subject.until.timestamp()) if subject.until else present
        windows = (
            Window(cursor.key, purpose, max(first, cursor.first), min(last, until)) for purpose, first, last in spans
        )
        return (window for window in windows if window.first <= window.last)

    def _read_window(self, subject: Subject) -> None:
        with self._db.read() as tx:
            found = cursors.next_window(tx, subject.searches)
        if not found:
            return
        window_id, window = found
        rest, trouble = self._read_page(subject, window)
        with self._db.write() as tx:  # only now, with the page confirmed by the inbox
            cursors.report(tx, window.cursor_key, trouble)
            cursors.replace_window(tx, window_id, rest.windows)
            if rest.lost:
                crowded = f"more than {paging.RESULT_CAP:,} photos were uploaded in one second"
                _give_up(tx, subject, rest.lost, trouble or crowded)

    def _read_page(self, subject: Subject, window: Window) -> tuple[paging.Rest, str | None]:
        """What is left of the window, and what went wrong."""
        search = subject.searches[window.cursor_key]
        size = paging.PAGE_SIZE_WITH_PLACE if search.box else paging.PAGE_SIZE
        limits = {
            "min_upload_date": window.first,
            "max_upload_date": window.last,
            "page": window.page,
            "per_page": size,
        }
        try:
            page = self.api.search(search.parameters() | limits)
        except Refused as error:
            return paging.Rest([], lost=window), str(error)
        except Unavailable as error:
            window = window._replace(failures=window.failures + (self.api.failures <= 1))
            return paging.Rest([window]) if window.failures < MAX_FAILURES else paging.Rest([], window), str(error)
        priority = Priority.BULK if window.purpose == Purpose.BACKFILL else Priority.LIVE
        self._inbox.deliver(subject.wanted(page.documents), "search", priority)
        return paging.rest(window, page.uploads, page.total, size), None

    def _sample(self) -> None:
        """A sample has no gaps: one that fails is left out."""
        trouble = None
        try:
            self._inbox.deliver(self.api.recent(min(sample_size(self._settings), paging.PAGE_SIZE)), BACKGROUND)
        except (Refused, Unavailable) as error:
            trouble = str(error)
        self._postpone(BACKGROUND)
        with self._db.write() as tx:
            cursors.report(tx, BACKGROUND, trouble)


def sample_size(settings: Settings) -> int:
    """How many recent uploads one poll takes as background."""
    return math.ceil(settings.flickr_background_per_hour * settings.poll_seconds / 3600)


def _give_up(tx: Tx, subject: Subject, window: Window, cause: str) -> None:
    if window.purpose != Purpose.SWEEP:  # what a sweep reads has been read before
        first, last = (datetime.fromtimestamp(second, UTC) for second in (window.first, window.last))
        gaps.add(tx, subject.name, first, last, cause)
        metrics.COLLECTION_GAPS.inc()
        log.warning("Gap in %s, from %s to %s: %s", subject.name, first, last, cause)
