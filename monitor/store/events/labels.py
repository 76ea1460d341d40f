"""The append-only history of labels, and the one label per document that counts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum

from sqlalchemy import ColumnElement, delete, exists, func, select

from monitor.clock import now
from monitor.store.database import AnyRow, Tx
from monitor.store.documents import documents
from monitor.store.events.events import Catalogue
from monitor.store.schema.events import current_labels, labels
from monitor.store.statements import among, insert_rows, replace_rows

Label = AnyRow


class Origin(StrEnum):
    """Weakest first. A label stands over any from a weaker origin, and over older ones from its own."""

    KEYWORD = "keyword"
    ADOPTED = "adopted"
    IMPORTED = "imported"
    ANALYST = "analyst"


STRONG = (Origin.IMPORTED, Origin.ANALYST)
_RANK = {origin.value: rank for rank, origin in enumerate(Origin)}


def add(tx: Tx, event_ids: Mapping[int, int], origin: Origin, actor: str) -> dict[int, int]:
    """Label documents, given as {key: event id}, unless that origin says so already. Returns {key: new label id}."""
    event_ids = {pk: event_ids[pk] for pk in sorted(documents.lock(tx, event_ids))}
    catalogue = Catalogue(tx)
    said = {label.document_pk: catalogue[label.event_id].id for label in in_force(tx, event_ids, origin=origin)}
    common = {"origin": origin.value, "actor": actor, "created_at": now()}
    rows = [
        {"document_pk": pk, "event_id": event, **common} for pk, event in event_ids.items() if said.get(pk) != event
    ]
    inserted = insert_rows(tx, labels, rows, returning=[labels.c.document_pk, labels.c.id])
    added = {row.document_pk: row.id for row in inserted}
    _refresh(tx, added, catalogue)
    return added


def retract(tx: Tx, taken_back: Sequence[Label], actor: str) -> set[int]:
    """Take labels back, so that each document's earlier label counts again. Returns the documents' keys."""
    pks = documents.lock(tx, {label.document_pk for label in taken_back})
    common = {"actor": actor, "created_at": now()}
    rows = [
        {"document_pk": old.document_pk, "event_id": old.event_id, "origin": old.origin, "retracts": old.id, **common}
        for old in taken_back
        if old.document_pk in pks
    ]
    insert_rows(tx, labels, rows)
    _refresh(tx, pks, Catalogue(tx))
    return pks


def in_force(
    tx: Tx,
    pks: Collection[int] | None = None,
    *,
    ids: Collection[int] | None = None,
    origin: Origin | None = None,
    actor: str | None = None,
    event_id: int | None = None,
    as_of: int | None = None,
) -> Sequence[Label]:
    """Labels that were not taken back, oldest first. `as_of` is a label id: the history up to there."""
    later = labels.alias()
    retraction = exists().where(later.c.document_pk == labels.c.document_pk, later.c.retracts == labels.c.id)
    conditions: list[ColumnElement[bool]] = [labels.c.retracts.is_(None)]
    if as_of is not None:
        retraction = retraction.where(later.c.id <= as_of)
        conditions.append(labels.c.id <= as_of)
    for column, values in ((labels.c.document_pk, pks), (labels.c.id, ids)):
        if values is not None:
            conditions.append(among(tx, column, values))
    for column, value in ((labels.c.origin, origin), (labels.c.actor, actor), (labels.c.event_id, event_id)):
        if value is not None:
            conditions.append(column == value)
    return tx.execute(select(labels).where(*conditions, ~retraction).order_by(labels.c.id)).all()


def strongest(history: Iterable[Label]) -> dict[int, Label]:
    """The label that counts for each document."""
    return {label.document_pk: label for label in sorted(history, key=lambda label: (_RANK[label.origin], label.id))}


def _refresh(tx: Tx, pks: Collection[int], catalogue: Catalogue) -> None:
    if not pks:
        return
    winners = strongest(in_force(tx, pks))
    rows = [
        {"document_pk": pk, "label_id": label.id, "event_id": catalogue[label.event_id].id, "origin": label.origin}
        for pk, label in winners.items()
    ]
    replace_rows(tx, current_labels, rows)
    if bare := set(pks) - set(winners):
        tx.execute(delete(current_labels).where(among(tx, current_labels.c.document_pk, bare)))


def counts(tx: Tx) -> dict[int, dict[str, int]]:
    """Current labels, as {event id: {origin: number}}."""
    kinds = (current_labels.c.event_id, current_labels.c.origin)
    counted: dict[int, dict[str, int]] = defaultdict(dict)
    found, catalogue = tx.execute(select(*kinds, func.count()).group_by(*kinds)).all(), Catalogue(tx)
    for event_id, origin, number in found:
        of_event = counted[catalogue[event_id].id]
        of_event[origin] = of_event.get(origin, 0) + number
    return counted


def of_event_since(tx: Tx, event_id: int, label_mark: int) -> int:
    """How many of an event's current labels, of any origin, were set after that entry."""
    later = (current_labels.c.event_id == event_id, current_labels.c.label_id > label_mark)
    return tx.scalar(select(func.count()).where(*later)) or 0


def mark(tx: Tx) -> int:
    """The id of the newest entry in the history."""
    return tx.scalar(select(func.max(labels.c.id))) or 0


def changes_since(tx: Tx, label_mark: int) -> int:
    """How many labels people have set or taken back after that entry."""
    by_people = labels.c.origin != Origin.KEYWORD.value
    return tx.scalar(select(func.count()).where(labels.c.id > label_mark, by_people)) or 0
