"""Flickr's photo records as documents."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from bmm.text import strip_html
from monitor.documents import fields
from monitor.documents.document import Document, InvalidDocument, parse_document
from monitor.documents.flickr_links import SOURCE

LICENSES = {
    "0": "All Rights Reserved",
    "1": "CC BY-NC-SA 2.0",
    "2": "CC BY-NC 2.0",
    "3": "CC BY-NC-ND 2.0",
    "4": "CC BY 2.0",
    "5": "CC BY-SA 2.0",
    "6": "CC BY-ND 2.0",
    "7": "No known copyright restrictions",
    "8": "United States Government Work",
    "9": "CC0 1.0",
    "10": "Public Domain Mark",
    "11": "CC BY 4.0",
    "12": "CC BY-SA 4.0",
    "13": "CC BY-ND 4.0",
    "14": "CC BY-NC 4.0",
    "15": "CC BY-NC-SA 4.0",
    "16": "CC BY-NC-ND 4.0",
}

_IMAGE_SIZES = ("url_z", "url_m", "url_c", "url_l", "url_n", "url_s")  # 640 pixels, then the next best
_MACHINE_TAG = re.compile(r"\w+:\w+=")


def document_from_photo(record: Mapping[str, Any]) -> Document:
    """The document for one photo of a search, or of a `getInfo` reply. Raises `InvalidDocument`.

    Text is cut to the limits, and a capture time or position that Flickr marks as unknown is left out.
    """
    if not isinstance(record, Mapping):
        raise InvalidDocument(f"expected a Flickr photo, not {fields.quoted(record)}")
    try:
        values = _values(_as_search_record(record) if "dates" in record else record)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InvalidDocument(f"the Flickr photo is malformed: {error}") from None
    return parse_document(values, SOURCE)


def _values(photo: Mapping[str, Any]) -> dict[str, Any]:
    photo_id, owner, license_id = (fields.to_name(photo.get(key)) for key in ("id", "owner", "license"))
    return {
        "id": photo_id,
        "title": _plain_text(photo.get("title"))[: fields.MAX_LINE_LENGTH],
        "description": _plain_text(photo.get("description"))[: fields.MAX_TEXT_LENGTH],
        "tags": _tags(photo.get("tags")),
        "owner": owner,
        "taken_at": _taken_at(photo),
        "uploaded_at": photo.get("dateupload"),
        "updated_at": photo.get("lastupdate"),
        "image_url": next(filter(None, map(photo.get, _IMAGE_SIZES)), None),
        "page_url": owner and f"https://www.flickr.com/photos/{quote(owner, safe='@')}/{quote(photo_id, safe='')}/",
        "license": license_id and LICENSES.get(license_id, f"Flickr licence {license_id}"),
        **_position(photo),
    }


def _as_search_record(info: Mapping[str, Any]) -> dict[str, Any]:
    """`getInfo` nests what a search gives flat. Its tags are taken in the search's spelling, so that both agree."""
    dates, location = info["dates"], info.get("location") or {}
    return {
        **info,
        **{key: location.get(key) for key in ("latitude", "longitude", "accuracy")},
        "owner": (info.get("owner") or {}).get("nsid"),
        "tags": " ".join(_content(tag) for tag in (info.get("tags") or {}).get("tag", ())),
        "datetaken": dates.get("taken"),
        "datetakenunknown": dates.get("takenunknown"),
        "datetakengranularity": dates.get("takengranularity"),
        "dateupload": info.get("dateuploaded") or dates.get("posted"),
        "lastupdate": dates.get("lastupdate"),
    }


def _content(value: Any) -> str:
    return fields.to_text(value.get("_content") if isinstance(value, Mapping) else value)


def _plain_text(value: Any) -> str:
    return fields.to_text(strip_html(_content(value))).strip()


def _tags(value: Any) -> list[str]:
    """Machine tags, such as uploaded:by=instagram, describe software and not the scene."""
    tags = [tag[: fields.MAX_NAME_LENGTH] for tag in _content(value).split()]
    return [tag for tag in tags if not _MACHINE_TAG.match(tag)][: fields.MAX_TAGS]


def _taken_at(photo: Mapping[str, Any]) -> Any:
    """Flickr invents the time when it is unknown, and pads one that is known only to the month or year."""
    if int(photo.get("datetakenunknown") or 0) or int(photo.get("datetakengranularity") or 0):
        return None
    try:
        return fields.to_time(photo.get("datetaken"))
    except ValueError:  # Cameras report dates such as 2013-00-00, and Flickr passes them on.
        return None


def _position(photo: Mapping[str, Any]) -> dict[str, float]:
    position = {key: float(photo.get(key) or 0) for key in ("latitude", "longitude")}
    return position if any(position.values()) and str(photo.get("accuracy")) != "0" else {}
