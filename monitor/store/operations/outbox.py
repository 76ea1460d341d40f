"""Messages for Kafka, written in the transaction that makes them true and relayed afterwards.

A document is locked while its result changes, so the rows about one document are numbered in the order of its
revisions. One relay at a time, sending rows by number, keeps that order.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from filelock import FileLock
from sqlalchemy import delete, func, insert, select

from monitor.clock import now
from monitor.store import state
from monitor.store.database import Database, Tx
from monitor.store.schema.operations import outbox
from monitor.store.statements import among

RESULTS = "monitor.results"
ALERTS = "monitor.alerts"
DEAD_LETTERS = "monitor.dead-letters"

_OPEN = "outbox_open"
_RELAY_LOCK = 0x626D6E
_LONGEST_TURN = "90s"


class Parcel(NamedTuple):
    """One transaction's messages for one topic, as (key, JSON) pairs."""

    id: int
    topic: str
    messages: list[tuple[str, bytes]]


def is_open(tx: Tx) -> bool:
    return bool(state.get(tx, _OPEN))


def set_open(tx: Tx, is_open: bool) -> None:
    """The outbox takes messages only while a relay is meant to empty it, or an embedded monitor's would only grow.

    The flag is in the database, so that a label set from a host with no Kafka settings is published too.
    """
    state.put(tx, _OPEN, is_open)
    if not is_open:
        tx.execute(delete(outbox))


def ensure_open(db: Database) -> None:
    with db.read() as tx:
        if is_open(tx):
            return
    with db.write() as tx:
        set_open(tx, True)


def add(tx: Tx, topic: str, messages: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
    """Queue (key, value) pairs."""
    if is_open(tx) and (batch := list(messages)):
        tx.execute(insert(outbox), {"topic": topic, "created_at": now(), "messages": orjson.dumps(batch)})


def document_key(source: str, document_id: str) -> str:
    return f"{source}:{document_id}"


def oldest(tx: Tx) -> datetime | None:
    """Since when a message has been waiting."""
    return tx.scalar(select(outbox.c.created_at).order_by(outbox.c.id).limit(1))


def waiting(tx: Tx, limit: int) -> list[Parcel]:
    return [
        Parcel(row.id, row.topic, [(key, orjson.dumps(value)) for key, value in orjson.loads(row.messages)])
        for row in tx.execute(select(outbox).order_by(outbox.c.id).limit(limit))
    ]


def remove(tx: Tx, ids: Collection[int]) -> None:
    tx.execute(delete(outbox).where(among(tx, outbox.c.id, ids)))


@contextmanager
def turn_to_relay(db: Database) -> Iterator[Tx]:
    """Wait until no other relay is at work, and give a connection to read on. No writer is held up.

    The turn of a process that dies ends at once. PostgreSQL also ends that of one that hangs or is cut off.
    """
    with db.read() as tx:
        if db.file:
            with FileLock(f"{db.file}.relay.lock"):
                yield tx
        else:
            limit = func.set_config("idle_in_transaction_session_timeout", _LONGEST_TURN, True)
            tx.execute(select(limit, func.pg_advisory_xact_lock(_RELAY_LOCK)))
            yield tx
