"""Keeps the database from growing without end, a page to a transaction."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from typing import Any

from monitor import metrics
from monitor.clock import now
from monitor.settings import Settings
from monitor.store import Database, Tx, ageing, state
from monitor.store.ageing import Rule
from monitor.store.discovery import candidates
from monitor.store.documents import documents, erasure
from monitor.store.operations import leases
from monitor.training import retirement

log = logging.getLogger(__name__)

LEASE = "retention"
FINISHED = "retention_finished_at"
PAGE = 500
LONGEST_PAUSE = timedelta(hours=1)
ROUNDS_PER_LIMIT = 10

Removed = tuple[str, int]


class Retention:
    """A job that makes a round every hour, or sooner under short limits. Of several processes, one makes it."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._round: Iterator[Removed] | None = None

    def step(self) -> bool:
        """Says whether a round is under way. One that fails starts again, and does not wait for its next turn."""
        if self._round is None and self._take_turn():
            self._round = self._reported_round()
        try:
            if self._round and next(self._round, None) is None:
                self._round = None
        except Exception:
            self._round = self._reported_round()
            raise
        return self._round is not None

    def _reported_round(self) -> Iterator[Removed]:
        removed: Counter[str] = Counter()
        for what, number in sweep(self._db, self._settings):
            removed[what] += number
            metrics.RETENTION_REMOVED.labels(what).inc(number)
            yield what, number
        if removed := +removed:
            log.info("Retention removed: %s.", ", ".join(f"{what} {number:,}" for what, number in removed.items()))

    def _take_turn(self) -> bool:
        """The lease is left to run out, which makes it the timer too."""
        with self._db.read() as tx:
            if leases.is_held(tx, LEASE):
                return False
        settings = self._settings
        shortest = min(settings.keep_documents_days, settings.keep_images_days, settings.keep_flickr_images_days)
        pause = min(LONGEST_PAUSE, timedelta(days=shortest) / ROUNDS_PER_LIMIT)
        with self._db.write() as tx:
            return leases.acquire(tx, LEASE, pause.total_seconds()) is not None


def sweep(db: Database, settings: Settings) -> Iterator[Removed]:
    """One round. Yields after each transaction what it removed, and how many."""
    documents_before, images_before, flickr_before, history_before = (
        now() - timedelta(days=days)
        for days in (
            settings.keep_documents_days,
            settings.keep_images_days,
            settings.keep_flickr_images_days,
            settings.keep_history_days,
        )
    )
    with db.write() as tx:
        retired = retirement.retire_oldest(tx, settings.keep_models)
    yield "models", retired
    yield from enforce(db, ageing.old_documents(documents_before), _expire)
    for rule in (
        ageing.unused_images(),
        ageing.old_copies(images_before, flickr_before),
        *ageing.unused_codebooks(),
        *ageing.old_history(history_before),
        ageing.old_dead_letters(documents_before),
    ):
        yield from enforce(db, rule)
    yield from enforce(db, ageing.empty_candidates(documents_before), _remove_candidates)
    with db.write() as tx:
        state.put(tx, FINISHED, now().isoformat())


def enforce(
    db: Database, rule: Rule, apply: Callable[[Rule, Tx, Collection[Any]], int] = Rule.apply
) -> Iterator[Removed]:
    after = None
    while True:
        with db.read() as tx:
            keys = rule.page(tx, after, PAGE)
        number = 0
        if keys:
            with db.write() as tx:
                number = apply(rule, tx, keys)
        yield rule.what, number
        if len(keys) < PAGE:
            return
        after = keys[-1]


def _expire(rule: Rule, tx: Tx, pks: Collection[int]) -> int:
    """Unlike forgetting, this leaves the totals as they are and tells no consumer: the results were true."""
    candidates.erase_traces(tx, pks)
    leaving = rule.still_due(tx, documents.lock(tx, pks))  # a label may have come meanwhile
    ageing.add_notes(tx, documents.fetch(tx, leaving))
    erasure.remove(tx, leaving)
    return len(leaving)


def _remove_candidates(rule: Rule, tx: Tx, ids: Collection[int]) -> int:
    candidates.lock(tx)  # discovery may be describing one of them
    return rule.apply(tx, ids)
