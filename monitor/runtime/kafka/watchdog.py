"""Reports the lag, and ends a worker that is stuck, so that its supervisor starts a fresh one."""

from collections.abc import Callable, Collection, Mapping
from time import monotonic

from monitor import metrics
from monitor.clock import now
from monitor.errors import Unavailable, UserError
from monitor.runtime.kafka.lag import Position
from monitor.runtime.kafka.topics import DOCUMENTS
from monitor.store import Database, Outage, state


class Watchdog:
    """Stuck means: messages wait, no offset moves, and both the broker and the database work."""

    def __init__(self, db: Database, measure: Callable[[], Mapping[int, Position]], seconds: float) -> None:
        self._db, self._measure, self._seconds = db, measure, seconds
        self._committed: dict[int, int] = {}
        self._excused_at = monotonic()

    def check(self, partitions: Collection[int]) -> None:
        """A worker that holds no partitions answers for them all, since it may have failed to join."""
        try:
            positions = self._positions()
            mine = {number: each for number, each in positions.items() if number in partitions or not partitions}
            moved = any(each.committed != self._committed.get(number) for number, each in mine.items())
            self._committed = {number: each.committed for number, each in positions.items()}
            lag = sum(each.lag for each in mine.values())
            if moved or not lag:
                self._excused_at = monotonic()
                return
            with self._db.write() as tx:  # a database that is full still answers reads
                state.put(tx, "watchdog_probe", {"at": now()})
        except (Unavailable, *Outage):
            self._excused_at = monotonic()
            raise
        if monotonic() - self._excused_at > self._seconds:
            raise UserError(
                f"The worker is stuck: {lag:,} messages wait, and none was finished in {self._seconds:g} seconds, "
                "though Kafka and the database answer. It exits, to be started again."
            )

    def _positions(self) -> Mapping[int, Position]:
        try:
            positions = self._measure()
        except Unavailable:
            metrics.KAFKA_UP.labels(DOCUMENTS).set(0)
            raise
        metrics.KAFKA_UP.labels(DOCUMENTS).set(1)
        for number, position in positions.items():
            metrics.KAFKA_LAG.labels(number).set(position.lag)
        return positions
