"""JSON Lines, and JSON that spans lines: an array, objects one after another, or a saved Flickr reply."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.documents.fields import quoted
from monitor.documents.json_rows import MAX_ROW_BYTES, Unfinished, decode_json, decode_json_at
from monitor.files.reading import replies
from monitor.files.reading.columns import Columns
from monitor.files.reading.rows import Fault, Record, Unreadable
from monitor.files.reading.text import BYTE_ORDER_MARK, Text, is_undecoded

MAX_REPLY_BYTES = 8 * MAX_ROW_BYTES
"""A page of 500 photos is one JSON value, and may be larger than a row."""

_VALUE_TOO_LARGE = f"a JSON value is larger than the limit of {MAX_REPLY_BYTES // 2**20} MiB"
_CALLBACK = "jsonFlickrApi("
_SPACE = re.compile(rf"[\s{BYTE_ORDER_MARK}]*")


def read_json_lines(text: Text, columns: Columns) -> Iterator[Record | Fault]:
    for number, line in text.lines():
        if line.isspace():
            continue
        try:
            if problem := text.problem(line):
                raise ValueError(problem)
            value = decode_json(line.removeprefix(BYTE_ORDER_MARK).rstrip().removesuffix(","))
        except ValueError as error:
            yield Fault(text.where(number), str(error))
        else:
            yield from _records(value, text.where(number), columns)


def read_json(text: Text, columns: Columns) -> Iterator[Record | Fault]:
    """An array is read item by item. Broken syntax ends the reading, as the next item cannot be told for sure."""
    scanner = _Scanner(text)
    for where, value, raw in scanner.values():
        if isinstance(value, dict) and replies.is_from_flickr(value):
            problem = text.not_decodable if is_undecoded(raw) else None
        else:
            problem = text.problem(raw)
        yield from [Fault(where, problem)] if problem else _records(value, where, columns)


def _records(value: Any, where: str, columns: Columns) -> Iterator[Record | Fault]:
    if not isinstance(value, dict):
        yield Fault(where, f"expected an object with an id, not {quoted(value)}")
    elif replies.is_from_flickr(value):
        yield from replies.reply_records(value, where)
    else:
        try:
            yield Record(where, columns.select(value))
        except ValueError as error:
            yield Fault(where, str(error))


class _Scanner:
    """Finds the values in a window that slides over the text. The decoding itself is the standard library's."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._window, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[tuple[str, Any, str]]:
        """Where each value starts, the value, and its text. The items of an outer array count as values."""
        while self._more():
            if self._skip("["):
                yield from self._items()
            elif self._skip(_CALLBACK):
                yield self._value()
                self._skip(")")
                self._skip(";")
            else:
                yield self._value()
                self._skip(",")

    def _items(self) -> Iterator[tuple[str, Any, str]]:
        if self._skip("]"):
            if self._more():  # Only a whole file may be an empty array: endless ones would take long to get nowhere.
                yield self._text.where(self._line), [], "[]"
            return
        while not self._skip("]"):
            if not self._more():
                raise Unreadable(self._text.where(self._line), "the file ends before the array's closing ]")
            yield self._value()
            self._skip(",")

    def _value(self) -> tuple[str, Any, str]:
        self._more()
        where = self._text.where(self._line)
        while True:
            try:
                value, end = decode_json_at(self._window, self._at)
                break
            except ValueError as error:
                held = len(self._window) - self._at
                if not isinstance(error, Unfinished):
                    raise Unreadable(where, str(error)) from None
                if held > MAX_REPLY_BYTES:
                    raise Unreadable(where, _VALUE_TOO_LARGE) from None
                if not self._extend(MAX_ROW_BYTES):
                    raise Unreadable(where, str(error)) from None
        raw = self._window[self._at : end]
        self._advance(end)
        return where, value, raw

    def _skip(self, token: str) -> bool:
        found = self._more() and self._window.startswith(token, self._at)
        if found:
            self._at += len(token)
        return found

    def _more(self) -> bool:
        """Pass over white space, and tell whether anything follows."""
        while True:
            space = _SPACE.match(self._window, self._at)
            self._advance(space.end() if space else self._at)
            if len(self._window) - self._at > len(_CALLBACK) or not self._extend(MAX_ROW_BYTES):
                return self._at < len(self._window)

    def _advance(self, to: int) -> None:
        self._line += self._window.count("\n", self._at, to)
        self._at = to

    def _extend(self, size: int) -> bool:
        chunk = self._text.chunk(size)
        self._window, self._at = self._window[self._at :] + chunk, 0
        return bool(chunk)
