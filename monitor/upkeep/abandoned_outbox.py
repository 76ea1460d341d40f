"""Stops collecting messages for Kafka once an installation has gone back to the embedded mode."""

import logging
from datetime import timedelta

from monitor.clock import now
from monitor.store import Database
from monitor.store.operations import audit, outbox

log = logging.getLogger(__name__)

GRACE = timedelta(days=1)
"""A single start without the Kafka settings, by mistake, must not cost any message."""


def end_if_abandoned(db: Database) -> None:
    """For a process that classifies without Kafka. Any process that has Kafka's settings opens the outbox again."""
    with db.write() as tx:
        oldest = outbox.oldest(tx)
        if oldest is None or now() - oldest < GRACE:
            return
        outbox.set_open(tx, False)
        summary = f"Stopped keeping messages for Kafka, since no worker has sent any since {oldest:%Y-%m-%d %H:%M} UTC"
        audit.record(tx, audit.SERVICE, "outbox closed", summary)
    log.warning("%s.", summary)
