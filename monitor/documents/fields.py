"""The types of a document's fields: what each accepts, how it is normalised, and its limit.

The limits keep the largest document within one Kafka message of the default size.
"""

import re
import reprlib
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

MAX_SOURCE_LENGTH = 64
MAX_NAME_LENGTH = 256
MAX_LINE_LENGTH = 4_096
MAX_TEXT_LENGTH = 65_536
MAX_TAGS = 256
MAX_EVENT_NAME_LENGTH = 100

YEARS = range(1000, 9999)
"""Years that both databases store and return unchanged, in any time zone."""

# Numbers that are read as Unix time. The gaps keep out dates without separators, such as 20130415 and 201304151449.
_UNIX_SECONDS = (1e8, 1e10)
_UNIX_MILLISECONDS = (2.2e11, 1e13)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLACEHOLDER_DATES = ("0000-", "0001-01-01")
_LARGEST_EXACT_FLOAT = 2**53
_SURROGATE = re.compile("[\ud800-\udfff]")
# Normalising takes quadratic time in a run of accents, so text with a very long one is left as it is.
_PILE_OF_MARKS = re.compile(r"(?<![^\w\x00-\x7f])[^\w\x00-\x7f]{256}")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_UNIX_TIME = re.compile(r"\d{9,13}(\.\d+)?")
_TAG_SEPARATOR = re.compile(r"[,;|\n]")
_QUOTED_OR_WORD = re.compile(r'"([^"]*)"|(\S+)')

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60
_brief.maxlevel = 1


def quoted(value: object) -> str:
    """A user's value as it appears in a message: short, on one line, with control characters escaped."""
    return _brief.repr(value)


def to_text(value: Any) -> str:
    """Text that any database stores: NFC, with no NUL and no lone surrogate. A number becomes its digits."""
    if isinstance(value, str):
        value = value.replace("\x00", "")
        if not value.isascii():
            value = _SURROGATE.sub("\ufffd", value)
            return value if _PILE_OF_MARKS.search(value) else unicodedata.normalize("NFC", value)
        return value
    if value is None or value != value:  # NaN is how data frames write a missing value
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"must be text, not {quoted(value)}")
    return str(value)


def to_plain(text: str) -> str:
    """A short value with full-width and other typographic forms made ordinary. A long one is no such value."""
    return unicodedata.normalize("NFKC", text) if len(text) <= MAX_NAME_LENGTH else text


def to_name(value: Any) -> str:
    """An identifier: one trimmed line. 17, 17.0 and "17" are the same name."""
    if isinstance(value, float) and value.is_integer():
        if abs(value) > _LARGEST_EXACT_FLOAT:
            raise ValueError(f"{value} has lost digits; write it as text")
        value = int(value)
    name = to_text(value).strip()
    if _CONTROL.search(name):
        raise ValueError(f"{quoted(name)} holds a line break or a control character")
    return name


def event_name(text: str) -> str:
    """The one spelling of an event's name. Raises `ValueError` if it cannot be one.

    >>> event_name(" Boston  Marathon ")
    'boston marathon'
    """
    name = _INVISIBLE.sub("", to_text(text))
    name = to_plain(to_plain(name).casefold())
    if name.count(".") == 1:  # A full stop, not an abbreviation's last dot.
        name = name.rstrip().removesuffix(".")
    name = to_name(" ".join(name.split()))
    if not name:
        raise ValueError("an event needs a name")
    if len(name) > MAX_EVENT_NAME_LENGTH:
        raise ValueError(f"the event name {quoted(name)} is longer than {MAX_EVENT_NAME_LENGTH} characters")
    return name


def to_tags(value: Any) -> tuple[str, ...]:
    """Tags from a list, or from a string that parts them with commas, semicolons or bars, or else with spaces."""
    if not isinstance(value, list | tuple):
        text = to_text(value)
        if _TAG_SEPARATOR.search(text):
            value = _TAG_SEPARATOR.split(text)
        else:
            value = [phrase or word for phrase, word in _QUOTED_OR_WORD.findall(text)]
    return tuple([tag for item in value if (tag := to_text(item).strip())])


def to_time(value: Any) -> datetime | None:
    """A time from ISO 8601 text, Unix seconds or Unix milliseconds, with a zone only if it was given one."""
    if isinstance(value, str):
        value = value.strip()
        if not value or value.startswith(_PLACEHOLDER_DATES):
            return None
        value = float(value) if _UNIX_TIME.fullmatch(value) else _from_iso(value)
    if isinstance(value, bool):
        raise ValueError(f"must be a time, not {value}")
    if value is None or value == 0 or value != value:
        return None
    if isinstance(value, int | float):
        return _from_unix(value)
    if not isinstance(value, datetime):
        raise ValueError(f"must be a time, not {quoted(value)}")
    if value.year not in YEARS:
        raise ValueError(f"is in the year {value.year}; the years {YEARS[0]} to {YEARS[-1]} can be stored")
    return value


def _from_iso(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a time such as 2013-04-15T14:49:00") from None


def _from_unix(number: float) -> datetime:
    for per_second, (low, high) in ((1, _UNIX_SECONDS), (1000, _UNIX_MILLISECONDS)):
        if low <= number < high:
            return _EPOCH + timedelta(seconds=number / per_second)
    raise ValueError(f"{quoted(number)} is not a time in Unix seconds or milliseconds")


def _to_local_time(value: Any) -> datetime | None:
    time = to_time(value)
    return time.replace(tzinfo=None) if time and time.tzinfo else time


def _to_utc_time(value: Any) -> datetime | None:
    time = to_time(value)
    if time is None:
        return None
    return to_time(time.astimezone(UTC)) if time.tzinfo else time.replace(tzinfo=UTC)


def _to_degrees(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, str) and "_" in value):
        raise ValueError(f"{quoted(value)} is not a number")
    return None if value == "" or value != value else value


_Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH)]
_Line = Annotated[str, StringConstraints(max_length=MAX_LINE_LENGTH)]

Source = Annotated[str, StringConstraints(min_length=1, max_length=MAX_SOURCE_LENGTH), BeforeValidator(to_name)]
Name = Annotated[_Name, BeforeValidator(to_name)]
OptionalName = Annotated[_Name | None, BeforeValidator(lambda value: to_name(value) or None)]
Line = Annotated[_Line, BeforeValidator(to_text)]
OptionalLine = Annotated[_Line | None, BeforeValidator(lambda value: to_text(value).strip() or None)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH), BeforeValidator(to_text)]
Tags = Annotated[tuple[_Name, ...], Field(max_length=MAX_TAGS), BeforeValidator(to_tags)]
LocalTime = Annotated[datetime | None, BeforeValidator(_to_local_time)]
UtcTime = Annotated[datetime | None, BeforeValidator(_to_utc_time)]
Latitude = Annotated[Annotated[float, Field(ge=-90, le=90)] | None, BeforeValidator(_to_degrees)]
Longitude = Annotated[Annotated[float, Field(ge=-180, le=180)] | None, BeforeValidator(_to_degrees)]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
