"""Tell what a path holds, and read it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from monitor.errors import UserError
from monitor.files.reading.checking import check
from monitor.files.reading.columns import Columns
from monitor.files.reading.folders import PHOTO_SUFFIXES, read_folder, read_photo
from monitor.files.reading.images import with_images
from monitor.files.reading.json_records import read_json, read_json_lines
from monitor.files.reading.rows import Fault, ReadOptions, Record, Row, Unreadable
from monitor.files.reading.tables import read_table
from monitor.files.reading.text import Text, is_undecoded, open_text
from monitor.files.reading.xml_records import read_xml

MAX_FAULTS_IN_A_ROW = 10_000

_XML = re.compile(r"<[?!\w]")
_JSON_OVER_LINES = re.compile(
    r"""  \[ \s* [{\]]                             # an array
        | \{ [^\r\n}]* [\r\n] \s* "                # an object that goes on in the next line
        | jsonFlickrApi\( | \{ \s* "photo(s|set)?" \s* : \s* \{
    """,
    re.VERBOSE,
)
_JSON_LINE = re.compile(r'\A\{|^\{\s*"', re.MULTILINE)


def read(path: Path, options: ReadOptions) -> Iterator[Row | Fault]:
    """The rows of a file, of a folder of photos, or of standard input (`-`), in order and in constant memory.

    A bad row gives a `Fault` and reading goes on. Damage that hides the rest of a file gives a last `Fault`.
    Raises `UserError` if nothing can be read, or if the file is ambiguous and an option would settle it.
    """
    try:
        if path.is_dir():
            yield from with_images(check(read_folder(path, options.folder_labels), options), path)
        elif options.folder_labels:
            raise UserError(f"--folder-labels needs a folder of photos, and {path} is not a folder")
        elif path.suffix.lower() in PHOTO_SUFFIXES:
            yield from with_images(check(read_photo(path), options), path.parent)
        else:
            yield from _read_file(path, options)
    except Unreadable as error:
        raise UserError(str(error)) from None


def _read_file(path: Path, options: ReadOptions) -> Iterator[Row | Fault]:
    columns = Columns(options.columns)
    with open_text(path, options.encoding) as text:
        records = _until_damage(_format(text, path)(text, columns))
        faults = 0
        for row in with_images(check(records, options), path.parent):
            yield row
            faults = faults + 1 if isinstance(row, Fault) else 0
            if faults == 0:
                text.mark_progress()
            elif faults == MAX_FAULTS_IN_A_ROW:
                yield Fault(row.where, f"{faults:,} rows in a row were bad, so the rest of the file was not read")
                return
        columns.check_seen(text.name)


def _format(text: Text, path: Path) -> Callable[[Text, Columns], Iterator[Record | Fault]]:
    """The content decides, and the file's name only where its first lines are of no known kind."""
    head, suffix = text.head, Path(path.name.lower().removesuffix(".gz")).suffix
    if not head:
        raise Unreadable(text.name, "the file is empty")
    if "\x00" in head[:2] or (is_undecoded(head[:2]) and "\x00" in head):
        raise Unreadable(text.name, text.not_decodable)
    if _JSON_OVER_LINES.match(head):
        return read_json
    if suffix in (".jsonl", ".ndjson") or _JSON_LINE.search(head):
        return read_json_lines
    if _XML.match(head):
        return read_xml
    return read_json if suffix == ".json" else read_table


def _until_damage(records: Iterator[Record | Fault]) -> Iterator[Record | Fault]:
    """Once a file has given something, damage further on is one more fault, and what came before is kept."""
    started = False
    try:
        for record in records:
            started = True
            yield record
    except Unreadable as error:
        if not started:
            raise
        yield Fault(error.where, f"{error.cause}; the rest of the file was not read")
