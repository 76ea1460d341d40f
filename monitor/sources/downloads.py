"""Downloads that run side by side, within limits of time and size. A failing host holds up only its own."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Generic, Literal, TypeVar

import anyio
import httpcore
import httpx
from anyio.from_thread import start_blocking_portal

from monitor import backoff
from monitor.sources.addresses import Forbidden, PublicNetwork, host_of

T = TypeVar("T")

USER_AGENT = "bmm-monitor (event monitoring)"
DEADLINE_SECONDS = 30.0
CONNECT_SECONDS = 8.0
MAX_REDIRECTS = 3
MAX_AT_ONCE = 32

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "identity"}
_BROKEN = (OSError, httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException)

Cause = Literal["refused", "gone", "too_large", "unavailable", "throttled"]


class Failure(Exception):
    """The message never holds the URL, which may carry a token."""

    def __init__(self, cause: Cause, message: str, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.cause, self.retry_after = cause, retry_after

    @property
    def may_pass(self) -> bool:
        return self.cause in ("unavailable", "throttled")


class Downloads(Generic[T]):
    """For one thread, which starts downloads under tags of its choice and collects them later.

    `objection` is asked about every URL, redirects included, and returns why it must not be fetched, or None.
    """

    def __init__(
        self, *, per_host: int, max_bytes: int, private: bool, objection: Callable[[str], str | None] = lambda _: None
    ) -> None:
        self._per_host, self._max_bytes, self._objection = per_host, max_bytes, objection
        self.running: dict[T, tuple[str, Future[bytes]]] = {}
        self._failures: Counter[str] = Counter()
        self._paused_until: dict[str, float] = {}
        self._open = ExitStack()
        self._loop = self._open.enter_context(start_blocking_portal())
        network = None if private else PublicNetwork()
        self._pool = httpcore.AsyncConnectionPool(
            httpx.create_ssl_context(), max_connections=MAX_AT_ONCE, keepalive_expiry=30, network_backend=network
        )
        self._open.enter_context(self._loop.wrap_async_context_manager(self._pool))

    def is_paused(self, host: str) -> bool:
        return self._paused_until.get(host, 0) > time.monotonic()

    def has_room(self, host: str) -> bool:
        """A host that has failed gets one request at a time, until it answers again."""
        most = 1 if self._failures[host] else self._per_host
        in_use = sum(each == host for each, _ in self.running.values())
        return in_use < most and len(self.running) < MAX_AT_ONCE and not self.is_paused(host)

    def start(self, tag: T, url: str) -> None:
        self.running[tag] = host_of(url), self._loop.start_task_soon(self._download, url)

    def finished(self) -> Iterator[tuple[T, bytes | Failure]]:
        for tag in [tag for tag, (_, future) in self.running.items() if future.done()]:
            host, future = self.running.pop(tag)
            outcome: bytes | Failure
            try:
                outcome = future.result()
            except Failure as failure:
                outcome = failure
            if isinstance(outcome, Failure) and outcome.may_pass:
                self._failures[host] += 1
                self._paused_until[host] = time.monotonic() + backoff.for_outside_server(
                    self._failures[host], outcome.retry_after
                )
            else:
                del self._failures[host]
            yield tag, outcome

    def close(self) -> None:
        for _, future in self.running.values():
            future.cancel()
        self._open.close()

    async def _download(self, url: str) -> bytes:
        try:
            with anyio.fail_after(DEADLINE_SECONDS):
                for _ in range(MAX_REDIRECTS + 1):
                    if isinstance(answer := await self._get(url), bytes):
                        return answer
                    url = answer
        except Forbidden as error:
            raise Failure("refused", str(error)) from None
        except TimeoutError:
            raise Failure("unavailable", f"no complete answer within {DEADLINE_SECONDS:.0f} s") from None
        except _BROKEN as error:
            raise Failure("unavailable", f"the host cannot be reached ({type(error).__name__})") from None
        except (httpx.InvalidURL, ValueError):
            raise Failure("refused", "the address is malformed") from None
        raise Failure("gone", f"more than {MAX_REDIRECTS} redirects")

    async def _get(self, address: str) -> bytes | str:
        """The body, or where a redirect leads."""
        if objection := self._objection(address) if host_of(address) else "the address is not an HTTP or HTTPS URL":
            raise Forbidden(objection)
        url = httpx.URL(address)
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        timeouts = {"timeout": {"connect": CONNECT_SECONDS}}
        sent = [(name.encode(), value.encode()) for name, value in (_HEADERS | {"Host": host_of(address)}).items()]
        async with self._pool.stream("GET", target, headers=sent, extensions=timeouts) as response:
            headers = httpx.Headers(response.headers)
            if response.status in (301, 302, 303, 307, 308) and "location" in headers:
                return str(url.join(headers["location"]))
            if (status := response.status) != 200:
                cause: Cause = "throttled" if status == 429 else "unavailable" if status >= 500 else "gone"
                raise Failure(cause, f"the host answered with HTTP {status}", headers.get("retry-after"))
            body = bytearray()
            async for chunk in response.aiter_stream():
                body += chunk
                if len(body) > self._max_bytes:
                    raise Failure("too_large", f"it is larger than the limit of {self._max_bytes // 2**20} MB")
            return bytes(body)
