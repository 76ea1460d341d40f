"""Flickr's public feed: the 20 newest photos with some tags. It needs no key."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import orjson

from monitor.documents.document import Document
from monitor.settings import Settings
from monitor.sources.flickr.records import document_from_photo

_OPENING = re.compile(r"\s*<p>.{0,1000}?</p>\s*<p><a [^<]*<img [^<]*</a></p>", re.DOTALL)  # "X posted a photo:"


def url(settings: Settings, parameters: Mapping[str, str]) -> str:
    query = urlencode({**parameters, "format": "json", "nojsoncallback": 1})
    return f"{str(settings.flickr_url).rstrip('/')}/services/feeds/photos_public.gne?{query}"


def documents(body: bytes) -> list[Document]:
    """Raises `ValueError` if the body is not the feed."""
    try:
        return [_document(item) for item in orjson.loads(body)["items"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError("the reply is not Flickr's public feed") from None


def _document(item: Mapping[str, Any]) -> Document:
    description = item.get("description") or ""
    opening = _OPENING.match(description)
    return document_from_photo(
        {
            "id": item["link"].rstrip("/").rpartition("/")[2],
            "owner": item.get("author_id"),
            "title": item.get("title"),
            "description": description[opening.end() if opening else 0 :],
            "tags": item.get("tags"),
            "datetaken": item.get("date_taken"),
            "dateupload": item["published"],
            "lastupdate": item["published"],  # so that the API's fuller record of the photo is never the older one
            "url_s": (item.get("media") or {}).get("m"),
        }
    )
