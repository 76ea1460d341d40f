"""Decides who is asking and whether they may, before any route runs or any body is read.

Everything is closed unless it is listed here, and every method but GET and HEAD counts as a write.
"""

import ipaddress
import secrets
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote, urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from monitor.errors import UserError
from monitor.settings import Settings
from monitor.store import Database, Outage
from monitor.store.console import tokens
from monitor.web import failures

COOKIE = "monitor_token"
HEALTH = ("/healthz", "/readyz")
DOORS = ("/sign-in", "/sign-out")
READS = ("GET", "HEAD")
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


class Visitor(NamedTuple):
    name: str  # as it goes into the audit trail
    read_only: bool
    signed_in: bool = True


LOCAL = Visitor(tokens.LOCAL, read_only=False, signed_in=False)
STRANGER = Visitor("", read_only=True, signed_in=False)


@dataclass(frozen=True)
class Policy:
    db: Database
    settings: Settings
    on_loopback: bool
    console: bool

    @property
    def needs_token(self) -> bool:
        proxied = self.console and self.settings.public_url and not _is_loopback(_hostname(self.settings.public_url))
        return bool(proxied) or not self.on_loopback

    def require_credentials(self) -> None:
        """Refuse to start where a token is needed and none exists."""
        if not self.needs_token or self.settings.admin_token or (self.settings.metrics_token and not self.console):
            return
        with self.db.read() as tx:
            if tokens.listed(tx):
                return
        where = self.settings.public_url if self.on_loopback else self.settings.host
        variable = "MONITOR_ADMIN_TOKEN" if self.console else "MONITOR_METRICS_TOKEN"
        raise UserError(
            f"Others can reach {where}, and there is no token. Run `monitor tokens add NAME`, or set {variable}."
        )

    def holder(self, secret: str, path: str = "/") -> Visitor | None:
        for setting, visitor in (
            (self.settings.admin_token, Visitor(tokens.ADMIN, read_only=False)),
            (self.settings.metrics_token if path == "/metrics" else None, Visitor("metrics", read_only=True)),
        ):
            if setting and secrets.compare_digest(tokens.digest(secret), tokens.digest(setting.get_secret_value())):
                return visitor
        with self.db.read() as tx:
            token = tokens.find(tx, secret)
        return Visitor(token.name, token.read_only) if token else None

    def admit(self, request: Request) -> Visitor:
        """Raises `HTTPException` with the reason for a refusal."""
        path, writes = request.scope["path"], request.method not in READS
        if self.on_loopback and not self._knows(request.headers.get("host", "")):
            raise HTTPException(421, "This host name is not the console's. Behind a proxy, set public_url.")
        if writes and self._is_cross_site(request):
            raise HTTPException(403, "Another site may not make changes here.")
        if path in DOORS or (path.startswith("/static/") and not writes):
            return STRANGER
        visitor = self._identify(request)
        if writes and visitor.read_only:
            raise HTTPException(403, f"The token '{visitor.name}' is read-only.")
        return visitor

    def _identify(self, request: Request) -> Visitor:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if visitor := self.holder(secret.strip(), request.scope["path"]):
                return visitor
            raise HTTPException(401, "This token is unknown, or was revoked.", {"WWW-Authenticate": "Bearer"})
        if (cookie := request.cookies.get(COOKIE)) and (visitor := self.holder(unquote(cookie))):
            return visitor
        if self.needs_token or any(name in request.headers for name in PROXY_HEADERS):
            raise HTTPException(401, "Send a token as 'Authorization: Bearer TOKEN'.", {"WWW-Authenticate": "Bearer"})
        return LOCAL

    def _knows(self, host: str) -> bool:
        """Any other name may be a web site's that was pointed at this machine, to read the console from a browser."""
        name = _hostname(f"//{host}")
        return _is_loopback(name) or (bool(name) and name == _hostname(self.settings.public_url or ""))

    def _is_cross_site(self, request: Request) -> bool:
        """Browsers say where a request comes from. Other clients send neither header, and carry no one's cookie."""
        if site := request.headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin, host = request.headers.get("origin"), request.headers.get("host")
        return origin not in (None, f"http://{host}", f"https://{host}", (self.settings.public_url or "").rstrip("/"))


class Guard:
    """Middleware that applies the policy, and leaves the visitor in `request.state`."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and scope["path"] not in HEALTH:
            request = Request(scope)
            try:
                request.state.visitor = await run_in_threadpool(self._policy.admit, request)
            except HTTPException as refusal:
                answer = self._refuse(request, refusal)
            except Outage as error:
                answer = failures.respond(request, error)
        await answer(scope, receive, send)

    def _refuse(self, request: Request, refusal: HTTPException) -> ASGIApp:
        if refusal.status_code == 401 and self._policy.console and failures.wants_page(request):
            wanted = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
            return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
        return failures.as_json(refusal)


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
