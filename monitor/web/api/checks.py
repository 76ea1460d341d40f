"""Checking an event: the names and rivals that were learned for it, and spot checks of its list."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from monitor.analysis import browsing, findings
from monitor.events import naming, spot_checks
from monitor.web.api.shapes import Body, Document, Key
from monitor.web.context import Actor, Db, ThisEvent

routes = APIRouter(tags=["Events"])


class NameJudgement(Body):
    name: str
    belongs: bool | None = Field(description="True adds it, false strikes it out, and null leaves it to the model.")


class Judgement(Body):
    document: Key = Field(description="The document's `number`.")
    belongs: bool


class SpotCheck(BaseModel):
    measured: spot_checks.Measured | None = Field(description="The last finished check. Null means unchecked.")
    waiting: list[Document] = Field(description="What is still to be judged in the latest check.")


@routes.get("/events/{event}/names")
def event_names(db: Db, event: ThisEvent) -> findings.Findings:
    """The event's learned names, and the rivals and candidates that are nearest to it."""
    with db.read() as tx:
        return findings.of_event(tx, event)


@routes.post("/events/{event}/names")
def judge_name(db: Db, actor: Actor, event: ThisEvent, judgement: NameJudgement) -> findings.Findings:
    """Add a name or strike one out, and ask for a retrain. A rival's `name` stands for the whole rival."""
    naming.judge(db, event, judgement.name, judgement.belongs, actor)
    return event_names(db, event)


@routes.get("/events/{event}/spot-check", response_model=SpotCheck)
def spot_check(db: Db, event: ThisEvent) -> Any:
    """The measured share of the event's list that is right, with its 95% interval."""
    with db.read() as tx:
        waiting = [pk for pk, belongs in spot_checks.latest(tx, event.id).items() if belongs is None]
        return {"measured": spot_checks.measured(tx, event.id), "waiting": browsing.fetch(tx, waiting)}


@routes.post("/events/{event}/spot-check", response_model=SpotCheck, status_code=201)
def start_spot_check(db: Db, actor: Actor, event: ThisEvent) -> Any:
    """Draw 20 of the event's documents at random, among those that no person has labelled."""
    spot_checks.start(db, event, actor)
    return spot_check(db, event)


@routes.post("/events/{event}/spot-check/judgements", response_model=SpotCheck)
def judge_document(db: Db, actor: Actor, event: ThisEvent, judgement: Judgement) -> Any:
    """Say whether a drawn document is about the event. It is labelled with the event or with `none`."""
    spot_checks.judge(db, event, judgement.document, judgement.belongs, actor)
    return spot_check(db, event)
