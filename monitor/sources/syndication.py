"""The entries of an RSS or Atom feed as documents."""

import calendar
import hashlib
import html
import io
import logging
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import feedparser

from bmm.text import strip_html
from monitor.documents import fields
from monitor.documents.document import Document, parse_document

log = logging.getLogger(__name__)

_IMAGE_TAG = re.compile(r"""<img\s[^<>]*?\bsrc=["']([^"'<>]+)""", re.IGNORECASE)


def site(url: str) -> str:
    """The source of a feed's documents: its host, without `www.`."""
    return (urlsplit(url).hostname or "").removeprefix("www.")


def documents(body: bytes, url: str) -> list[Document]:
    """Raises `ValueError` if the body is no feed. An entry that cannot be a document is logged and left out."""
    try:
        feed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    except Exception:  # feedparser lets errors of many kinds out on broken markup
        raise ValueError("the feed is too malformed to read") from None
    if not (feed.get("version") or feed.entries):
        raise ValueError("the reply is not an RSS or Atom feed")
    found = []
    for entry in feed.entries:
        try:
            found.append(parse_document(_values(entry, url), site(url)[-fields.MAX_SOURCE_LENGTH :]))
        except ValueError as error:
            log.warning("Skipped an entry of the feed from %s: %s.", site(url), error)
    return found


def _values(entry: Any, url: str) -> dict[str, Any]:
    name = entry.get("id") or entry.get("link") or entry.get("title") or ""
    body = next(iter(entry.get("content", ())), entry.get("summary_detail"))
    published, updated = (_seconds(dict.get(entry, f"{key}_parsed")) for key in ("published", "updated"))
    page_url = urljoin(url, entry.link) if entry.get("link") else None
    image_url = next(filter(None, _images(entry, body)), None)
    tags = [tag.term[: fields.MAX_NAME_LENGTH] for tag in entry.get("tags", ()) if tag.get("term")]
    return {
        "id": name if len(name) <= fields.MAX_NAME_LENGTH else hashlib.sha256(name.encode()).hexdigest(),
        "title": _plain_text(entry.get("title_detail"))[: fields.MAX_LINE_LENGTH],
        "description": _plain_text(body)[: fields.MAX_TEXT_LENGTH],
        "tags": tags[: fields.MAX_TAGS],
        "owner": entry.get("author", "")[: fields.MAX_NAME_LENGTH],
        "uploaded_at": published or updated,
        "updated_at": updated,
        "page_url": page_url,
        "image_url": image_url and urljoin(page_url or url, image_url),
        **_position(entry.get("where") or {}),
    }


def _seconds(parsed: Any) -> int | None:
    """A year before the first feeds is a placeholder."""
    return calendar.timegm(parsed) if parsed and 1990 <= parsed.tm_year < 2200 else None


def _plain_text(detail: Any) -> str:
    if not detail:
        return ""
    return fields.to_text(detail.value if detail.type == "text/plain" else strip_html(detail.value)).strip()


def _images(entry: Any, body: Any) -> Iterator[str | None]:
    """Best first: attached pictures, a thumbnail, a picture in the text."""
    for media in [*entry.get("media_content", ()), *entry.get("enclosures", ())]:
        if (media.get("medium") or media.get("type") or "image").startswith("image"):
            yield media.get("url") or media.get("href")
    yield from (thumbnail.get("url") for thumbnail in entry.get("media_thumbnail", ()))
    if inline := body and _IMAGE_TAG.search(body.value):
        yield html.unescape(inline[1])


def _position(where: Any) -> dict[str, float]:
    """From GeoRSS, if it gives a point."""
    if where.get("type") != "Point" or "coordinates" not in where:
        return {}
    longitude, latitude = where["coordinates"][:2]
    return {"latitude": latitude, "longitude": longitude}
