"""Model versions, with the scores and topics of one of them."""

from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from monitor.analysis import browsing, review
from monitor.store.models import models
from monitor.training import versions
from monitor.web.context import LARGEST_ID, Before, Db
from monitor.web.pages.showing import show
from monitor.web.paging import paged

routes = APIRouter()

VERSIONS = 8
DOCUMENTS_A_TOPIC = 3
TOPICS = 9


@routes.get("/models")
def models_page(
    request: Request,
    db: Db,
    model: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    topic: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    cursor: Before = None,
) -> HTMLResponse:
    with db.read() as tx:
        history = paged(versions.history(tx, VERSIONS + 1, cursor), VERSIONS, itemgetter("id"))
        training = review.training(tx)
        model = model or training["model"] or next((each["id"] for each in history["items"]), None)
        mined = versions.topics(tx, model) if model else []
        listed = mined[topic : topic + TOPICS]
        typical = [[row.pk for row, _ in each["documents"][:DOCUMENTS_A_TOPIC]] for each in listed]
        shown = browsing.by_number(tx, [pk for pks in typical for pk in pks])
        facts = {
            "model": model and versions.show(tx, model),
            "fallback": training["model"] and models.forerunner(tx, training["model"]),
            "topics": [
                (each["words"], [shown[pk] for pk in pks if pk in shown])
                for each, pks in zip(listed, typical, strict=True)
            ],
            "topic_starts": range(0, len(mined), TOPICS),
            "first_topic": topic,
        }
    return show(request, "models.html", shown.values(), history=history, training=training, **facts)
