"""Documents with their results and labels, filtered for lists and exports.

Each call does a bounded amount of work, however much is stored.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, exists, literal, select, tuple_

from bmm.query import Query
from monitor.store.database import AnyRow, Tx
from monitor.store.documents import fulltext
from monitor.store.documents.documents import STORED
from monitor.store.events.events import NONE_ID
from monitor.store.events.labels import STRONG
from monitor.store.schema.console import verdicts
from monitor.store.schema.documents import backlog, documents, images
from monitor.store.schema.events import current_labels, results
from monitor.store.statements import among

Record = AnyRow


def _records(*, result_needed: bool) -> Select[Any]:
    return (
        STORED.add_columns(
            *(column for column in results.c if column.name not in ("document_pk", "posted_at")),
            current_labels.c.event_id.label("label_event_id"),
            current_labels.c.origin.label("label_origin"),
            verdicts.c.verdict,
        )
        .join(results, results.c.document_pk == documents.c.pk, isouter=not result_needed)
        .outerjoin(current_labels, current_labels.c.document_pk == documents.c.pk)
        .outerjoin(verdicts, verdicts.c.document_pk == documents.c.pk)
    )


RECORDS = _records(result_needed=True)
_SHOWN = _records(result_needed=False).add_columns(
    images.c.data.is_not(None).label("image_kept"),
    images.c.first_seen_at.label("image_first_seen_at"),
    verdicts.c.actor.label("verdict_by"),
)


class Area(NamedTuple):
    south: float
    west: float
    north: float
    east: float


@dataclass(frozen=True)
class Filter:
    event_id: int | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_probability: float | None = None
    words: Query | None = None  # every wanted word and no unwanted one; a phrase counts as its words
    area: Area | None = None
    verdict: str | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        conditions = []
        if self.event_id is not None:
            # Adding zero rules out the event's index, with which each page of an export would sort the whole event.
            conditions.append(results.c.event_id + 0 == self.event_id)
        if self.since:
            conditions.append(results.c.posted_at >= self.since)
        if self.until:
            conditions.append(results.c.posted_at < self.until)
        if self.min_probability:
            conditions.append(results.c.probability >= self.min_probability)
        if self.words:
            conditions.append(fulltext.holds(self.words.stems))
            conditions += [~fulltext.holds(term.stems) for term in self.words.unwanted]
        if self.area:
            conditions.append(documents.c.latitude.between(self.area.south, self.area.north))
            conditions.append(documents.c.longitude.between(self.area.west, self.area.east))
        if self.verdict:
            marked = verdicts.alias()
            conditions.append(exists().where(marked.c.document_pk == documents.c.pk, marked.c.verdict == self.verdict))
        return conditions


def in_arrival_order(tx: Tx, wanted: Filter, after_pk: int, limit: int) -> Sequence[Record]:
    page = RECORDS.where(*wanted.conditions(), results.c.document_pk > after_pk)
    return tx.execute(page.order_by(results.c.document_pk).limit(limit)).all()


def fetch(tx: Tx, pks: Collection[int]) -> list[Record]:
    """These documents in this order, with or without a result. Those that are gone or withdrawn are left out."""
    present = _SHOWN.where(among(tx, documents.c.pk, pks), documents.c.withdrawn_at.is_(None))
    found = {record.pk: record for record in tx.execute(present)}
    return [found[pk] for pk in pks if pk in found]


WINDOW = 10_000
"""A call looks at no more results than this."""
FEW = 3_000
"""If an index narrows a filter to fewer documents than this, all of them are looked at, wherever they lie."""


class Position(NamedTuple):
    """One event's results are ordered by `posted_at`, and all events' together by arrival: those are the indexes."""

    posted_at: datetime
    pk: int


class Found(NamedTuple):
    matches: Sequence[AnyRow]  # posted_at, pk, probability, basis, latitude and longitude
    resume: Position | None  # None at the end; otherwise there may be more, even if there were few matches


_POSITION = (results.c.posted_at, results.c.document_pk.label("pk"))
_MATCHES = (
    select(*_POSITION, results.c.probability, results.c.basis, documents.c.latitude, documents.c.longitude)
    .join_from(results, documents)
    .where(documents.c.withdrawn_at.is_(None))
)


def newest(tx: Tx, wanted: Filter, limit: int, after: Position | None = None) -> Found:
    key = [results.c.document_pk] if wanted.event_id is None else [results.c.posted_at, results.c.document_pk]
    order = [column.desc() for column in key]

    def at(position: Position) -> ColumnElement[Any]:
        values = [position.pk] if wanted.event_id is None else position
        return tuple_(*(literal(value, column.type) for value, column in zip(values, key, strict=True)))

    ahead = [tuple_(*key) < at(after)] if after else []
    query = _MATCHES.where(*wanted.conditions(), *ahead)
    edge = None
    if (few := _few_matches(tx, wanted)) is not None:
        query = query.where(among(tx, results.c.document_pk, few))
    else:
        walk = select(*_POSITION).where(*ahead).order_by(*order)
        if wanted.event_id is not None:
            by_index = results.c.event_id == wanted.event_id
            walk = walk.where(by_index, *Filter(None, wanted.since, wanted.until).conditions())
            query = _MATCHES.where(by_index, *replace(wanted, event_id=None).conditions(), *ahead)
        if last := tx.execute(walk.offset(WINDOW - 1).limit(1)).first():
            edge = Position(*last)
            query = query.where(tuple_(*key) >= at(edge))
    matches = tx.execute(query.order_by(*order).limit(limit + 1)).all()
    if len(matches) > limit:
        edge = Position(matches[limit - 1].posted_at, matches[limit - 1].pk)
    return Found(matches[:limit], edge)


def _few_matches(tx: Tx, wanted: Filter) -> list[int] | None:
    if wanted.verdict:
        marked = select(verdicts.c.document_pk).where(verdicts.c.verdict == wanted.verdict)
        if len(pks := list(tx.scalars(marked.limit(FEW)))) < FEW:
            return pks
    if wanted.words and len(pks := fulltext.some(tx, wanted.words.stems, FEW)) < FEW:
        return pks
    return None


def least_sure(tx: Tx, event_id: int | None, limit: int) -> list[int]:
    """Keys of the documents with the lowest probability among the newest that no person has labelled."""
    unlabelled: Select[Any] = select(results.c.document_pk, results.c.probability).where(results.c.basis.not_in(STRONG))
    if event_id is not None:
        unlabelled = unlabelled.where(results.c.event_id == event_id).order_by(results.c.posted_at.desc())
    recent = unlabelled.order_by(results.c.document_pk.desc()).limit(WINDOW).subquery()
    return list(tx.scalars(select(recent.c[0]).order_by(recent.c.probability, recent.c[0].desc()).limit(limit)))


def confident(tx: Tx, event_id: int | None, least: float, limit: int) -> list[int]:
    """Keys of the newest documents that the model gives to this event, or any, with at least this probability."""
    recent: Select[Any] = select(results.c.document_pk, results.c.event_id, results.c.probability, results.c.basis)
    if event_id is not None:
        recent = recent.where(results.c.event_id == event_id).order_by(results.c.posted_at.desc())
    window = recent.order_by(results.c.document_pk.desc()).limit(WINDOW).subquery().c
    sure = window.event_id != NONE_ID, window.probability >= least, window.basis.not_in(STRONG)
    return list(tx.scalars(select(window.document_pk).where(*sure).order_by(window.document_pk.desc()).limit(limit)))


def unclassified(tx: Tx, limit: int) -> list[int]:
    """Keys of the newest documents that have neither a result nor a label."""
    recent = select(backlog.c.document_pk).order_by(backlog.c.document_pk.desc()).limit(WINDOW).subquery()
    known = [exists().where(table.c.document_pk == recent.c[0]) for table in (results, current_labels)]
    return list(tx.scalars(select(recent).where(*(~each for each in known)).order_by(recent.c[0].desc()).limit(limit)))
