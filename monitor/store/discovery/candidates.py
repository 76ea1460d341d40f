"""Candidate events and their members."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import delete, exists, func, insert, select, tuple_, update

from monitor.clock import now
from monitor.errors import NotFound
from monitor.store import state
from monitor.store.database import AnyRow, Tx
from monitor.store.discovery import alerts
from monitor.store.events.events import NONE_ID
from monitor.store.events.timelines import VOICES
from monitor.store.schema.discovery import candidate_members as members
from monitor.store.schema.discovery import candidates
from monitor.store.schema.documents import documents
from monitor.store.schema.events import results
from monitor.store.statements import among, insert_rows

LARGEST_ID = 2**31 - 1

_BLANK: dict[str, Any] = {"name": "", "samples": [], "stale": True} | dict.fromkeys(
    ["starts_at", "ends_at", "latitude", "longitude"]
)


class Status(StrEnum):
    OPEN = "open"
    ADOPTED = "adopted"
    DISMISSED = "dismissed"
    MERGED = "merged"


@dataclass(frozen=True)
class Candidate:
    id: int
    status: str
    merged_into: int | None
    event_id: int | None
    created_at: datetime
    stale: bool
    name: str
    documents: int
    owners: int
    starts_at: datetime | None
    ends_at: datetime | None
    first_posted_at: datetime | None
    last_posted_at: datetime | None
    latitude: float | None
    longitude: float | None
    samples: list[int]

    @property
    def title(self) -> str:
        """Its name, or a stand-in if its members have no words."""
        return self.name or f"candidate {self.id}"


def lock(tx: Tx) -> None:
    """Whoever changes candidates calls this first, so that they take turns."""
    state.put(tx, "candidates_lock", True)


def get(tx: Tx, candidate_id: int) -> Candidate:
    """The candidate, or the one that it was merged into."""
    known = 0 < candidate_id <= LARGEST_ID
    if not (row := known and tx.execute(select(candidates).where(candidates.c.id == candidate_id)).first()):
        raise NotFound(f"There is no candidate {candidate_id}. `monitor discover` lists them.")
    return get(tx, row.merged_into) if row.merged_into else Candidate(*row)


def listed(
    tx: Tx, status: Status = Status.OPEN, limit: int = 50, after: tuple[int, int] | None = None
) -> list[Candidate]:
    """Those with the most owners first. For the next page, pass the last one's (owners, id) as `after`."""
    query = select(candidates).where(candidates.c.status == status.value, candidates.c.documents > 0)
    if after:
        query = query.where(tuple_(candidates.c.owners, candidates.c.id) < after)
    query = query.order_by(candidates.c.owners.desc(), candidates.c.id.desc()).limit(limit)
    return [Candidate(*row) for row in tx.execute(query)]


def create(tx: Tx) -> int:
    row = _BLANK | {"status": Status.OPEN.value, "created_at": now(), "documents": 0, "owners": 0}
    return tx.execute(insert(candidates).returning(candidates.c.id), row).scalar_one()


def change(tx: Tx, candidate_id: int, **changes: Any) -> None:
    tx.execute(update(candidates).where(candidates.c.id == candidate_id), changes)


def merge(tx: Tx, candidate_id: int, into: int) -> None:
    tx.execute(update(members).where(members.c.candidate_id == candidate_id).values(candidate_id=into))
    tx.execute(update(candidates).where(candidates.c.merged_into == candidate_id).values(merged_into=into))
    emptied = _BLANK | {"stale": False, "documents": 0, "owners": 0, "last_posted_at": None}
    change(tx, candidate_id, **emptied, status=Status.MERGED.value, merged_into=into)
    change(tx, into, stale=True)
    alerts.move_to_candidate(tx, candidate_id, into)


def remove_if_empty(tx: Tx, candidate_id: int) -> bool:
    """Delete a candidate that has lost every member, unless an alert names it or its id leads to another."""
    if members_of(tx, candidate_id, 1) or alerts.mention_candidate(tx, candidate_id):
        return False
    leads_here = func.coalesce(candidates.c.merged_into, candidates.c.id) == candidate_id
    return bool(tx.execute(delete(candidates).where(leads_here)).rowcount)


def stale(tx: Tx, limit: int) -> list[int]:
    return list(tx.scalars(select(candidates.c.id).where(candidates.c.stale.is_(True)).limit(limit)))


def going_on(tx: Tx, start: datetime, end: datetime, limit: int) -> list[int]:
    """The largest candidates, of any status, whose uploads overlap this time."""
    query = select(candidates.c.id).where(candidates.c.last_posted_at >= start, candidates.c.first_posted_at <= end)
    return list(tx.scalars(query.order_by(candidates.c.owners.desc(), candidates.c.id.desc()).limit(limit)))


def members_of(tx: Tx, candidate_id: int, limit: int | None = None, before_pk: int | None = None) -> list[int]:
    """Keys of its documents, newest first."""
    query = select(members.c.document_pk).where(members.c.candidate_id == candidate_id)
    if before_pk is not None:
        query = query.where(members.c.document_pk < before_pk)
    return list(tx.scalars(query.order_by(members.c.document_pk.desc()).limit(limit)))


def membership(tx: Tx, pks: Collection[int]) -> dict[int, tuple[int, str]]:
    """{document key: (candidate id, its status)}, for those of the documents that have a candidate."""
    query = select(members, candidates.c.status).join_from(members, candidates)
    found = tx.execute(query.where(among(tx, members.c.document_pk, pks)))
    return {row.document_pk: (row.candidate_id, row.status) for row in found}


def totals(tx: Tx, candidate_id: int) -> AnyRow:
    """Its `documents`, `owners`, `first_posted_at` and `last_posted_at`."""
    query = select(
        func.count().label("documents"),
        VOICES.label("owners"),
        func.min(documents.c.posted_at).label("first_posted_at"),
        func.max(documents.c.posted_at).label("last_posted_at"),
    )
    return tx.execute(query.join_from(members, documents).where(members.c.candidate_id == candidate_id)).one()


def add_members(tx: Tx, joining: Mapping[int, int]) -> None:
    insert_rows(tx, members, [{"document_pk": pk, "candidate_id": candidate} for pk, candidate in joining.items()])
    tx.execute(update(candidates).where(among(tx, candidates.c.id, set(joining.values()))).values(stale=True))


def remove_members(tx: Tx, pks: Collection[int]) -> set[int]:
    """Returns the candidates that they have left."""
    leaving = delete(members).where(among(tx, members.c.document_pk, pks))
    left = set(tx.scalars(leaving.returning(members.c.candidate_id)))
    tx.execute(update(candidates).where(among(tx, candidates.c.id, left)).values(stale=True))
    return left


def claimed_members(tx: Tx, candidate_ids: Collection[int]) -> list[int]:
    """Members of these candidates, if still open, that have come to belong to a tracked event."""
    claimed = exists().where(results.c.document_pk == members.c.document_pk, results.c.event_id != NONE_ID)
    query = select(members.c.document_pk).join_from(members, candidates).where(claimed)
    wanted = among(tx, members.c.candidate_id, candidate_ids)
    return list(tx.scalars(query.where(wanted, candidates.c.status == Status.OPEN.value)))


def erase_traces(tx: Tx, pks: Collection[int]) -> None:
    """Clear all that candidates and alerts derived from these documents. Call it before they are deleted or emptied.

    The discovery job then describes the candidates again, from the members that are left.
    """
    alerts.erase_burst_places(tx, pks)
    if membership(tx, pks):
        lock(tx)
        left = remove_members(tx, pks)
        tx.execute(update(candidates).where(among(tx, candidates.c.id, left)).values(_BLANK))
        alerts.erase_candidate_places(tx, left)
