"""Fetches the images that stored documents wait for. Their text has been classified without them meanwhile."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from datetime import timedelta

from bmm.vision.images import ImageError, WorkingCopy, working_copy
from monitor import metrics
from monitor.clock import now
from monitor.pipeline import intake
from monitor.settings import Settings
from monitor.sources.addresses import FLICKR_IMAGE_HOSTS, host_of, is_under
from monitor.sources.downloads import Downloads, Failure
from monitor.sources.subjects import Subject
from monitor.store import Database, Tx
from monitor.store.collection import pending_images
from monitor.store.collection.pending_images import Wanted
from monitor.store.documents import documents

log = logging.getLogger(__name__)

PER_HOST = 4
MAX_BYTES = 16 * 2**20
BATCH = 200
MOST_HOSTS = 500
LOOK_SECONDS = 1.0
RETRY_SECONDS = (10, 60, 600, 3600, 6 * 3600)
"""The wait after each failure that may pass. One more, and the document does without its image."""

_NOT_ALLOWED = " is not an allowed image host; the setting image_hosts adds one"


class ImageFetcher:
    """Each host has a queue of its own, so a slow or refusing one delays only its own images."""

    def __init__(self, db: Database, settings: Settings, *, flickr: bool) -> None:
        self._db = db
        self._configured = set(settings.image_hosts.lower().replace(",", " ").split())
        if flickr:
            self._configured |= {*FLICKR_IMAGE_HOSTS, host_of(str(settings.flickr_url))}
        self._allowed: set[str] = set()
        self._downloads: Downloads[Wanted] = Downloads(
            per_host=PER_HOST, max_bytes=MAX_BYTES, private=settings.allow_private_addresses, objection=self._objection
        )
        self._queues: dict[str, deque[Wanted]] = {}
        self._next_look = 0.0
        self._reported: set[str] = set()
        self.close = self._downloads.close

    def step(self, subjects: Sequence[Subject]) -> bool:
        """Store what has arrived, and start more. Says whether something had arrived."""
        feed_hosts = {host_of(url).removeprefix("www.") for subject in subjects for url in subject.feeds.values()}
        self._allow(self._configured | feed_hosts)
        arrived = [(wanted, _decoded(outcome)) for wanted, outcome in self._downloads.finished()]
        if arrived:
            with self._db.write() as tx:
                for wanted, outcome in sorted(arrived, key=lambda each: each[0].pk):  # the order of locks
                    self._store(tx, wanted, outcome)
        if time.monotonic() >= self._next_look and len(self._queues) < MOST_HOSTS:
            self._refill()
        for host, queue in list(self._queues.items()):
            while queue and self._downloads.has_room(host):
                wanted = queue.popleft()
                self._downloads.start(wanted, wanted.url)
            if not queue:
                del self._queues[host]
                self._next_look = 0
        return bool(arrived)

    @property
    def is_idle(self) -> bool:
        """No image is due, except from hosts that are being left alone."""
        with self._db.read() as tx:
            return not pending_images.newest(
                tx, 1, [host for host in list(self._queues) if self._downloads.is_paused(host)]
            )

    def _allow(self, hosts: set[str]) -> None:
        """Images that were refused for their host get another chance once it is allowed."""
        if hosts - self._allowed:
            with self._db.read() as tx:
                refusals = [error for error in pending_images.errors(tx) if error.endswith(_NOT_ALLOWED)]
            for error in refusals:
                if is_under(error.removesuffix(_NOT_ALLOWED), hosts):
                    with self._db.write() as tx:
                        pending_images.revive(tx, error)
        self._allowed = hosts

    def _objection(self, url: str) -> str | None:
        if "/photo_unavailable" in url:  # where Flickr sends a request for an image that is gone
            return "Flickr no longer has the image"
        return None if is_under(host_of(url), self._allowed) else host_of(url) + _NOT_ALLOWED

    def _refill(self) -> None:
        self._next_look = time.monotonic() + LOOK_SECONDS
        taken = {each.pk for queue in (self._downloads.running, *self._queues.values()) for each in queue}
        with self._db.read() as tx:
            due = pending_images.newest(tx, BATCH, not_from=self._queues)
        for wanted in (each for each in due if each.pk not in taken):
            self._queues.setdefault(host_of(wanted.url), deque()).append(wanted)

    def _store(self, tx: Tx, wanted: Wanted, outcome: WorkingCopy | Failure | ImageError) -> None:
        if not pending_images.take(tx, wanted.pk, wanted.url):
            return
        if isinstance(outcome, WorkingCopy):
            intake.attach_image(tx, wanted.pk, outcome)
            metrics.IMAGES_FETCHED.inc()
        elif isinstance(outcome, Failure) and outcome.may_pass and wanted.failures < len(RETRY_SECONDS):
            failures = wanted.failures + (outcome.cause != "throttled")  # being told to slow down is not its fault
            pending_images.postpone(tx, wanted.pk, failures, now() + timedelta(seconds=RETRY_SECONDS[wanted.failures]))
        else:
            documents.set_image(tx, wanted.pk, None, str(outcome))
            cause = outcome.cause if isinstance(outcome, Failure) else "unreadable"
            metrics.IMAGE_FAILURES.labels(cause).inc()
            if cause == "refused" and str(outcome) not in self._reported:
                self._reported.add(str(outcome))
                log.warning("An image was not fetched: %s.", outcome)


def _decoded(outcome: bytes | Failure) -> WorkingCopy | Failure | ImageError:
    try:
        return working_copy(outcome) if isinstance(outcome, bytes) else outcome
    except ImageError as error:
        return error
