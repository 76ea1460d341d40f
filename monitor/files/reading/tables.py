"""CSV and TSV."""

import csv
import itertools
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from monitor.documents.fields import quoted
from monitor.documents.json_rows import MAX_ROW_BYTES, ROW_TOO_LARGE
from monitor.files import cells
from monitor.files.reading.columns import IDENTITY, Columns
from monitor.files.reading.rows import Fault, Record, Unreadable
from monitor.files.reading.text import BYTE_ORDER_MARK, Text, is_undecoded
from monitor.wording import plural

MAX_LINES_ABOVE_HEADER = 50
MAX_HEADER_LENGTH = 65_536

_SEPARATORS = ",;\t|"
_ANY_TEXT = frozenset({"id", "title", "description"})  # Fields in which "NA" may be meant.
_TOTALS = frozenset({"total", "totals", "grand total", "sum"})
_BAD_QUOTES = 'a quoted cell does not end where it should; close it, and write a quote inside it as ""'

Line = tuple[int, str]

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


class _Header(NamedTuple):
    """A line taken as the header. The better of two guesses sorts higher."""

    n_fields: int
    n_names: int
    line: int
    separator: str
    names: list[str]


def read_table(text: Text, columns: Columns) -> Iterator[Record | Fault]:
    """The rows below the header. Empty rows and repeats of the header are passed over."""
    lines = text.lines()
    header = _find_header(text, lines, columns)
    try:
        positions = columns.locate(header.names)
    except ValueError as error:
        raise Unreadable(text.where(header.line), str(error)) from None
    columns.check_seen(text.name)
    least_width = max(place for place, name in enumerate(header.names, 1) if name)
    for line, raw, row in _Rows(lines, header.separator):
        try:
            if problem := text.problem(raw):
                raise ValueError(problem)
            if row is None:
                raise ValueError(_BAD_QUOTES)
            trimmed = [cell.strip() for cell in row]
            if not any(trimmed) or trimmed == header.names:
                continue
            if not least_width <= len(row) <= len(header.names):
                raise ValueError(_wrong_width(row, header))
            values = {field: _value(field, row[at], trimmed[at], raw) for field, at in positions.items()}
            _refuse_totals(values)
        except ValueError as error:
            yield Fault(text.where(line), str(error))
        else:
            yield Record(text.where(line), values)


def _find_header(text: Text, lines: Iterator[Line], columns: Columns) -> _Header:
    """The first line that names an id and another field, with any separator."""
    guesses = []
    for number, line in itertools.islice(lines, MAX_LINES_ABOVE_HEADER + 1):
        if len(line) > MAX_HEADER_LENGTH:
            raise Unreadable(text.where(number), f"a header is at most {MAX_HEADER_LENGTH:,} characters long")
        guess = max(_as_header(number, line, separator, columns) for separator in _SEPARATORS)
        found = columns.matches(guess.names).keys()
        if "id" in found and not found <= IDENTITY:
            return guess
        guesses.append(guess)
    best = max(guesses, key=lambda guess: (guess.n_fields, guess.n_names))
    if not best.n_fields and (is_undecoded(text.head) or "\x00" in text.head):
        raise Unreadable(text.name, text.not_decodable)
    raise Unreadable(text.where(best.line), columns.lack(best.names))


def _as_header(number: int, line: str, separator: str, columns: Columns) -> _Header:
    names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    return _Header(len(columns.matches(names)), len(names), number, separator, names)


class _Rows:
    """Each row's first line number, its raw text, and its cells or None if its quotes are broken.

    A stray quote swallows the lines after it. Those are parsed again, but only once, which keeps the cost linear.
    """

    def __init__(self, lines: Iterator[Line], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self._again: deque[Line] = deque()
        self._taken: list[Line] = []
        self._size = 0

    def __iter__(self) -> Iterator[tuple[int, str, list[str] | None]]:
        reader = csv.reader(iter(self._take, None), delimiter=self._separator, skipinitialspace=True, strict=True)
        repeated_to = 0
        while True:
            self._taken, self._size = [], 0
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error:
                (number, raw), *swallowed = self._taken
                self._again.extendleft(reversed([line for line in swallowed if line[0] > repeated_to]))
                yield number, raw, self._unquoted(raw)
                yield from ((at, line, None) for at, line in swallowed if at <= repeated_to)
                repeated_to = max(repeated_to, self._taken[-1][0])
            else:
                yield self._taken[0][0], "".join([line for _, line in self._taken]), row

    def _take(self) -> str | None:
        line = self._again.popleft() if self._again else next(self._lines, None)
        if line is None:
            if self._taken:
                raise csv.Error("the file ends inside a quoted cell")
            return None
        self._taken.append(line)
        self._size += len(line[1])
        if self._size > MAX_ROW_BYTES:
            raise csv.Error(ROW_TOO_LARGE)
        # Each part of files that were joined together may start with a byte-order mark.
        return line[1].removeprefix(BYTE_ORDER_MARK) if len(self._taken) == 1 else line[1]

    def _unquoted(self, line: str) -> list[str] | None:
        """Most programs that write TSV do not quote, so there a quote is just a character."""
        return line.rstrip("\r\n").split("\t") if self._separator == "\t" else None


def _wrong_width(row: list[str], header: _Header) -> str:
    counts = f"the row has {plural(len(row), 'cell')} and the header has {len(header.names)}"
    if len(row) < len(header.names):
        return f"{counts}; it begins {quoted(row[0])}"
    return f"{counts}; put quotes around text that holds {quoted(header.separator)}"


def _value(field: str, cell: str, trimmed: str, raw: str) -> str:
    """A cell's text. Spaces around it count only inside quotes."""
    if field == "id":
        if cells.ROUNDED_NUMBER.fullmatch(trimmed):
            raise ValueError(f"id {trimmed} was rounded by a spreadsheet; format the column as text and fill it again")
        if whole := cells.WHOLE_NUMBER.fullmatch(trimmed):
            return whole[1]
    if trimmed in cells.NO_VALUE and field not in _ANY_TEXT:
        return ""
    if cell != trimmed and '"' + cell.replace('"', '""') + '"' not in raw:
        cell = trimmed
    return cells.unguard(cell)


def _refuse_totals(values: dict[str, str]) -> None:
    if values["id"].casefold().rstrip(":") in _TOTALS and not (values.get("title") or values.get("description")):
        raise ValueError(f"{quoted(values['id'])} is a row of totals, not a document")
