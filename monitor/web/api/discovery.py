"""Search, candidate events and alerts."""

from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from monitor.analysis import browsing
from monitor.discovery import alerts, candidates, search
from monitor.sources import collection
from monitor.store.discovery import candidates as stored
from monitor.web.api.events import summary
from monitor.web.api.shapes import Body, Document, Event, Keys, Page
from monitor.web.context import LARGEST_ID, Actor, Before, Db, Id, Limit, Limits
from monitor.web.paging import AfterCandidate, candidate_cursor, paged

routes = APIRouter(tags=["Discovery"])


class Extent(BaseModel):
    name: str
    owners: int
    starts_at: datetime | None
    ends_at: datetime | None
    latitude: float | None
    longitude: float | None


class Group(Extent):
    documents: list[int] = Field(description="Each document's `number`, best first.")


class Findings(BaseModel):
    events: list[Group]
    others: list[int] = Field(description="Documents that match, and belong to none of the events.")
    partial: bool = Field(description="More documents match than were looked at.")


class Candidate(Extent):
    id: int
    status: str
    documents: int
    samples: list[int] = Field(description="The `number` of each of a few typical members.")


class Adoption(Body):
    name: str | None = Field(None, description="The name of a tracked event merges the candidate into that event.")
    query: str | None = None
    new: bool = Field(False, description="Refuse a name that is tracked already.")


class SearchAdoption(Body):
    name: str = Field(description="A new event, or a tracked one to add the documents to.")
    query: str
    documents: Keys


class CandidateMerge(Body):
    into: int = Field(description="The id of the candidate that remains.", ge=1, le=LARGEST_ID)


@routes.get("/search")
def search_documents(db: Db, q: Annotated[str, Query(description="Words to look for.")], limits: Limits) -> Findings:
    """Find stored documents, and group them into events. `monitor search` looks at more of a large store."""
    found = search.search(db, q, **limits)
    groups = [Group(**vars(group), documents=[hit.document.pk for hit in group.hits]) for group in found.events]
    return Findings(events=groups, others=[hit.document.pk for hit in found.others], partial=found.partial)


@routes.post("/search/adopt", response_model=Event)
def adopt_search(db: Db, actor: Actor, adoption: SearchAdoption, limits: Limits) -> Any:
    """Track what a search found, with these documents as weak labels. A new event keeps the search's limits."""
    return summary(db, search.adopt(db, adoption.name, adoption.query, adoption.documents, actor, **limits))


@routes.get("/candidates", response_model=Page[Candidate])
def list_candidates(
    db: Db, after: AfterCandidate, status: Literal["open", "adopted", "dismissed"] = "open", limit: Limit = 100
) -> Any:
    """Events that nobody has named yet, those with the most owners first."""
    with db.read() as tx:
        return paged(stored.listed(tx, stored.Status(status), limit + 1, after), limit, candidate_cursor)


@routes.get("/candidates/{candidate}/documents", response_model=Page[Document])
def candidate_documents(db: Db, candidate: Id, limit: Limit = 100, cursor: Before = None) -> Any:
    """A candidate's members, newest first."""
    with db.read() as tx:
        page = paged(stored.members_of(tx, stored.get(tx, candidate).id, limit + 1, cursor), limit, int)
        return page | {"items": browsing.fetch(tx, page["items"])}


@routes.post("/candidates/{candidate}/adopt", response_model=Event)
def adopt_candidate(db: Db, actor: Actor, candidate: Id, adoption: Adoption | None = None) -> Any:
    """Track a candidate, with its members as weak labels."""
    return summary(db, candidates.adopt(db, candidate, actor, **(adoption or Adoption()).model_dump()))


@routes.post("/candidates/{candidate}/merge", response_model=Candidate)
def merge_candidate(db: Db, actor: Actor, candidate: Id, merge: CandidateMerge) -> Any:
    """Join two candidates that are one event."""
    return candidates.merge(db, candidate, merge.into, actor)


@routes.post("/candidates/{candidate}/dismiss", response_model=Candidate)
def dismiss_candidate(db: Db, actor: Actor, candidate: Id) -> Any:
    """Hide a candidate, so that it is not proposed again."""
    return candidates.dismiss(db, candidate, actor)


@routes.post("/candidates/{candidate}/restore", response_model=Candidate)
def restore_candidate(db: Db, actor: Actor, candidate: Id) -> Any:
    """Take a dismissal back."""
    return candidates.restore(db, candidate, actor)


@routes.get("/alerts", response_model=Page[alerts.Notice], tags=["Service"])
def list_alerts(request: Request, db: Db, only_open: bool = False, limit: Limit = 100, cursor: Before = None) -> Any:
    """Alerts, newest first. An open one is neither acknowledged nor muted."""
    with db.read() as tx:
        found = alerts.latest(tx, request.app.state.service.settings, limit + 1, cursor, only_open=only_open)
    return paged(found, limit, attrgetter("id"))


@routes.post("/alerts/{alert}/acknowledge", status_code=204, tags=["Service"])
def acknowledge_alert(db: Db, actor: Actor, alert: Id) -> None:
    """Take an alert off the overview."""
    alerts.acknowledge(db, [alert], actor)


@routes.get("/collection", tags=["Service"])
def collection_health(db: Db) -> collection.Health:
    """Whether collection works, with its limits and latest gaps."""
    with db.read() as tx:
        return collection.health(tx)
