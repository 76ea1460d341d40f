"""What a link to Flickr points at. Nothing is fetched."""

import re
from urllib.parse import unquote

SOURCE = "flickr"

_SITE = r"(?:https?://)?(?:[\w-]+\.)*"
_REST = r"(?:[/?#].*)?"
_ANY = re.compile(rf"{_SITE}(?:flickr\.com|flic\.kr|staticflickr\.com)/.*", re.IGNORECASE)
_PHOTO = re.compile(
    rf"{_SITE}(?:flickr\.com/photos/[^/]+/(\d+){_REST}|staticflickr\.com/(?:\d+/)+(\d+)_\w+\.\w+{_REST})", re.IGNORECASE
)
_SHORT = re.compile(rf"{_SITE}flic\.kr/p/([1-9a-km-zA-HJ-NP-Z]{{1,12}}){_REST}")
_PERSON = re.compile(rf"{_SITE}flickr\.com/(?:photos|people)/(\d+@N\d+)/?(?:[?#].*)?")
_BASE_58 = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ"


def is_link(text: str) -> bool:
    return bool(_ANY.fullmatch(text))


def photo_id(link: str) -> str | None:
    """From a photo's page, its short link or its image file."""
    if short := _SHORT.fullmatch(link):
        return str(sum(_BASE_58.index(digit) * 58**place for place, digit in enumerate(reversed(short[1]))))
    found = _PHOTO.fullmatch(link)
    return (found[1] or found[2]) if found else None


def owner_id(link: str) -> str | None:
    """From a profile or photostream, unless the link has a chosen name in place of the id."""
    found = _PERSON.fullmatch(unquote(link))
    return found[1] if found else None
