"""The shapes that several parts of the API share."""

from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from monitor.analysis.browsing import LARGEST_KEY
from monitor.store.console.verdicts import Verdict

T = TypeVar("T")

Key = Annotated[int, Field(ge=1, le=LARGEST_KEY)]
Keys = Annotated[list[Key], Field(min_length=1, max_length=2000)]


class Body(BaseModel):
    """A request. A key that means nothing is an error, since it is likely a misspelled one."""

    model_config = ConfigDict(extra="forbid")


class Failure(BaseModel):
    detail: str = Field(description="The cause, in plain words.")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The cursor of the next page; null at the end.")


class Event(BaseModel):
    id: int
    name: str
    state: str = Field(description="`open` or `closed`.")
    query: str | None
    notes: str
    starts_at: datetime | None
    ends_at: datetime | None
    latitude: float | None
    longitude: float | None
    radius_km: float | None
    created_at: datetime
    closed_at: datetime | None
    documents: int = Field(description="Those that have aged out still count.")
    labels: int
    weak_labels: int


class Document(BaseModel):
    """A document with its current result, whose fields are null until it has one."""

    number: int = Field(description="Names the document in this installation's paths.")
    source: str
    id: str
    event: str | None = Field(description="An event's name, or `none`.")
    probability: float | None = Field(description="That it is about this event; not that it is true.")
    model: int | None
    revision: int | None
    basis: str | None = Field(description="`model`, or the origin of the label that decides.")
    predicted: str | None = Field(description="The model's own answer, whatever the label.")
    label: str | None
    verdict: Verdict | None
    title: str
    description: str = Field(description="As its source gave it, so it may hold HTML.")
    tags: list[str]
    owner: str | None
    taken_at: datetime | None
    uploaded_at: datetime | None
    posted_at: datetime = Field(description="Its place on a timeline: uploaded, else taken, else received.")
    latitude: float | None
    longitude: float | None
    image_url: str | None
    page_url: str | None
    license: str | None
    image_state: str | None
    image_error: str | None
    picture: str | None = Field(description="The path of the working copy, or Flickr's once that has aged out.")
