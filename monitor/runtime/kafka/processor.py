"""What a worker does with fetched messages: commit to SQL, then publish. Only then may they be acknowledged."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import TypeVar

from aiokafka import ConsumerRecord

from monitor import backoff, metrics
from monitor.clock import now
from monitor.documents.document import Document, InvalidDocument, decode_document
from monitor.errors import Unavailable, UserError
from monitor.pipeline import poison
from monitor.pipeline.handler import Handler
from monitor.runtime.kafka.relay import Relay
from monitor.store import Outage, Tx, cause
from monitor.store.operations import attempts, dead_letters
from monitor.store.operations.attempts import Stretch
from monitor.store.operations.dead_letters import DeadLetter

log = logging.getLogger(__name__)

T = TypeVar("T")
Records = Sequence[ConsumerRecord]


class Processor:
    """Each attempt is noted in SQL before it is made, so that even a message that kills the process is found out."""

    def __init__(self, handler: Handler, relay: Relay, letters_per_hour: int, stopping: threading.Event) -> None:
        self._handler, self._db, self._relay = handler, handler.db, relay
        self._letters_per_hour, self._stopping = letters_per_hour, stopping

    def take(self, records: Records) -> None:
        """On return each record has its result published, waits in SQL for a model, or is a dead letter.

        Records come partition by partition, in order. An outage is waited out, unless the process is stopping.
        """
        done = 0
        while done < len(records):
            for batch, hopeless in self._batches(records[done:]):
                if not self._attempt(batch, hopeless):
                    break
                done += len(batch)
        self._patiently(self._relay.flush)
        published_at = time.time()
        for record in records:
            if (record.timestamp or 0) > 0:
                metrics.KAFKA_LATENCY.observe(max(0, published_at - record.timestamp / 1000))

    def _batches(self, records: Records) -> Iterator[tuple[Records, bool]]:
        failed = self._patiently(lambda: self._unfinished(records))

        def failures(record: ConsumerRecord) -> int:
            return sum(record.partition == part and first <= record.offset <= last for part, first, last in failed)

        return poison.batches(records, failures) if failed else iter([(records, False)])

    def _unfinished(self, records: Records) -> list[Stretch]:
        with self._db.read() as tx:
            return attempts.unfinished(tx, {record.partition for record in records})

    def _attempt(self, records: Records, hopeless: bool) -> bool:
        """Says whether it succeeded. A failure stays on record, as a crash would."""
        documents, letters = ([], [_letter(records[0], poison.CAUSE)]) if hopeless else _decode(records)
        stretches = _stretches(records)
        begun = self._write(lambda tx: self._begin(tx, stretches, letters))
        try:
            if documents:
                self._patiently(lambda: self._handler.handle(documents))
        except poison.BLAMELESS:
            self._write(lambda tx: attempts.cancel(tx, begun))
            raise
        except Exception as error:
            log.exception("Handling %d messages failed, and is tried again: %s", len(records), cause(error))
            return False
        self._write(lambda tx: attempts.finish(tx, stretches))
        return True

    def _begin(self, tx: Tx, stretches: Sequence[Stretch], letters: Sequence[DeadLetter]) -> list[int]:
        if letters and (added := dead_letters.add(tx, letters)):
            if dead_letters.count(tx, since=now() - timedelta(hours=1)) > self._letters_per_hour:
                raise UserError(
                    f"More than {self._letters_per_hour:,} messages in an hour could not be used, so the worker stops "
                    f"and leaves the rest in Kafka. The latest cause: {letters[-1].cause}. Mend the producer, then "
                    "raise dead_letters_per_hour until its bad messages have passed. See `monitor dead-letters list`."
                )
            log.warning("New dead letters: %d. See `monitor dead-letters list`.", added)
        return attempts.begin(tx, stretches)

    def _write(self, work: Callable[[Tx], T]) -> T:
        def transaction() -> T:
            with self._db.write() as tx:
                return work(tx)

        return self._patiently(transaction)

    def _patiently(self, work: Callable[[], T]) -> T:
        failures = 0
        while True:
            try:
                return work()
            except (Unavailable, *Outage) as error:
                failures += 1
                log.error("A batch waits out an outage: %s", cause(error))
                if self._stopping.wait(backoff.doubling(failures)):
                    raise


def _decode(records: Records) -> tuple[list[Document], list[DeadLetter]]:
    documents, letters = [], []
    for record in records:
        try:
            documents.append(decode_document(record.value, _sent_at(record)))
        except InvalidDocument as error:
            letters.append(_letter(record, str(error)))
    return documents, letters


def _sent_at(record: ConsumerRecord) -> datetime | None:
    """A producer may give any timestamp, or none."""
    seconds = (record.timestamp or 0) / 1000
    return datetime.fromtimestamp(min(seconds, time.time()), UTC) if seconds > 0 else None


def _letter(record: ConsumerRecord, why: str) -> DeadLetter:
    """With the timestamp, its origin is unique even if the topic is made anew."""
    origin = f"partition {record.partition}, offset {record.offset}, timestamp {record.timestamp}"
    return DeadLetter(origin, why, record.value or b"", _sent_at(record))


def _stretches(records: Records) -> list[Stretch]:
    runs = [list(run) for _, run in groupby(records, lambda record: record.partition)]
    return [Stretch(run[0].partition, run[0].offset, run[-1].offset) for run in runs]
