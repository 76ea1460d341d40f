"""The JSON API. The console's pages make their changes through it too."""

from typing import Any

from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer

from monitor.web.api import checks, discovery, documents, events, labels, models
from monitor.web.api.shapes import Failure

MODULES = (events, checks, documents, labels, discovery, models)
DESCRIPTION = (
    "Times are UTC. A list that can be long has `items` and `next`: pass `next` as `cursor` until it is null, even "
    "after a short or empty page. An error has its cause in `detail`."
)


def install(app: FastAPI) -> None:
    app.title, app.version, app.description = "bmm-monitor", "1", DESCRIPTION
    # This only documents the token. `monitor.web.access` checks it.
    token = Security(HTTPBearer(auto_error=False, description="From `monitor tokens add`. Not needed on loopback."))
    failure: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure, "description": "The request was refused."}}
    for module in MODULES:
        app.include_router(module.routes, prefix="/api", dependencies=[token], responses=failure)
    app.add_api_route("/api/openapi.json", app.openapi, include_in_schema=False)
