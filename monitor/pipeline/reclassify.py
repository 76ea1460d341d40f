"""After a switch of model, recent documents are classified again, newest first and behind all other work."""

from datetime import timedelta

from monitor.clock import now
from monitor.store import NONE_ID, Database, Event, Tx, state
from monitor.store.documents import backlog, documents
from monitor.store.documents.backlog import Priority
from monitor.store.events import results
from monitor.store.models import models

PAGE = 2000
_CURSOR = "reclassify_cursor"


def step(db: Database, days: float) -> bool:
    """Queue the next page, once the backlog has room. Says whether it did."""
    with db.read() as tx:
        if is_done(tx) or backlog.size(tx, at_most=PAGE) == PAGE:
            return False
    with db.write() as tx:
        if not (cursor := _cursor(tx)):
            return False
        page = results.page_of_ages(tx, cursor["before"], PAGE)
        since = now() - timedelta(days=days)
        wanted = [
            row for row in page if row.received_at >= since or (cursor.get("any_age") and row.event_id == NONE_ID)
        ]
        due = [row.document_pk for row in wanted if row.activation < cursor["below"] and not row.closed_at]
        goes_on = len(page) == PAGE and (cursor.get("any_age") or len(wanted) == PAGE)
        backlog.add(tx, documents.lock(tx, due), Priority.AGAIN)
        state.put(tx, _CURSOR, cursor | {"before": page[-1].document_pk if goes_on else 0})
    return True


def is_done(tx: Tx) -> bool:
    cursor = _cursor(tx)
    return not (cursor and cursor["before"])


def restart(tx: Tx) -> None:
    """An event's definition has changed, so go over the recent documents again, and those of no event at any age."""
    if cursor := _cursor(tx):
        again = {"before": documents.newest_pk(tx) + 1, "below": cursor["activation"] + 1, "any_age": True}
        state.put(tx, _CURSOR, cursor | again)


def everything_in(tx: Tx, event: Event) -> None:
    """The event's own documents, which may have to leave, and the others, which may have to join."""
    backlog.add(tx, results.of_event(tx, event.id), Priority.AGAIN)
    restart(tx)


def _cursor(tx: Tx) -> dict[str, int] | None:
    """Results from activations `below` this one are queued, walking down from the document key `before`."""
    if not (activation := models.active(tx)):
        return None
    cursor: dict[str, int] | None = state.get(tx, _CURSOR)
    if cursor and cursor["activation"] == activation.id:
        return cursor
    any_age = bool(cursor and cursor["before"] and cursor.get("any_age"))  # a new model inherits an unfinished walk
    return {
        "activation": activation.id,
        "below": activation.id,
        "before": documents.newest_pk(tx) + 1,
        "any_age": any_age,
    }
