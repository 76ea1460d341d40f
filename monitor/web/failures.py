"""Errors as answers: a page for a browser, and `{"detail": "the cause"}` for any other client."""

import logging

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from monitor.documents.fields import to_text
from monitor.errors import NotFound, UserError
from monitor.store import Outage, cause
from monitor.web.rendering import render

log = logging.getLogger(__name__)

EXPECTED = (HTTPException, RequestValidationError, UserError, *Outage)


def wants_page(request: Request) -> bool:
    path = request.scope["path"]
    return "text/html" in request.headers.get("accept", "") and (path == "/api/docs" or not path.startswith("/api/"))


def respond(request: Request, error: Exception) -> Response:
    failure = _as_http(error)
    visitor = getattr(request.state, "visitor", None)
    if visitor and request.app.state.policy.console and wants_page(request):
        return HTMLResponse(render("failure.html", failure=failure, visitor=visitor), failure.status_code)
    return as_json(failure)


def as_json(failure: HTTPException) -> Response:
    return JSONResponse({"detail": to_text(failure.detail)}, failure.status_code, failure.headers)


def _as_http(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: {each['msg']}" for each in error.errors()[:5])
            return HTTPException(422, "; ".join(faults))
        case UserError():
            return HTTPException(404 if isinstance(error, NotFound) else 400, str(error))
    log.error("A request failed, because the database did: %s", cause(error))
    return HTTPException(503, "The database is not answering. Try again in a moment.", {"Retry-After": "5"})
