"""Documents: taking them in, listing and exporting them, and verdicts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from monitor.analysis import browsing, inspection
from monitor.documents import document as posted
from monitor.files import exporting, receiving
from monitor.files.export_formats import MEDIA_TYPES, Format, render
from monitor.store.console import verdicts
from monitor.store.documents import documents as stored
from monitor.web.api.shapes import Body, Document, Page
from monitor.web.context import Actor, Blank, Chosen, Clean, Cursor, Db, EventId, Limit, Model, Number

routes = APIRouter(tags=["Documents"])

CHUNK_BYTES = 2**18

_ONE = posted.Document.model_json_schema()
del _ONE["properties"]["image_hash"]
_ONE["properties"]["label"] = {"type": "string", "description": "An event's name, which is created if need be."}
_BATCH = {
    "required": True,
    "content": {
        "application/json": {"schema": {"anyOf": [_ONE, {"type": "array", "items": _ONE}]}},
        "application/x-ndjson": {"schema": _ONE},
    },
}


class Refusal(BaseModel):
    row: int = Field(description="Counted from 1.")
    cause: str


class Receipt(BaseModel):
    new: int = 0
    replaced: int = 0
    unchanged: int = 0
    outdated: int = Field(0, description="Newer content was there already.")
    forgotten: int = Field(0, description="Dropped, because they were erased on request.")
    labels: int = 0
    refused: list[Refusal]


class Opinion(BaseModel):
    model: int
    probabilities: dict[str, float] = Field(description="Of the likeliest events.")
    words: dict[str, float] = Field(description="Each word's share of the text's evidence.")
    image_share: float
    by_album: bool


class Label(BaseModel):
    id: int
    event: str
    origin: str
    actor: str
    created_at: datetime


class Inspection(Document):
    received_at: datetime
    image_first_seen_at: datetime | None
    verdict_by: str | None
    labels: list[Label] = Field(description="Those that were not taken back, newest first.")
    opinion: Opinion | None = Field(description="What the live model makes of it now.")


class NewVerdict(Body):
    verdict: Annotated[verdicts.Verdict | None, Blank]


async def _body(request: Request) -> bytes:
    return await request.body()


@routes.get("/documents", response_model=Page[Document])
def list_documents(
    db: Db,
    event_id: EventId,
    chosen: Chosen,
    id: Annotated[
        str | None, Clean, Query(description="Look this id up in every source, in place of a filter.")
    ] = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Any:
    """Documents that have a result, newest first: an event's by `posted_at`, and all together by arrival."""
    with db.read() as tx:
        if id:
            return {"items": browsing.fetch(tx, [row.pk for row in stored.named(tx, [id])]), "next": None}
        page = browsing.page(tx, replace(chosen, event_id=event_id), limit, cursor)
    return {"items": page.documents, "next": browsing.cursor(page.resume)}


@routes.post("/documents", status_code=202, openapi_extra={"requestBody": _BATCH})
def add_documents(db: Db, actor: Actor, body: Annotated[bytes, Depends(_body)]) -> Receipt:
    """Store one document, a list or JSON Lines, up to 10,000 and 16 MiB. Sending one again changes nothing.

    Rows that are not valid are listed in `refused`, and the others are kept. If none is valid, the answer is 400.
    """
    counts, refused = receiving.receive(db, body, actor)
    return Receipt(**counts, refused=[Refusal(row=row, cause=cause) for row, cause in refused])


@routes.get("/documents/{number}", response_model=Inspection)
def show_document(db: Db, model: Model, number: Number) -> Any:
    """One document with its labels, and the live model's probabilities and reasons."""
    return inspection.inspect(db, model, number)


@routes.put("/documents/{number}/verdict", status_code=204)
def give_verdict(db: Db, actor: Actor, number: Number, new: NewVerdict) -> None:
    """Say whether the document is true, apart from which event it is about. Null removes the verdict."""
    with db.write() as tx:
        verdicts.mark(tx, number, new.verdict, actor)


@routes.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def export(db: Db, event_id: EventId, chosen: Chosen, format: Format = "jsonl") -> StreamingResponse:
    """Every matching result with its document, as a stream."""
    pieces = render(exporting.export(db, replace(chosen, event_id=event_id)), format)
    headers = {"Content-Disposition": f'attachment; filename="results.{format}"'}
    return StreamingResponse(_chunks(pieces), headers=headers, media_type=MEDIA_TYPES[format])


def _chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each piece of a response costs a switch of threads, which takes longer than writing a record."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
