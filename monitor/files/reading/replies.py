"""Saved replies of Flickr's API, in the shape of its JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from monitor.documents.fields import quoted
from monitor.files.reading.rows import Fault, Record
from monitor.sources.flickr.records import document_from_photo


def is_from_flickr(value: Mapping[str, Any]) -> bool:
    """Whether an object is a reply, or one photo taken out of a reply."""
    if "id" in value:
        return "secret" in value and "server" in value
    return "stat" in value or isinstance(value.get("photos"), dict)


def reply_records(reply: Mapping[str, Any], where: str) -> Iterator[Record | Fault]:
    """The photos of a search, an album or a `getInfo` call."""
    page = reply.get("photos") or reply.get("photoset") or reply
    photos = page.get("photo") if isinstance(page, dict) else None
    if "id" in reply:
        yield photo_record(reply, where)
    elif reply.get("stat") == "fail":
        yield Fault(where, refusal(reply.get("code"), reply.get("message")))
    elif isinstance(photos, dict):
        yield photo_record(photos, where)
    elif isinstance(photos, list):
        for number, photo in enumerate(photos, 1):
            yield photo_record(photo, f"{where}, photo {number}", page.get("owner"))
    else:
        yield Fault(where, "this Flickr reply holds no photos")


def photo_record(photo: Any, where: str, album_owner: Any = None) -> Record | Fault:
    """An album's photos do not name their owner themselves. A label that was added to the photo is kept."""
    if album_owner and isinstance(photo, dict):
        photo = {"owner": album_owner} | photo
    try:
        return Record(where, dict(document_from_photo(photo), label=photo.get("label")))
    except ValueError as error:
        return Fault(where, str(error))


def refusal(code: Any, message: Any) -> str:
    return f"this is an error reply from Flickr, code {quoted(code)}: {quoted(message)}"
