"""Asks Flickr whether stored photos are still public, with a fixed share of the call budget."""

import logging
import time
from collections import deque
from datetime import timedelta
from typing import Any

from monitor import metrics
from monitor.clock import now
from monitor.documents.document import InvalidDocument
from monitor.settings import Settings
from monitor.sources.flickr.api import Api, NoCallFree, Refused, Unavailable
from monitor.sources.flickr.records import document_from_photo
from monitor.sources.inbox import Inbox
from monitor.store import Database, Stored
from monitor.store.collection import rechecks
from monitor.store.collection.call_budget import Share
from monitor.store.documents import documents
from monitor.upkeep import erasing

log = logging.getLogger(__name__)

BATCH = 30
"""Finding the photos that are due reads them all, so it is done for about five minutes' calls at a time."""


class Rechecker:
    def __init__(self, db: Database, settings: Settings, inbox: Inbox) -> None:
        self._db, self._settings, self._inbox = db, settings, inbox
        self._api = Api(db, settings, Share.RECHECK)
        self._queue: deque[int] = deque()
        self._next_look = 0.0
        self._record: dict[str, Any] | None = None  # of the first in the queue, while it waits for a second call

    def step(self) -> bool:
        """Check one photo, if one is due and the budget allows it. Says whether it did."""
        if not (self._api.is_free() and (self._queue or self._refill())):
            return False
        with self._db.read() as tx:
            rows = documents.fetch(tx, [self._queue[0]])
        try:
            for row in rows:
                self._check(row)
        except NoCallFree:
            return False
        except Unavailable:
            pass  # it is still due, and comes up again
        self._queue.popleft()
        self._record = None
        return True

    def _refill(self) -> bool:
        if time.monotonic() >= self._next_look:
            with self._db.read() as tx:
                self._queue += rechecks.due(tx, now() - timedelta(hours=self._settings.flickr_recheck_hours), BATCH)
            if len(self._queue) < BATCH:
                self._next_look = time.monotonic() + self._settings.poll_seconds
        return bool(self._queue)

    def _check(self, row: Stored) -> None:
        try:
            self._record = self._record or self._api.photo(row.id)
            if self._record:
                self._refresh(row, self._record)
            else:
                with self._db.write() as tx:
                    erasing.withdraw(tx, [row.pk])
            outcome = "withdrawn" if not self._record else "returned" if row.withdrawn_at else "public"
            metrics.RECHECKS.labels(outcome).inc()
        except (Refused, InvalidDocument) as error:
            log.warning("Could not recheck the photo %s: %s", row.id, error)
        with self._db.write() as tx:
            rechecks.note_checked(tx, row.pk)

    def _refresh(self, row: Stored, record: dict[str, Any]) -> None:
        """Take the owner's edits in. An image has a new address after it was replaced or hidden."""
        document = document_from_photo(record)
        moved = row.withdrawn_at or (row.image_url and str(record.get("secret", "")) not in row.image_url)
        document = document.model_copy(update={"image_url": self._api.image_url(row.id) if moved else row.image_url})
        if row.withdrawn_at:
            with self._db.write() as tx:
                erasing.restore(tx, row.pk, document)
        else:
            self._inbox.deliver([document], "recheck")
