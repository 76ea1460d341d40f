"""Dates as people and spreadsheets write them."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

import dateutil.parser

from monitor.documents.fields import quoted, to_plain, to_time
from monitor.files.cells import NO_VALUE
from monitor.files.reading.rows import DateOrder

_MONTHS = 12
_LONGEST_DATE = 80
_CENTURY_PIVOT = 69  # As in POSIX: 68 is 2068 and 69 is 1969.
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SECONDS_A_DAY = 86_400
_UNLIKE_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))

_SPREADSHEET_DAYS = re.compile(r"[1-7]\d{4}(?:[.,]\d+)?")  # 1927 to 2119
_YEAR_FIRST = re.compile(r"(\d{4})([-/.:])(\d\d?)\2(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)(?!\d)")
_MONTH_NAME = re.compile(r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_CLOCK = re.compile(r"(?:[T ,]+(\d\d?:\d\d.*|\d\d? ?[AP]M.*))?", re.IGNORECASE)
_AROUND_OFFSET = re.compile(r"(?:GMT|UTC)(?=[-+]\d)|\([^()]*\)$")  # dateutil would reverse the sign in GMT+2.


class AmbiguousDate(ValueError):
    """A date such as 03/04/2013, in a file whose order of day and month is not yet known."""


class Dates:
    """Reads one file's dates. Without an `order`, the first date that shows one settles it for the file."""

    def __init__(self, order: DateOrder | None) -> None:
        self.order = order

    def read(self, value: Any) -> datetime | None:
        """Raises `ValueError` unless the value gives a whole date or none at all."""
        try:
            return to_time(value)
        except ValueError:
            if not isinstance(value, str | int | float) or len(str(value)) > _LONGEST_DATE:
                raise
        text = " ".join(to_plain(str(value)).split())
        if text in NO_VALUE:
            return None
        if _SPREADSHEET_DAYS.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * _SECONDS_A_DAY))
        day, clock = self._split(text)
        with contextlib.suppress(ValueError, ArithmeticError):
            if day and (time := _CLOCK.fullmatch(clock)):
                return _with_clock(day, time[1] or "00:00")
            if not day and _MONTH_NAME.search(text):
                return _in_words(text)
        raise ValueError(f"{quoted(value)} is not a time such as 2013-04-15 14:49 or 2013-04-15T14:49:00-04:00")

    def learn_order(self, values: Iterable[Any]) -> None:
        """Read on until a value settles the order."""
        for value in values:
            with contextlib.suppress(ValueError):
                self.read(value)
            if self.order:
                return

    def _split(self, text: str) -> tuple[str | None, str]:
        """The day in ISO form, if the text begins with one in figures, and what follows it."""
        if date := _YEAR_FIRST.match(text):
            year, month, day = int(date[1]), int(date[3]), int(date[4])
        elif date := _YEAR_LAST.match(text):
            day, month = self._day_and_month(int(date[1]), int(date[3]), text)
            year = int(date[4])
            if len(date[4]) == 2:
                year += 2000 if year < _CENTURY_PIVOT else 1900
        else:
            return None, text
        return f"{year:04}-{month:02}-{day:02}", text[date.end() :]

    def _day_and_month(self, first: int, second: int, text: str) -> tuple[int, int]:
        if first == second or not 0 < min(first, second) <= _MONTHS:
            return first, second
        if max(first, second) > _MONTHS:
            shown = DateOrder.DAY_FIRST if first > _MONTHS else DateOrder.MONTH_FIRST
            self.order = self.order or shown
            if shown != self.order:
                raise ValueError(f"{quoted(text)} is {shown}, but this file's dates are read {self.order}")
        if self.order is None:
            raise AmbiguousDate(
                f"the date {quoted(text)} could have the day or the month first; "
                "say which with --date-order day-first or --date-order month-first"
            )
        return (first, second) if self.order == DateOrder.DAY_FIRST else (second, first)


def _with_clock(day: str, clock: str) -> datetime:
    try:
        return datetime.fromisoformat(f"{day} {clock.zfill(len('00:00'))}")
    except ValueError:
        datetime.fromisoformat(day)  # dateutil would swap a month past 12 with the day.
        return _parse(f"{day} {clock}")


def _in_words(text: str) -> datetime:
    """dateutil fills in what a date lacks, so it is asked twice, with different fillings."""
    first, second = (_parse(text, default) for default in _UNLIKE_DEFAULTS)
    if first != second:
        raise ValueError("part of the date is missing")
    return first


def _parse(text: str, default: datetime = _UNLIKE_DEFAULTS[0]) -> datetime:
    time = dateutil.parser.parse(_AROUND_OFFSET.sub(" ", text), default=default, tzinfos=_offset)
    time.utcoffset()  # Raises if it is a day or more.
    return time


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError("a zone's abbreviation means different things in different countries")
    return seconds
