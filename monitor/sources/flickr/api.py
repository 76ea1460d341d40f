"""Calls to Flickr's API: each is paid from the shared budget, and each failure says what to do about it."""

import logging
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

import flickrapi
import requests

from monitor import backoff, metrics
from monitor.clock import now
from monitor.documents.document import Document, InvalidDocument
from monitor.errors import UserError
from monitor.settings import Settings
from monitor.sources.collection import LIMITS
from monitor.sources.downloads import USER_AGENT
from monitor.sources.flickr.records import document_from_photo
from monitor.store import Database
from monitor.store.collection import call_budget
from monitor.store.collection.call_budget import Share

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30
EXTRAS = "description,license,date_upload,date_taken,last_update,geo,tags,media,url_z,url_m,url_s"
SIZES = ("Medium 640", "Medium", "Small")

_BAD_KEY = {96, 97, 100}  # the first two mean a wrong or missing signature
_BAD_REQUEST = {1, 2, 3, 4, 5, 11, 12, 17, 18}
_UNAVAILABLE = re.compile("not currently available|unavailable", re.IGNORECASE)
_NOT_PUBLIC = re.compile("not found|permission denied", re.IGNORECASE)


class BadKey(UserError):
    """Flickr does not take the key, so nothing can be collected until an operator mends it."""


class NoCallFree(Exception):
    """The budget is spent, or calls are paused after an error. Nothing was sent."""


class Unavailable(Exception):
    """The call failed, and may well work later."""

    def __init__(self, cause: str, retry_after: str | None = None, outcome: str = "unavailable") -> None:
        super().__init__(cause)
        self.retry_after, self.outcome = retry_after, outcome


class Refused(Exception):
    """Flickr understood the call, and would refuse it again."""


class Page(NamedTuple):
    documents: list[Document]
    uploads: list[int]  # the upload time of every record, usable or not
    total: int  # Flickr's estimate, over all pages


class Api:
    """For one thread, and one share of the budget. Methods raise the errors above."""

    def __init__(self, db: Database, settings: Settings, share: Share) -> None:
        self._db, self._share, self._calls_per_hour = db, share, settings.flickr_calls_per_hour
        self._key, secret = (
            each.get_secret_value().strip() if each else ""
            for each in (settings.flickr_api_key, settings.flickr_api_secret)
        )
        self.failures = 0  # in a row
        self._client = flickrapi.FlickrAPI(
            self._key, secret, format="parsed-json", store_token=False, timeout=TIMEOUT_SECONDS
        )
        self._client.REST_URL = f"{str(settings.flickr_url).rstrip('/')}/services/rest/"
        session = self._client.flickr_oauth.session = requests.Session()
        session.headers["User-Agent"] = USER_AGENT
        session.hooks["response"].append(_check_status)  # flickrapi would drop the status and log the body

    def is_free(self) -> bool:
        with self._db.read() as tx:
            return not call_budget.wait(tx, self._share, self._calls_per_hour)

    def search(self, parameters: Mapping[str, Any]) -> Page:
        """Oldest upload first."""
        return _page(
            self._call("photos.search", "photos", extras=EXTRAS, media="photos", sort="date-posted-asc", **parameters)
        )

    def recent(self, number: int) -> list[Document]:
        return _page(self._call("photos.getRecent", "photos", extras=EXTRAS, per_page=number)).documents

    def photo(self, photo_id: str) -> dict[str, Any] | None:
        """The photo's record, or None if it was deleted or made private."""
        try:
            return self._call("photos.getInfo", "photo", photo_id=photo_id)
        except Refused as error:
            if _NOT_PUBLIC.search(str(error)):  # the same code also stands for a malformed call
                return None
            raise

    def image_url(self, photo_id: str) -> str | None:
        sizes = self._call("photos.getSizes", "sizes", photo_id=photo_id).get("size", ())
        return next((size["source"] for label in SIZES for size in sizes if size["label"] == label), None)

    def echo(self) -> None:
        self._call("test.echo", None)

    def _call(self, method: str, part: str | None, **parameters: Any) -> dict[str, Any]:
        with self._db.write() as tx:
            if not call_budget.spend(tx, self._share, self._calls_per_hour):
                raise NoCallFree
        try:
            reply = self._send(method, part, parameters)
        except Unavailable as error:
            self._back_off(error)
            raise
        except (BadKey, Refused) as error:
            metrics.FLICKR_CALLS.labels("bad_key" if isinstance(error, BadKey) else "refused").inc()
            raise
        self.failures = 0
        metrics.FLICKR_CALLS.labels("ok").inc()
        return reply

    def _send(self, method: str, part: str | None, parameters: Mapping[str, Any]) -> dict[str, Any]:
        try:
            reply = self._client.do_flickr_call(f"flickr.{method}", **parameters)
            return dict(reply[part] if part else reply)
        except flickrapi.FlickrError as error:
            said = str(error).removeprefix("Error: ").replace(self._key, "[key]")[:200]
            if error.code in _BAD_KEY:
                raise _bad_key(f"error {said}") from None
            final = error.code in _BAD_REQUEST and not _UNAVAILABLE.search(said)
            raise (Refused if final else Unavailable)(f"Flickr answered with error {said}") from None
        except requests.RequestException as error:
            raise Unavailable(f"Flickr cannot be reached ({type(error).__name__})") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable("Flickr's reply cannot be read") from None

    def _back_off(self, error: Unavailable) -> None:
        self.failures += 1
        seconds = backoff.for_outside_server(self.failures, error.retry_after)
        metrics.FLICKR_CALLS.labels(error.outcome).inc()
        log.warning("%s. Calls pause for %.0f s.", str(error).rstrip("."), seconds)
        with self._db.write() as tx:
            call_budget.pause(tx, now() + timedelta(seconds=seconds))


def check_key(db: Database, settings: Settings) -> str:
    """One call, to say in a sentence that the key works. Raises `UserError` if it does not. With no key, no call."""
    if not settings.flickr_api_key:
        return LIMITS["public feed"]
    try:
        Api(db, settings, Share.SEARCH).echo()
    except NoCallFree:
        return "The key was not tried: the call budget is spent or paused just now."
    except (Unavailable, Refused) as error:
        raise UserError(f"The key could not be tried: {error}. Check the network, and try again later.") from None
    return "Flickr accepts the key."


def _bad_key(said: str) -> BadKey:
    return BadKey(
        f"Flickr does not accept the API key: {said}. Correct MONITOR_FLICKR_API_KEY and MONITOR_FLICKR_API_SECRET, "
        "or unset the key to follow the public feed."
    )


def _check_status(response: requests.Response, **_: Any) -> None:
    if (status := response.status_code) == 200:
        return
    response.close()
    if status == 401:
        raise _bad_key("HTTP 401")
    outcome = "throttled" if status == 429 else "unavailable"
    raise Unavailable(f"Flickr answered with HTTP {status}", response.headers.get("Retry-After"), outcome)


def _page(photos: Mapping[str, Any]) -> Page:
    try:
        records = photos["photo"]
        uploads, total = [int(record.get("dateupload") or 0) for record in records], int(photos.get("total") or 0)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unavailable("Flickr's reply cannot be read") from None
    documents = []
    for record in records:
        try:
            if record.get("media") != "video":
                documents.append(document_from_photo(record))
        except InvalidDocument as error:
            log.warning("Skipped a Flickr photo: %s.", error)
    return Page(documents, uploads, total)
