"""Latitudes and longitudes as people and cameras write them."""

import re
from typing import Any

from monitor.documents.fields import to_plain
from monitor.files.cells import NO_VALUE

_HEMISPHERES = {"latitude": {"N": 1, "S": -1}, "longitude": {"E": 1, "W": -1}}
_PLAIN = str.maketrans({",": ".", "−": "-", "–": "-", "º": "°", "′": "'", "’": "'", "″": '"', "”": '"'})
_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
_COMPASS = re.compile(rf"""([NSEW]?) ?{_NUMBER}(?: ?°(?: ?{_NUMBER}'(?: ?{_NUMBER}")?)?)? ?([NSEW]?)""")


def read_degrees(value: Any, field: str) -> Any:
    """Decimal degrees if the spelling is a known one. Anything else is left for the document to refuse.

    >>> read_degrees("−71,5", "longitude"), read_degrees("33°30'S", "latitude")
    (-71.5, -33.5)
    """
    if not isinstance(value, str) or "_" in value:
        return value
    text = to_plain(value.translate(_PLAIN)).strip()
    if not text or text in NO_VALUE:
        return None
    try:
        return float(text.removesuffix("°"))
    except ValueError:
        parts = _COMPASS.fullmatch(text.upper())
    if parts and (hemisphere := parts[1] + parts[5]) in _HEMISPHERES[field]:
        return from_compass(field, hemisphere, *(float(part or 0) for part in parts.group(2, 3, 4)))
    return value


def from_compass(field: str, hemisphere: str, degrees: float, minutes: float, seconds: float) -> float:
    return round(_HEMISPHERES[field][hemisphere] * (degrees + minutes / 60 + seconds / 3600), 7)
