"""The overview, an event's page, its spot check and its briefing."""

from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from monitor import typed
from monitor.analysis import briefing, browsing, findings, overview, review, status
from monitor.analysis.survey import MOST_SURVEYED, survey
from monitor.discovery import alerts
from monitor.events import spot_checks
from monitor.sources import collection
from monitor.store import NONE_ID
from monitor.store.documents import backlog, documents
from monitor.store.events import listings, timelines
from monitor.web.context import Chosen, Cursor, Db, ThisEvent, Time
from monitor.web.pages.showing import noting, show
from monitor.web.rendering import BRIEFING_POLICY, briefing_page

routes = APIRouter()

MOST_ALERTS = 5
MOST_WAITING = 100_000


@routes.get("/")
def overview_page(request: Request, db: Db) -> HTMLResponse:
    with db.read() as tx:
        cards, others = overview.events(tx)
        facts = {
            "alerts": alerts.latest(tx, request.app.state.service.settings, MOST_ALERTS + 1, only_open=True),
            "collection": collection.health(tx),
            "training": review.training(tx),
            "has_documents": documents.newest_pk(tx) > 0,
            "waiting": backlog.size(tx, MOST_WAITING),
            "unsorted": timelines.total(tx, NONE_ID),
        }
    displayed = [each for card in cards for each in (*card["photos"], card["latest"]) if each]
    limits = {"most_alerts": MOST_ALERTS, "most_waiting": MOST_WAITING}
    return show(request, "overview.html", displayed, cards=cards, others=others, **facts, **limits)


@routes.get("/events/{event}")
def event_page(request: Request, db: Db, event: ThisEvent, chosen: Chosen, cursor: Cursor = None) -> HTMLResponse:
    chosen = replace(chosen, event_id=event.id)
    with db.read() as tx:
        limit = browsing.MOST_FOLDED if cursor else MOST_SURVEYED
        found = listings.newest(tx, chosen, limit, browsing.position(cursor))
        page = browsing.folded_page(tx, found)
        facts = {
            "event": status.event_summaries(tx, [event])[0],
            "survey": None if cursor else survey(tx, event.id, chosen, found),
            "checked": spot_checks.measured(tx, event.id),
            "checking": None in spot_checks.latest(tx, event.id).values(),
            "findings": None if cursor or event.id == NONE_ID else findings.of_event(tx, event),
            "next": browsing.cursor(page.resume),
            "searched_to": page.resume and page.resume.posted_at,
        }
    return show(request, "event.html", page.documents, documents=page.documents, **facts)


@routes.get("/events/{event}/spot-check")
def spot_check_page(request: Request, db: Db, event: ThisEvent) -> HTMLResponse:
    with db.read() as tx:
        judgements = spot_checks.latest(tx, event.id)
        drawn, checked = browsing.fetch(tx, judgements), spot_checks.measured(tx, event.id)
    facts = {"event": event, "drawn": drawn, "judgements": judgements, "checked": checked, "size": spot_checks.SIZE}
    return show(request, "spot_check.html", drawn, **facts)


@routes.get("/events/{event}/briefing")
def briefing_of_event(
    request: Request, db: Db, event: ThisEvent, since: Time = None, until: Time = None, timezone: str = ""
) -> HTMLResponse:
    period = typed.moment(since), typed.moment(until, end_of_day=True)
    with db.read() as tx:
        made = briefing.brief(tx, request.app.state.service.settings, event, *period)
    return HTMLResponse(
        briefing_page(made, timezone or "UTC"),
        headers={"Content-Security-Policy": f"{BRIEFING_POLICY}; frame-ancestors 'none'"},
        background=noting(request, [*(photo for photo, _ in made.photos), *made.posts]),
    )
