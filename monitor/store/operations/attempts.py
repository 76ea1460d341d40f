"""Stretches of Kafka partitions that a worker has begun and not finished. A crash leaves its stretch behind."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import delete, or_, select

from monitor.store.database import Tx
from monitor.store.schema.operations import attempts
from monitor.store.statements import among, insert_rows


class Stretch(NamedTuple):
    partition: int
    first_offset: int
    last_offset: int


def unfinished(tx: Tx, partitions: Collection[int]) -> list[Stretch]:
    found = select(*attempts.c[Stretch._fields]).where(among(tx, attempts.c.partition, partitions))
    return [Stretch(*row) for row in tx.execute(found)]


def begin(tx: Tx, stretches: Sequence[Stretch]) -> list[int]:
    rows = insert_rows(tx, attempts, [stretch._asdict() for stretch in stretches], returning=[attempts.c.id])
    return [row.id for row in rows]


def cancel(tx: Tx, ids: Collection[int]) -> None:
    """The messages were not to blame, so these attempts do not count."""
    tx.execute(delete(attempts).where(among(tx, attempts.c.id, ids)))


def finish(tx: Tx, stretches: Sequence[Stretch]) -> None:
    """Forget every attempt that ends within these stretches."""
    done = [
        (attempts.c.partition == partition) & attempts.c.last_offset.between(first, last)
        for partition, first, last in stretches
    ]
    tx.execute(delete(attempts).where(or_(*done)))
