"""Leases: one process at a time for a job, with a fencing number against a holder that stalled."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select, update

from monitor.clock import now
from monitor.errors import UserError
from monitor.store.database import Database, Outage, Tx
from monitor.store.schema.operations import leases
from monitor.store.statements import insert_rows

SECONDS = 30.0


class LeaseLost(UserError):
    """Another process took the job over, so this one's work must not be committed."""


@dataclass(frozen=True)
class Lease:
    name: str
    fence: int

    def extend(self, tx: Tx, seconds: float = SECONDS) -> None:
        """Call this in the transaction that commits the work: until that ends, nobody can take the lease over."""
        mine = (leases.c.name == self.name) & (leases.c.fence == self.fence)
        if not tx.execute(update(leases).where(mine).values(expires_at=now() + timedelta(seconds=seconds))).rowcount:
            raise LeaseLost(f"Another process has taken over the job '{self.name}'.")


def acquire(tx: Tx, name: str, seconds: float = SECONDS) -> Lease | None:
    insert_rows(tx, leases, [{"name": name, "fence": 0, "expires_at": now() - timedelta(days=1)}])
    fence = tx.scalar(
        update(leases)
        .where(leases.c.name == name, leases.c.expires_at <= now())
        .values(fence=leases.c.fence + 1, expires_at=now() + timedelta(seconds=seconds))
        .returning(leases.c.fence)
    )
    return Lease(name, fence) if fence else None


def end_all(tx: Tx) -> None:
    """For a restored database, whose leases name holders that are gone."""
    tx.execute(update(leases).values(expires_at=now()))


def is_held(tx: Tx, name: str) -> bool:
    return tx.scalar(select(leases.c.fence).where(leases.c.name == name, leases.c.expires_at > now())) is not None


@contextmanager
def hold(db: Database, name: str) -> Iterator[Lease | None]:
    """Take a lease and keep it alive for the length of the block. Yields None if another process has it."""
    with db.write() as tx:
        lease = acquire(tx, name)
    if lease is None:
        yield None
        return
    done = threading.Event()

    def extend(seconds: float) -> None:
        with suppress(LeaseLost, *Outage), db.write() as tx:  # the holder finds out when it commits
            lease.extend(tx, seconds)

    def keep_alive() -> None:
        while not done.wait(SECONDS / 5):
            extend(SECONDS)

    keeper = threading.Thread(target=keep_alive, name=f"lease {name}", daemon=True)
    keeper.start()
    try:
        yield lease
    finally:
        done.set()
        keeper.join()
        extend(0)
