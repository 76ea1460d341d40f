"""Labels, the review queue and the audit trail."""

from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from monitor import typed
from monitor.analysis import review
from monitor.errors import NotFound
from monitor.events import labelling
from monitor.store.events import listings
from monitor.store.operations import audit
from monitor.web.api.shapes import Body, Document, Keys, Page
from monitor.web.context import Actor, Before, Db, EventId, Limit
from monitor.web.paging import paged

routes = APIRouter(tags=["Labels"])


class NewLabels(Body):
    event: str = Field(description="An event's name, or `none`.")
    documents: Keys = Field(description="Each document's `number`.")


class LabelIds(Body):
    labels: list[int] = Field(description="Ids of new labels. A document that had this label already gets none.")


class Undo(Body):
    labels: Keys


class Revert(Body):
    actor: str = Field(description="The name in the audit trail.")
    since: str | None = Field(None, description="Only labels from this time on, such as `24h`.")


class TakenBack(BaseModel):
    taken_back: int


class Entry(BaseModel):
    id: int
    created_at: datetime
    actor: str
    action: str
    summary: str


@routes.get("/review", response_model=list[Document])
def review_queue(db: Db, event_id: EventId, limit: Annotated[int, Query(ge=1, le=100)] = 30) -> Any:
    """The documents most worth labelling, best first."""
    with db.read() as tx:
        return review.queue(tx, limit, event_id)


@routes.post("/labels")
def add_labels(db: Db, actor: Actor, new: NewLabels) -> LabelIds:
    """Label documents. Their results follow at once."""
    with db.read() as tx:
        missing = set(new.documents) - {record.pk for record in listings.fetch(tx, new.documents)}
    if missing:
        raise NotFound(f"There is no document number {min(missing)}, so nothing was labelled.")
    return LabelIds(labels=labelling.label(db, new.documents, new.event, actor))


@routes.post("/labels/undo")
def undo_labels(db: Db, actor: Actor, undo: Undo) -> TakenBack:
    """Take labels back, so that whatever each document had before counts again."""
    return TakenBack(taken_back=labelling.undo(db, undo.labels, actor))


@routes.post("/labels/revert")
def revert_labels(db: Db, actor: Actor, revert: Revert) -> TakenBack:
    """Take back what one person has labelled or imported."""
    return TakenBack(taken_back=labelling.revert(db, revert.actor, actor, typed.moment(revert.since)))


@routes.get("/activity", response_model=Page[Entry])
def activity(db: Db, limit: Limit = 100, cursor: Before = None) -> Any:
    """The audit trail, newest first."""
    with db.read() as tx:
        return paged(audit.latest(tx, limit + 1, cursor), limit, attrgetter("id"))
