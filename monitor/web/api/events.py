"""Tracked events."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from monitor import typed
from monitor.analysis import status, timeline
from monitor.events import tracking
from monitor.store import Database
from monitor.store.events import events
from monitor.web.api.shapes import Body, Event
from monitor.web.context import Actor, Blank, Db, ThisEvent, Time

routes = APIRouter(tags=["Events"])

Optional = Annotated[float | None, Blank]


class Details(Body):
    query: str | None = Field(None, description='Keywords: plain words, "a phrase", and -word to exclude.')
    notes: str | None = None
    starts_at: str | None = Field(None, description="A date or time (UTC), or how long ago: `7d`.")
    ends_at: str | None = Field(None, description="A date counts as a whole day.")
    latitude: Optional = None
    longitude: Optional = None
    radius_km: Optional = None

    def given(self) -> dict[str, Any]:
        values = self.model_dump(exclude_unset=True)
        for name in values.keys() & {"starts_at", "ends_at"}:
            values[name] = typed.moment(values[name], end_of_day=name == "ends_at")
        return values


class NewEvent(Details):
    name: str


class EventChanges(Details):
    name: str = Field("", description="A new name. The old one goes on working.")


class Merge(Body):
    into: str = Field(description="The name of the event that remains.")


class Bar(BaseModel):
    since: datetime
    until: datetime
    documents: int


def summary(db: Database, event: events.Event) -> dict[str, Any]:
    with db.read() as tx:
        return status.event_summaries(tx, [event])[0]


@routes.get("/events", response_model=list[Event])
def list_events(db: Db) -> Any:
    """Every tracked event, by name."""
    with db.read() as tx:
        return status.event_summaries(tx)


@routes.post("/events", response_model=Event, status_code=201)
def add_event(db: Db, actor: Actor, new: NewEvent) -> Any:
    """Track an event. The stored documents that match its keywords belong to it at once, provisionally."""
    return summary(db, tracking.add(db, actor=actor, **new.given()).event)


@routes.get("/events/{event}", response_model=Event)
def show_event(db: Db, event: ThisEvent) -> Any:
    """One event with its counts."""
    return summary(db, event)


@routes.patch("/events/{event}", response_model=Event)
def edit_event(db: Db, actor: Actor, event: ThisEvent, changes: EventChanges) -> Any:
    """Change the fields that are given. Null clears one."""
    return summary(db, tracking.edit(db, event.name, actor, **changes.given()).event)


@routes.post("/events/{event}/merge", response_model=Event)
def merge_event(db: Db, actor: Actor, event: ThisEvent, merge: Merge) -> Any:
    """Move the event's labels and results into another, which is returned."""
    return summary(db, tracking.merge(db, event.name, merge.into, actor))


@routes.post("/events/{event}/close", response_model=Event)
def close_event(db: Db, actor: Actor, event: ThisEvent) -> Any:
    """The event keeps its past and takes no new documents."""
    return summary(db, tracking.close(db, event.name, actor))


@routes.post("/events/{event}/reopen", response_model=Event)
def reopen_event(db: Db, actor: Actor, event: ThisEvent) -> Any:
    """Let a closed event take documents again."""
    return summary(db, tracking.reopen(db, event.name, actor))


@routes.get("/events/{event}/timeline")
def event_timeline(db: Db, event: ThisEvent, since: Time = None, until: Time = None) -> list[Bar]:
    """Counts in equal steps of an hour or more, leaving out a few strays from long before or after the rest."""
    with db.read() as tx:
        line = timeline.of_event(tx, event.id, typed.moment(since), typed.moment(until, end_of_day=True))
    if line is None:
        return []
    return [Bar(since=line.edge(at), until=line.edge(at + 1), documents=n) for at, n in enumerate(line.counts)]
