"""Carries the outbox and new dead letters to Kafka. Whatever is not confirmed stays, and is sent again."""

import base64
from itertools import groupby
from typing import Any

import orjson

from monitor import metrics
from monitor.runtime.kafka.publisher import Publisher
from monitor.store import Database
from monitor.store.operations import dead_letters, outbox

PARCELS_AT_ONCE = 20
LONGEST_QUOTE = 256 << 10
"""Of a dead letter's message, so that it fits a broker's default limit. The database has all of it."""


class Relay:
    def __init__(self, db: Database, publisher: Publisher) -> None:
        self._db, self._publisher = db, publisher

    def is_idle(self) -> bool:
        with self._db.read() as tx:
            return not (outbox.oldest(tx) or dead_letters.unpublished(tx))

    def step(self) -> bool:
        """For what others have written: labels, alerts, deletions, and the results of the backlog."""
        outbox.ensure_open(self._db)
        return not self.is_idle() and self._send_some()

    def flush(self) -> None:
        """On return, Kafka has everything that was committed before the call."""
        while self._send_some():
            pass

    def _send_some(self) -> bool:
        """Says whether more may be waiting."""
        with metrics.STAGE_SECONDS.labels("publish").time(), outbox.turn_to_relay(self._db) as reading:
            parcels, letters = outbox.waiting(reading, PARCELS_AT_ONCE), dead_letters.unpublished(reading)
            if not (parcels or letters):
                return False
            for topic, run in groupby(parcels, lambda parcel: parcel.topic):
                self._publisher.send(topic, [message for parcel in run for message in parcel.messages])
            self._publisher.send(outbox.DEAD_LETTERS, [(letter.origin, _describe(letter)) for letter in letters])
            with self._db.write() as tx:
                outbox.remove(tx, [parcel.id for parcel in parcels])
                dead_letters.mark_published(tx, [letter.id for letter in letters])
        return len(parcels) == PARCELS_AT_ONCE or len(letters) == dead_letters.PAGE


def _describe(letter: Any) -> bytes:
    about = {name: getattr(letter, name) for name in ("id", "created_at", "origin", "cause")}
    quote = base64.b64encode(letter.value[:LONGEST_QUOTE]).decode()
    return orjson.dumps(about | {"bytes": len(letter.value), "value_base64": quote})
