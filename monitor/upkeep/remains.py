"""What `forget` cannot reach, and until when it lasts."""

from datetime import datetime, timedelta

from monitor.clock import now
from monitor.settings import Settings
from monitor.store import Database
from monitor.store.operations import outbox
from monitor.upkeep import backups
from monitor.upkeep.forgetting import Plan

SEGMENTS = 7
"""Kafka deletes whole segments, and ours hold a seventh of the retention time, or an hour."""


def listed(db: Database, settings: Settings, plan: Plan, *, scrubbed: bool = True) -> list[str]:
    """A sentence for each."""
    with db.read() as tx:
        uses_kafka, backup = settings.kafka_servers or outbox.is_open(tx), backups.latest(tx)
    remains = []
    if plan.shared_images:
        remains.append(f"Images that other documents have too ({plan.shared_images:,}), until those are removed.")
    if uses_kafka:
        kept = timedelta(days=settings.kafka_retention_days)
        until = now() + kept + max(timedelta(hours=1), kept / SEGMENTS)
        remains.append(
            f"Messages in Kafka's topics, until {until:%Y-%m-%d %H:%M} UTC if the topics keep them for "
            f"{settings.kafka_retention_days:g} days. Consumers get a deletion on {outbox.RESULTS}."
        )
    made = backup and f" The latest is {backup['file']}, of {datetime.fromisoformat(backup['made_at']):%Y-%m-%d}."
    remains.append("Backups, exports and imported files, until you delete them." + (made or ""))
    if not db.file:
        remains.append("PostgreSQL's free space, write-ahead log and replicas, until they are written over.")
        return remains
    for copy in sorted(db.file.parent.glob(f"{db.file.name}.before-*")):
        remains.append(f"{copy}, which an upgrade made, until you delete it.")
    if not scrubbed:
        remains.append(f"{db.file}-wal, which a long read kept in use, until every monitor process has stopped.")
    return remains
