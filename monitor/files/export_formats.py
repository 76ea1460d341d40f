"""Results as JSON Lines, CSV or GeoJSON, a record at a time."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

import orjson

from monitor.files import cells

Format = Literal["jsonl", "csv", "geojson"]
Record = Mapping[str, Any]

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8", "geojson": "application/geo+json"}

CSV_COLUMNS = (
    *("source", "id", "event", "probability", "model", "revision", "basis", "predicted"),
    *("title", "description", "tags", "owner", "taken_at", "uploaded_at", "latitude", "longitude"),
    *("image_url", "page_url", "license", "image_state", "image_error", "label", "verdict"),
)


def render(records: Iterable[Record], format: Format) -> Iterator[bytes]:
    """The pieces of a UTF-8 file. A record is flat, with the keys in `CSV_COLUMNS`."""
    return {"jsonl": _json_lines, "csv": _csv, "geojson": _geojson}[format](records)


def _json_lines(records: Iterable[Record]) -> Iterator[bytes]:
    for record in records:
        yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _csv(records: Iterable[Record]) -> Iterator[bytes]:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    yield codecs.BOM_UTF8 + ",".join(CSV_COLUMNS).encode() + b"\r\n"
    row = io.StringIO()
    writer = csv.writer(row, quoting=csv.QUOTE_NONNUMERIC)
    for record in records:
        writer.writerow([_cell(record.get(column)) for column in CSV_COLUMNS])
        yield row.getvalue().encode()
        row.seek(0)
        row.truncate()


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = cells.join_tags(value)
    if isinstance(value, str):
        return cells.guard(value)
    return value.isoformat() if isinstance(value, datetime) else value


def _geojson(records: Iterable[Record]) -> Iterator[bytes]:
    yield b'{"type":"FeatureCollection","features":['
    separator = b"\n"
    for record in records:
        yield separator + orjson.dumps(_feature(record))
        separator = b",\n"
    yield b"\n]}\n"


def _feature(record: Record) -> dict[str, Any]:
    """A record with no position is kept, with a null geometry."""
    properties = dict(record)
    point = [properties.pop("longitude", None), properties.pop("latitude", None)]
    geometry = None if None in point else {"type": "Point", "coordinates": point}
    return {"type": "Feature", "geometry": geometry, "properties": properties}
