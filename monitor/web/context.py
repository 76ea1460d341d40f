"""What routes ask for in their signatures."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from pydantic import BeforeValidator, Field

from monitor import typed
from monitor.analysis import browsing
from monitor.documents.fields import to_text
from monitor.events import tracking
from monitor.pipeline.live_model import LiveModel
from monitor.store import Catalogue, Database, Event
from monitor.store.console.verdicts import Verdict
from monitor.store.discovery.candidates import LARGEST_ID
from monitor.store.events.listings import Filter


async def _database(request: Request) -> Database:
    return request.app.state.service.db


async def _model(request: Request) -> LiveModel:
    return request.app.state.service.handler.model


async def _actor(request: Request) -> str:
    return request.state.visitor.name


Db = Annotated[Database, Depends(_database)]
Model = Annotated[LiveModel, Depends(_model)]
Actor = Annotated[str, Depends(_actor)]

Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Number = Annotated[int, Path(ge=1, le=browsing.LARGEST_KEY, description="The document's `number`.")]
Limit = Annotated[int, Query(ge=1, le=500, description="The most items on a page.")]
Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Before = Annotated[int | None, Query(ge=1, le=LARGEST_ID, description="The `next` of the page before.")]
EventName = Annotated[str | None, Query(description="An event's name, or `none`.")]
Time = Annotated[str | None, Query(description="A date or time (UTC), or how long ago: `24h`, `7d`.")]

Blank = BeforeValidator(lambda value: None if value == "" else value)
"""A form sends the fields that were left empty too."""
Clean = BeforeValidator(lambda value: to_text(value) if isinstance(value, str) else value)


def _event(db: Db, event: Annotated[str, Path(description="The event's id or, unless it is a number, name.")]) -> Event:
    with db.read() as tx:
        catalogue = Catalogue(tx)
    try:
        return catalogue[int(event) if event.isascii() and event.isdigit() else -1]
    except (KeyError, ValueError):
        return tracking.lookup(catalogue, event)


def _filter(
    since: Time = None,
    until: Time = None,
    min_probability: Annotated[
        Annotated[float, Field(ge=0, le=1)] | None, Blank, Query(description="Only results at least this sure.")
    ] = None,
    text: Annotated[str | None, Query(description="Words that must all occur; `-word` excludes.")] = None,
    area: Annotated[str | None, Query(description="`south,west,north,east` in degrees.")] = None,
    verdict: Annotated[Verdict | None, Blank, Query()] = None,
) -> Filter:
    return browsing.wanted(since, until, min_probability, text, area, verdict)


def _event_id(db: Db, event: EventName = None) -> int | None:
    if not event:
        return None
    with db.read() as tx:
        return tracking.lookup(Catalogue(tx), event).id


def _limits(
    since: Time = None,
    until: Time = None,
    near: Annotated[str | None, Query(description="`latitude,longitude` or `latitude,longitude,km`.")] = None,
) -> dict[str, Any]:
    return {"starts_at": typed.moment(since), "ends_at": typed.moment(until, end_of_day=True)} | typed.place(near)


Limits = Annotated[dict[str, Any], Depends(_limits)]
ThisEvent = Annotated[Event, Depends(_event)]
EventId = Annotated[int | None, Depends(_event_id)]
Chosen = Annotated[Filter, Depends(_filter)]
"""A filter for all events; `dataclasses.replace` narrows it to one."""
