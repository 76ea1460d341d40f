"""How far each search or feed has got, and the windows of upload time that it has yet to read."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import delete, func, select, update

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.schema.collection import cursors, windows
from monitor.store.statements import among, insert_rows

Cursor = AnyRow


class Purpose(IntEnum):
    """The most urgent first."""

    POLL = 0
    SWEEP = 1  # a second look, for photos that entered the index late
    BACKFILL = 2


class Window(NamedTuple):
    """Uploads from the Unix second `first` to `last`, both included."""

    cursor_key: str
    purpose: int
    first: int
    last: int
    page: int = 1
    failures: int = 0


def every(tx: Tx) -> dict[str, Cursor]:
    return {row.key: row for row in tx.execute(select(cursors).order_by(cursors.c.subject))}


def get(tx: Tx, key: str) -> Cursor | None:
    return tx.execute(select(cursors).where(cursors.c.key == key)).first()


def last_success(among_these: Iterable[Cursor]) -> datetime | None:
    return max((each.succeeded_at for each in among_these if each.succeeded_at), default=None)


def create(tx: Tx, key: str, subject: str, first: int) -> bool:
    """False if it is there already."""
    row = {"key": key, "subject": subject, "first": first, "reached": first, "polls": 0}
    return bool(insert_rows(tx, cursors, [row], returning=[cursors.c.key]))


def change(tx: Tx, key: str, **changes: Any) -> None:
    tx.execute(update(cursors).where(cursors.c.key == key).values(changes))


def report(tx: Tx, key: str, trouble: str | None = None) -> None:
    """Record how the latest request went."""
    change(tx, key, trouble=trouble, **({} if trouble else {"succeeded_at": now()}))


def remove(tx: Tx, keys: Collection[str]) -> None:
    """Their windows go with them."""
    tx.execute(delete(cursors).where(among(tx, cursors.c.key, keys)))


def queue(tx: Tx, wanted: Iterable[Window]) -> None:
    insert_rows(tx, windows, [window._asdict() | {"purpose": int(window.purpose)} for window in wanted])


def queued(tx: Tx) -> dict[tuple[str, int], int]:
    """How many windows wait, by cursor and purpose."""
    kind = (windows.c.cursor_key, windows.c.purpose)
    return {(key, purpose): n for key, purpose, n in tx.execute(select(*kind, func.count()).group_by(*kind))}


def next_window(tx: Tx, keys: Collection[str]) -> tuple[int, Window] | None:
    """The id and the content of the most urgent window of these cursors."""
    waiting = select(windows).where(among(tx, windows.c.cursor_key, keys))
    row = tx.execute(waiting.order_by(windows.c.purpose, windows.c.failures, windows.c.id).limit(1)).first()
    return (row.id, Window(*(getattr(row, name) for name in Window._fields))) if row else None


def replace_window(tx: Tx, window_id: int, rest: Sequence[Window]) -> None:
    """Put what is left of a window at the back of the queue, unless its cursor was removed meanwhile."""
    if tx.execute(delete(windows).where(windows.c.id == window_id)).rowcount:
        queue(tx, rest)
