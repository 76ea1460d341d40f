"""The batch handler: documents in, stored results out. Both runtimes call it, and it knows neither."""

import logging
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress

from monitor import metrics
from monitor.documents.document import Document
from monitor.pipeline import intake, keywords, poison
from monitor.pipeline.decisions import Prediction, decide_results
from monitor.pipeline.live_model import LiveModel, Serving
from monitor.pipeline.posts import full_posts
from monitor.store import Catalogue, Database, Outage, Stored
from monitor.store.documents import backlog, documents
from monitor.store.documents.backlog import Priority
from monitor.store.models import models
from monitor.store.operations import dead_letters
from monitor.store.operations.dead_letters import DeadLetter

log = logging.getLogger(__name__)

BATCH = 500


class Handler:
    """Every step is idempotent, so a batch may be handled again after any failure."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.model = LiveModel(db)
        self._turn = threading.Lock()  # side by side, the backlog would take half the interpreter from a live stream

    def handle(self, batch: Sequence[Document]) -> None:
        """Take documents from a durable inbox. On return each has its result, or waits in the backlog for a model."""
        serving = self.model.serving
        with self._turn:
            with metrics.STAGE_SECONDS.labels("store").time(), self.db.write() as tx:
                if serving is None:
                    intake.accept(tx, batch)
                    return
                pks = [saved.pk for saved in intake.store(tx, batch).values()]
            self._classify(pks, serving)

    def drain(self) -> bool:
        """Classify the next batch of the backlog. Says whether there was one."""
        serving = self.model.serving
        with self.db.read() as tx:
            if serving is None or backlog.is_empty(tx):
                return False
        with self.db.write() as tx:
            attempts = backlog.unclaimed(tx, BATCH)
            pks, hopeless = next(poison.batches(attempts, attempts.__getitem__), ([], False))
            backlog.claim(tx, pks)
        if hopeless:
            self._give_up(pks)
        elif pks:
            try:
                with self._turn:
                    self._classify(pks, serving)
            except Exception as error:
                with suppress(*Outage), self.db.write() as tx:
                    backlog.release(tx, pks, blameless=isinstance(error, poison.BLAMELESS))
                raise
        return bool(pks)

    def _classify(self, pks: Collection[int], serving: Serving) -> None:
        """The model works between two transactions, so that it holds no lock."""
        with self.db.read() as tx:
            rows, catalogue = documents.fetch(tx, pks), Catalogue(tx)
            learned = models.learned_events(tx, catalogue) if any(each.query for each in catalogue.open) else set()
        predictor = serving.predictor
        posts = full_posts(self.db, rows, predictor.classifier.featurizer)
        with metrics.STAGE_SECONDS.labels("classify").time():
            answers = predictor.answers(posts, catalogue)
        predictions = {
            row.pk: Prediction(*answer, predictor.model_id, serving.activation, row.version)
            for row, answer in zip(rows, answers, strict=True)
        }
        hits = keywords.hits(rows, [event for event in catalogue.open if event.id not in learned], catalogue)
        with metrics.STAGE_SECONDS.labels("record").time(), self.db.write() as tx:
            present = documents.lock(tx, pks)
            keywords.label(tx, hits)
            outdated = decide_results(tx, pks, predictions)
            backlog.remove(tx, set(pks) - outdated)
            superseded = models.active(tx) != (serving.activation, predictor.model_id) and models.live(tx)
            if superseded or Catalogue(tx).tracked != catalogue.tracked:  # or an event has changed meanwhile
                backlog.add(tx, present - outdated, Priority.AGAIN)

    def _give_up(self, pks: Collection[int]) -> None:
        with self.db.write() as tx:
            rows = documents.fetch(tx, pks)
            dead_letters.add(tx, [DeadLetter(f"document {row.pk}", poison.CAUSE, _encode(row)) for row in rows])
            backlog.remove(tx, pks)
        log.error("Gave up on %d documents: %s. They are kept as dead letters.", len(pks), poison.CAUSE)


def _encode(row: Stored) -> bytes:
    return Document.model_validate(row._asdict()).encode()
