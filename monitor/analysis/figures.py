"""The metrics that live in SQL, since retrains and commands run in processes that nobody scrapes."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from monitor import metrics
from monitor.clock import now
from monitor.metrics import Figure
from monitor.sources import collection
from monitor.store import Catalogue, Database, Outage, Tx, state
from monitor.store.discovery import alerts
from monitor.store.documents import backlog, documents
from monitor.store.events import labels
from monitor.store.models import models, retrains
from monitor.store.operations import dead_letters, outbox, space
from monitor.training import versions
from monitor.upkeep import retention

Reading = tuple[Figure, float | Mapping[str, float]]

LARGEST_SHARE_OF_TIME = 0.05
LONGEST_REUSE_SECONDS = 60.0
OUTCOMES = ("promoted", "refused", "skipped", "failed")
COLLECTION_STATES = ("off", "running", "failing", "stopped")


class Figures:
    """Counting takes longer as the database grows, so readings are then reused for longer. Safe to share."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._reading = threading.Lock()
        self._latest: list[Reading] = []
        self._fresh_until = 0.0

    def read(self) -> list[Reading]:
        with self._reading:
            started = time.monotonic()
            if started >= self._fresh_until:
                try:
                    with self._db.read() as tx:
                        self._latest = [(metrics.DATABASE_UP, 1), *_store(tx), *_model(tx), *_retrains(tx)]
                except Outage:
                    return [(metrics.DATABASE_UP, 0)]
                reuse = (time.monotonic() - started) / LARGEST_SHARE_OF_TIME
                self._fresh_until = started + min(reuse, LONGEST_REUSE_SECONDS)
            return self._latest


def _store(tx: Tx) -> Iterator[Reading]:
    by_origin = sum(map(Counter, labels.counts(tx).values()), Counter[str]())
    waiting_since = outbox.oldest(tx)
    yield metrics.DATABASE_BYTES, space.size(tx)
    yield metrics.STORED_DOCUMENTS, documents.count(tx)
    yield metrics.STORED_LABELS, {origin.value: by_origin[origin] for origin in labels.Origin}
    yield metrics.STORED_DEAD_LETTERS, dead_letters.count(tx)
    yield metrics.BACKLOG, backlog.size(tx)
    yield metrics.OUTBOX_AGE, _since(waiting_since) if waiting_since else 0
    yield metrics.COLLECTION_STATE, _one_of(COLLECTION_STATES, collection.health(tx).state)
    yield metrics.OPEN_ALERTS, alerts.count_open(tx)
    if finished_at := state.get(tx, retention.FINISHED):
        yield metrics.RETENTION_AGE, _since(datetime.fromisoformat(finished_at))


def _model(tx: Tx) -> Iterator[Reading]:
    live = models.live(tx)
    yield metrics.MODEL_ID, live.id if live else 0
    if live is None:
        return
    described = versions.describe(live, Catalogue(tx), live.id)
    yield metrics.MODEL_AGE, _since(live.created_at)
    yield metrics.MODEL_TAINTED, live.tainted
    yield metrics.MODEL_ROUND_ERROR, {f"{at:02}": error for at, error in enumerate(described["round_errors"], 1)}
    if scores := described["scores"]:
        yield metrics.MODEL_SCORE, {measure: scores[measure] for measure in ("accuracy", "macro_f1")}
        yield metrics.MODEL_EVENT_F1, {event: score["f1"] for event, score in scores["per_event"].items()}


def _retrains(tx: Tx) -> Iterator[Reading]:
    latest, recent = retrains.last(tx), retrains.outcomes_since(tx, now() - timedelta(days=1))
    yield metrics.RETRAINS, {outcome: recent.get(outcome, 0) for outcome in OUTCOMES}
    yield metrics.RETRAIN_RUNNING, _since(latest.started_at) if latest and not latest.finished_at else 0
    if finished := retrains.last_finished(tx):
        yield metrics.RETRAIN_OUTCOME, _one_of(OUTCOMES, finished.outcome)
        yield metrics.RETRAIN_SECONDS, (finished.finished_at - finished.started_at).total_seconds()


def _one_of(choices: tuple[str, ...], chosen: str) -> dict[str, float]:
    return {choice: choice == chosen for choice in choices}


def _since(moment: datetime) -> float:
    return (now() - moment).total_seconds()
