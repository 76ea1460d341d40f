"""What every page does: fill in a template, and note which documents it has shown."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from starlette.background import BackgroundTask

from monitor.analysis.browsing import Shown
from monitor.store import Catalogue
from monitor.store.collection import rechecks
from monitor.web.rendering import render


def show(request: Request, template: str, displayed: Iterable[Shown] = (), **values: Any) -> HTMLResponse:
    """Templates also get `visitor`, `settings`, `tracked`, `asked` (the query string) and `here(**changes)`."""
    service = request.app.state.service

    def here(path: str = request.url.path, **changes: object) -> str:
        """This address from its first page on, with parameters changed or, by None, removed."""
        merged = {**request.query_params, "cursor": None, **changes}
        return f"{path}?{urlencode({name: value for name, value in merged.items() if value})}".removesuffix("?")

    with service.db.read() as tx:
        tracked = Catalogue(tx).tracked
    common = {"visitor": request.state.visitor, "settings": service.settings, "asked": request.query_params}
    page = render(template, here=here, tracked=tracked, **common, **values)
    return HTMLResponse(page, background=noting(request, displayed))


def noting(request: Request, displayed: Iterable[Shown]) -> BackgroundTask:
    """Photos that people see are the first to be checked for having gone private."""
    rows = [SimpleNamespace(pk=each["number"], source=each["source"]) for each in displayed]
    return BackgroundTask(rechecks.note_displayed, request.app.state.service.db, rows)
