"""A file's text, handed out in pieces of bounded size."""

import gzip
import io
import re
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from monitor.documents.json_rows import MAX_ROW_BYTES, ROW_TOO_LARGE
from monitor.errors import UserError
from monitor.files.reading.rows import Unreadable

STANDARD_INPUT = Path("-")
BYTE_ORDER_MARK = "\ufeff"
CHUNK = 2**16

MAX_BARREN_TEXT = 64 * 2**20
"""How much is read without finding a usable row before giving up: the end of a gzip bomb or an endless line."""

_LEAST_LINE_COST = 32  # A short line takes as long as this many characters. A whole sheet of empty rows still fits.
_GZIP_MAGIC = b"\x1f\x8b"
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Text:
    """`head` holds the first two lines that are not blank. They are still to come from `lines` or `chunk`."""

    def __init__(self, stream: TextIO, name: str, encoding: str) -> None:
        self.name = name
        self.not_decodable = (
            f"the text is not {encoding}; name its encoding with --encoding "
            "(cp1252 for Excel's CSV in western Europe and the Americas, utf-16 for its Unicode Text)"
        )
        self._stream = stream
        self._barren = 0
        self._ahead: deque[str] = deque()
        self.head = self._read_head()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends. One past the row limit is cut short, and `problem` says so."""
        number = 0
        while line := self._next_line():
            number += 1
            rest = line
            while len(rest) > MAX_ROW_BYTES and not rest.endswith(("\n", "\r")):
                rest = self._next_line()
            yield number, line

    def chunk(self, size: int = CHUNK) -> str:
        """The next piece of text, which is empty at the end."""
        if self._ahead:
            ahead, self._ahead = self._ahead, deque()
            return "".join(ahead)
        return self._take(self._stream.read, size)

    def problem(self, row: str) -> str | None:
        """Why the text of a row cannot be used, if it cannot."""
        if len(row) > MAX_ROW_BYTES:
            return ROW_TOO_LARGE
        return self.not_decodable if is_undecoded(row) else None

    def mark_progress(self) -> None:
        self._barren = 0

    def _read_head(self) -> str:
        head: list[str] = []
        while len(head) < 2 and (line := self._take(self._stream.readline, MAX_ROW_BYTES + 1)):
            self._ahead.append(line if head else line.lstrip(BYTE_ORDER_MARK) or "\n")
            if not self._ahead[-1].isspace():
                head.append(self._ahead[-1])
        return "".join(head).lstrip()

    def _next_line(self) -> str:
        return self._ahead.popleft() if self._ahead else self._take(self._stream.readline, MAX_ROW_BYTES + 1)

    def _take(self, read: Callable[[int], str], size: int) -> str:
        try:
            piece = read(size)
        except UnicodeError:
            raise Unreadable(self.name, self.not_decodable) from None
        except (OSError, EOFError, zlib.error) as error:
            raise Unreadable(self.name, f"the file is damaged: {error}") from None
        self._barren += max(len(piece), _LEAST_LINE_COST)
        if self._barren > MAX_BARREN_TEXT:
            limit = f"{MAX_BARREN_TEXT // 2**20} MiB or {MAX_BARREN_TEXT // _LEAST_LINE_COST:,} lines"
            raise Unreadable(self.name, f"no usable row within the limit of {limit}")
        return piece


def is_undecoded(text: str) -> bool:
    """Whether the text holds bytes that its encoding has no character for."""
    return not text.isascii() and _UNDECODED.search(text) is not None


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[Text]:
    """Open a file, gzipped or not, or standard input. Bytes that do not decode spoil only their own row."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    with ExitStack() as stack:
        try:
            data: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            data = io.BufferedReader(data)
            stack.callback(data.detach)
            magic = data.peek(len(_ARCHIVE_MAGIC[0]))
        except OSError as error:
            raise UserError(f"{name}: {error.strerror}") from None
        if magic.startswith(_ARCHIVE_MAGIC):
            raise UserError(f"{name} is a workbook or a zip archive; save the sheet as CSV UTF-8, or unpack it")
        if magic.startswith(_GZIP_MAGIC):
            data = stack.enter_context(gzip.open(data))
        try:
            stream = io.TextIOWrapper(data, encoding, errors="surrogateescape", newline="")
        except LookupError:
            raise UserError(f"--encoding {encoding} is not a known encoding; try utf-8, utf-16 or cp1252") from None
        stack.callback(stream.detach)  # Standard input stays open.
        yield Text(stream, name, encoding)
