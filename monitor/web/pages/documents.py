"""A document's page and image, the review queue, and the audit trail."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import HTMLResponse

from monitor.analysis import browsing, inspection, review
from monitor.errors import NotFound
from monitor.store.documents import images
from monitor.store.operations import audit
from monitor.web.context import Before, Db, EventId, Model, Number
from monitor.web.pages.showing import show
from monitor.web.paging import paged

routes = APIRouter()

ENTRIES = 50
EVENT_KEYS = "123456789qwertiopdfghlzcvm"
"""For the open events, oldest first. The other letters are the review page's own."""


@routes.get("/documents/{number}")
def document_page(request: Request, db: Db, model: Model, number: Number) -> HTMLResponse:
    document = inspection.inspect(db, model, number)
    return show(request, "document.html", [document], document=document)


@routes.get("/images/{name}")
def image(db: Db, name: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]) -> Response:
    with db.read() as tx:
        data = images.copies(tx, [name]).get(name)
    if data is None:
        raise NotFound("No copy of this image is kept.")
    return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@routes.get("/review")
def review_page(request: Request, db: Db, event_id: EventId) -> HTMLResponse:
    with db.read() as tx:
        queue, training = review.queue(tx, browsing.PHOTOS_A_PAGE, event_id), review.training(tx)
    return show(request, "review.html", queue, queue=queue, training=training, event_id=event_id, keys=EVENT_KEYS)


@routes.get("/training")
def training_panel(request: Request, db: Db) -> HTMLResponse:
    """Just the part of a page that follows a retrain."""
    with db.read() as tx:
        training = review.training(tx)
    return show(request, "training.html", training=training)


@routes.get("/activity")
def activity_page(request: Request, db: Db, cursor: Before = None) -> HTMLResponse:
    with db.read() as tx:
        entries = paged(audit.latest(tx, ENTRIES + 1, cursor), ENTRIES, attrgetter("id"))
    return show(request, "activity.html", entries=entries["items"], next=entries["next"], service=audit.SERVICE)
