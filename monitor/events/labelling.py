"""An analyst's labels: setting them, and taking them back."""

from collections.abc import Collection, Sequence
from datetime import datetime

from monitor.documents.fields import quoted, to_text
from monitor.errors import NotFound, UserError
from monitor.events import tracking
from monitor.pipeline.decisions import decide_results
from monitor.store import Catalogue, Database, Stored, Tx
from monitor.store.documents import documents
from monitor.store.events import labels
from monitor.store.events.labels import Origin
from monitor.store.operations import audit
from monitor.wording import plural

PAGE = 2000


def find(tx: Tx, document_id: str, source: str | None = None) -> Stored:
    """A document by its id. The source is needed only where two sources use the same id."""
    found = documents.named(tx, [to_text(document_id)], source)
    if not found:
        raise NotFound(f"There is no document {quoted(document_id)}" + (f" from {quoted(source)}." if source else "."))
    if len(found) > 1:
        sources = " and ".join(sorted(row.source for row in found))
        raise UserError(f"The id {quoted(document_id)} is stored from {sources}. Say which with --source.")
    return found[0]


def label(db: Database, pks: Collection[int], event_name: str, actor: str) -> list[int]:
    """Label documents with an event, or `none`. Their results follow at once. Returns the ids that `undo` takes."""
    with db.write() as tx:
        event = tracking.lookup(Catalogue(tx), event_name)
        added = labels.add(tx, dict.fromkeys(pks, event.id), Origin.ANALYST, actor)
        decide_results(tx, added)
        if added:
            audit.record(tx, actor, "labelled", f"Labelled {plural(len(added), 'document')} as '{event.name}'")
    return list(added.values())


def adopt(tx: Tx, pks: Collection[int], event_id: int, actor: str) -> None:
    """Give a discovered event's members weak labels."""
    decide_results(tx, labels.add(tx, dict.fromkeys(pks, event_id), Origin.ADOPTED, actor))


def undo(db: Database, label_ids: Collection[int], actor: str) -> int:
    """Take labels back, so that whatever each document had before counts again. Returns how many there were."""
    with db.read() as tx:
        wanted = labels.in_force(tx, ids=label_ids)
    return _take_back(db, wanted, actor, "Took back labels")


def revert(db: Database, whose: str, actor: str, since: datetime | None = None) -> int:
    """Take back all that one person has labelled or imported, or all of it from some time on."""
    with db.read() as tx:
        wanted = [each for each in labels.in_force(tx, actor=to_text(whose)) if not since or each.created_at >= since]
    return _take_back(db, wanted, actor, f"Took back the labels of {whose}")


def _take_back(db: Database, wanted: Sequence[labels.Label], actor: str, summary: str) -> int:
    for start in range(0, len(wanted), PAGE):
        with db.write() as tx:
            decide_results(tx, labels.retract(tx, wanted[start : start + PAGE], actor))
            if start == 0:
                on = plural(len({each.document_pk for each in wanted}), "document")
                audit.record(tx, actor, "labels taken back", f"{summary} on {on}")
    return len(wanted)
