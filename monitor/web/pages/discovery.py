"""Search, and candidate events."""

from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from monitor.analysis import browsing
from monitor.analysis.browsing import PHOTOS_A_PAGE
from monitor.discovery import search
from monitor.errors import UserError
from monitor.store.discovery import candidates
from monitor.web.context import Before, Db, Id, Limits
from monitor.web.pages.showing import show
from monitor.web.paging import AfterCandidate, candidate_cursor, paged

routes = APIRouter(prefix="/discover")

SAMPLES = 3
GROUPS = PHOTOS_A_PAGE // SAMPLES
MERGE_CHOICES = 50


@routes.get("")
def candidates_page(
    request: Request, db: Db, after: AfterCandidate, status: Literal["open", "dismissed"] = "open"
) -> HTMLResponse:
    with db.read() as tx:
        page = paged(candidates.listed(tx, candidates.Status(status), GROUPS + 1, after), GROUPS, candidate_cursor)
        shown = browsing.by_number(tx, [pk for each in page["items"] for pk in each.samples[:SAMPLES]])
    found = [(each, [shown[pk] for pk in each.samples[:SAMPLES] if pk in shown]) for each in page["items"]]
    return show(request, "discover.html", shown.values(), found=found, next=page["next"], status=status)


@routes.get("/search")
def search_page(request: Request, db: Db, limits: Limits, q: str = "") -> HTMLResponse:
    try:
        findings = search.search(db, q, **limits)
    except UserError as error:
        return show(request, "search.html", findings=None, problem=str(error))
    groups = findings.events[:GROUPS]
    room = PHOTOS_A_PAGE - SAMPLES * len(groups)
    samples = [[row.pk for row in group.samples[:SAMPLES]] for group in groups]
    sampled = [pk for pks in samples for pk in pks]
    hits = [*findings.others, *(hit for group in findings.events for hit in group.hits)]
    best = [hit.document.pk for hit in sorted(hits, key=lambda hit: -hit.score) if hit.document.pk not in sampled]
    with db.read() as tx:
        shown = browsing.by_number(tx, sampled + best[:room])
    found = [(group, [shown[pk] for pk in pks if pk in shown]) for group, pks in zip(groups, samples, strict=True)]
    rest = [shown[pk] for pk in best[:room] if pk in shown]
    return show(request, "search.html", shown.values(), findings=findings, found=found, rest=rest)


@routes.get("/candidates/{candidate}")
def candidate_page(request: Request, db: Db, candidate: Id, cursor: Before = None) -> HTMLResponse:
    with db.read() as tx:
        found = candidates.get(tx, candidate)
        page = paged(candidates.members_of(tx, found.id, PHOTOS_A_PAGE + 1, cursor), PHOTOS_A_PAGE, int)
        members = browsing.fetch(tx, page["items"])
        rivals = [each for each in candidates.listed(tx, limit=MERGE_CHOICES) if each.id != found.id]
    return show(request, "candidate.html", members, candidate=found, members=members, rivals=rivals, next=page["next"])
