"""The jobs of each role. `monitor run` does them all in one process, with the backlog in SQL as its inbox."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from monitor.discovery.jobs import Discovery
from monitor.errors import UserError
from monitor.pipeline import reclassify
from monitor.pipeline.handler import Handler
from monitor.runtime.jobs import Daemon, Job
from monitor.runtime.retrainer import Retrainer
from monitor.settings import Settings
from monitor.sources.inbox import Inbox
from monitor.store import Database
from monitor.store.documents import backlog
from monitor.store.models import models
from monitor.upkeep import abandoned_outbox
from monitor.upkeep.retention import Retention

if TYPE_CHECKING:
    from monitor.runtime.collector import Collector
    from monitor.runtime.kafka.publisher import Publisher
    from monitor.runtime.kafka.worker import Worker

GIVE_UP_SECONDS = 300.0


@dataclass
class Service:
    """One process. Give it roles, then run its daemon."""

    db: Database
    settings: Settings
    daemon: Daemon = field(default_factory=Daemon)
    retrainer: Retrainer | None = None
    worker: Worker | None = None
    collector: Collector | None = None

    @cached_property
    def handler(self) -> Handler:
        return Handler(self.db)

    @cached_property
    def discovery(self) -> Discovery:
        return Discovery(self.db, self.settings)

    @cached_property
    def publisher(self) -> Publisher | None:
        if not self.settings.kafka_servers:
            return None
        from monitor.runtime.kafka.publisher import Publisher

        return self.daemon.resources.enter_context(closing(Publisher(self.settings)))

    def follow_model(self) -> None:
        """Keep the active model in memory."""
        self.daemon.jobs.append(Job("load model", lambda: self.handler.model.refresh() and False, every=0.5))

    def classify(self) -> None:
        """Follow the active model, and work off the backlog. With Kafka, also consume documents and publish results."""
        with self.db.write() as tx:
            backlog.release(tx)  # a process that was killed has left its claims behind
        self.follow_model()
        self.daemon.jobs.append(Job("classify", self.handler.drain, every=0.05))
        if self.publisher:
            from monitor.runtime.kafka.worker import Worker  # loads Faust

            self.worker = Worker(self.handler, self.publisher, self.settings, self.daemon.stopping)
            self.daemon.jobs += self.worker.jobs()
            self.daemon.resources.callback(self.worker.close)
        else:
            self.daemon.jobs.append(Job("close outbox", lambda: abandoned_outbox.end_if_abandoned(self.db), every=600))

    def maintain(self, *, patient: bool = True) -> None:
        """What is done once for the whole installation: retraining, and the upkeep of stored results."""
        self.retrainer = Retrainer(self.db, self.settings, patient=patient)
        self.daemon.jobs += [
            Job("retrain", self.retrainer.step, every=0.5, close=self.retrainer.close),
            Job("reclassify", lambda: reclassify.step(self.db, self.settings.reclassify_days), every=0.5),
            Job("retention", Retention(self.db, self.settings).step, every=2),
        ]

    def discover(self) -> None:
        """Propose candidate events, and raise and deliver alerts."""
        self.daemon.jobs += [
            Job("discover", self.discovery.find, every=10),
            Job("look out", self.discovery.look_out, every=15),
            Job("deliver alerts", self.discovery.deliver, every=1),
        ]

    def collect(self, *, flickr: bool = True) -> None:
        """Follow the events and watches, and fetch images. Without `flickr`, only the watches' feeds."""
        from monitor.runtime.collector import Collector

        inbox = Inbox(self.db, self.publisher.publish if self.publisher else None)
        self.collector = Collector(self.db, self.settings, inbox, flickr=flickr)
        self.daemon.jobs += self.collector.jobs

    def is_idle(self) -> bool:
        """No retrain is due, and nothing is left that a model could classify, or that waits to be published.

        Only a run that is meant to end asks, so a job that keeps failing raises `UserError`.
        """
        for job in self.daemon.jobs:
            if job.trouble and not job.endless and time.monotonic() - job.succeeded_at > job.every + GIVE_UP_SECONDS:
                raise UserError(f"The job '{job.name}' keeps failing, so the run cannot finish: {job.trouble}")
        if self.collector and not self.collector.is_idle():
            return False
        if self.worker and not self.worker.has_caught_up():
            return False
        if self.retrainer and not self.retrainer.is_idle():
            return False
        with self.db.read() as tx:
            classified = models.live(tx) is None or (reclassify.is_done(tx) and backlog.is_empty(tx))
        return classified and (self.worker is None or self.worker.relay.is_idle())
