"""Model versions, retraining, and how things stand."""

from datetime import datetime
from operator import itemgetter
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from monitor.analysis import review, status
from monitor.store.models import retrains
from monitor.store.operations import audit
from monitor.training import versions
from monitor.web.api.shapes import Page
from monitor.web.context import Actor, Before, Db, Id, Limit
from monitor.web.paging import paged

routes = APIRouter(tags=["Models"])


class Model(BaseModel):
    id: int
    status: str = Field(description="`live`, `passed`, `refused`, `damaged` or `retired`.")
    reason: str = Field(description="Why it did or did not go live.")
    created_at: datetime
    validated: bool
    preset: str
    seed: int
    seconds: float
    events: list[str]
    labels: dict[str, int]
    weak_labels: int
    unlabelled: int
    held_out: int
    round_errors: list[float]
    scores: dict[str, Any] | None = Field(description="`accuracy`, `macro_f1`, `per_event` and `confusion`.")


class Topic(BaseModel):
    words: dict[str, float]
    documents: dict[int, float] = Field(description="The topic's share of each document, by `number`.")


class Training(BaseModel):
    state: str = Field(description="`idle`, `requested` or `running`.")
    outcome: str | None
    summary: str | None = Field(description="What came of the last retrain.")
    finished_at: datetime | None
    model: int | None = Field(description="The live one.")
    new_labels: int = Field(description="Changes that the live model has not learned from.")


@routes.get("/models", response_model=Page[Model])
def list_models(db: Db, limit: Limit = 20, cursor: Before = None) -> Any:
    """Model versions, newest first."""
    with db.read() as tx:
        return paged(versions.history(tx, limit + 1, cursor), limit, itemgetter("id"))


@routes.get("/models/{model}", response_model=Model)
def show_model(db: Db, model: Id) -> Any:
    """A model's decision, held-out scores and boosting rounds."""
    with db.read() as tx:
        return versions.show(tx, model)


@routes.get("/models/{model}/topics")
def model_topics(db: Db, model: Id) -> list[Topic]:
    """Each mined topic's top words and documents."""
    with db.read() as tx:
        mined = versions.topics(tx, model)
    return [Topic(words=dict(t["words"]), documents={row.pk: share for row, share in t["documents"]}) for t in mined]


@routes.post("/models/{model}/activate", response_model=Model)
def activate_model(db: Db, actor: Actor, model: Id) -> Any:
    """Make a model the live one, even if it was refused."""
    versions.activate(db, model, actor)
    return show_model(db, model)


@routes.post("/models/rollback", response_model=Model)
def roll_back(db: Db, actor: Actor) -> Any:
    """Go back to the model that served before the live one."""
    return show_model(db, versions.rollback(db, actor))


@routes.get("/retrain", response_model=Training)
def training_state(db: Db) -> Any:
    """Whether a retrain is waiting or running, and what came of the last one."""
    with db.read() as tx:
        return review.training(tx)


@routes.post("/retrain", response_model=Training, status_code=202)
def request_retrain(db: Db, actor: Actor) -> Any:
    """Have `monitor run` or `monitor retrainer` train as soon as it can."""
    with db.write() as tx:
        retrains.request(tx, f"{actor} asked for it")
        audit.record(tx, actor, "retrain requested", "Asked for a retrain")
        return review.training(tx)


@routes.get("/status", tags=["Service"])
def service_status(db: Db) -> dict[str, Any]:
    """What is stored, what is waiting, and which model is live, as in `monitor status`."""
    with db.read() as tx:
        return status.overall(tx)
