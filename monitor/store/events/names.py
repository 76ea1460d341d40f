"""The names that analysts have added to events, or struck out."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import delete, select

from monitor.store.database import Tx
from monitor.store.schema.events import event_names
from monitor.store.statements import insert_rows, replace_rows


class Names(NamedTuple):
    added: list[str]
    struck: list[str]


def by_event(tx: Tx) -> defaultdict[int, Names]:
    found: defaultdict[int, Names] = defaultdict(lambda: Names([], []))
    for event_id, name, belongs in tx.execute(select(event_names).order_by(event_names.c.name)):
        (found[event_id].added if belongs else found[event_id].struck).append(name)
    return found


def put(tx: Tx, event_id: int, name: str, belongs: bool | None) -> None:
    """None leaves the name to the model again."""
    if belongs is None:
        tx.execute(delete(event_names).where(event_names.c.event_id == event_id, event_names.c.name == name))
    else:
        replace_rows(tx, event_names, [{"event_id": event_id, "name": name, "belongs": belongs}])


def inherit(tx: Tx, event_id: int, into_id: int) -> None:
    """A merged event's added names go to the other. Its struck ones do not: they may have kept the two apart."""
    insert_rows(
        tx, event_names, [{"event_id": into_id, "name": name, "belongs": True} for name in by_event(tx)[event_id].added]
    )
