"""From the values that a format found to a checked row."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

from monitor.documents.document import DEFAULT_SOURCE, parse_document
from monitor.documents.fields import event_name, quoted, to_name
from monitor.errors import UserError
from monitor.files.cells import split_tags
from monitor.files.reading.columns import LABEL_SHEET
from monitor.files.reading.dates import AmbiguousDate, Dates
from monitor.files.reading.positions import read_degrees
from monitor.files.reading.rows import Fault, ReadOptions, Record, Row

DATE_LOOKAHEAD = 10_000
"""How many rows are searched for a date that shows whether the day or the month comes first."""

_TIMES = ("taken_at", "uploaded_at", "updated_at")
_WEB = ("http://", "https://")


def check(records: Iterator[Record | Fault], options: ReadOptions) -> Iterator[tuple[Row | Fault, str | None]]:
    """Each row with the path of its image, if it names one. Raises `UserError` if the file's dates are ambiguous."""
    dates, source = Dates(options.date_order), options.source or DEFAULT_SOURCE
    while (record := next(records, None)) is not None:
        if isinstance(record, Fault):
            yield record, None
            continue
        try:
            row, image = _row(record, dates, source)
        except AmbiguousDate as error:
            records, ahead = itertools.tee(records)
            records = itertools.chain([record], records)
            dates.learn_order(_times(itertools.chain([record], itertools.islice(ahead, DATE_LOOKAHEAD))))
            del ahead  # While it lives, every later record is kept for it.
            if dates.order is None:
                raise UserError(f"{record.where}: {error}") from None
        except ValueError as error:
            yield Fault(record.where, str(error)), None
        else:
            if row.label or not row.label_only:
                yield row, image


def _times(records: Iterator[Record | Fault]) -> Iterator[Any]:
    return (record.values.get(field) for record in records if isinstance(record, Record) for field in _TIMES)


def _row(record: Record, dates: Dates, source: str) -> tuple[Row, str | None]:
    values = dict(record.values)
    for field in _TIMES:
        if field in values:
            values[field] = _time(field, values[field], dates)
    for field in ("latitude", "longitude"):
        if field in values:
            values[field] = read_degrees(values[field], field)
    if isinstance(values.get("tags"), str):
        values["tags"] = split_tags(values["tags"].strip())
    image = _image(values)
    label_only = "label" in values and values.keys() <= LABEL_SHEET
    document, label = parse_document(values, source), _label(values.get("label"))
    return Row(document, label, where=record.where, label_only=label_only), image


def _time(field: str, value: Any, dates: Dates) -> Any:
    try:
        return dates.read(value)
    except AmbiguousDate:
        raise
    except ValueError as error:
        raise ValueError(f"{field} {error}") from None


def _image(values: dict[str, Any]) -> str | None:
    """The image's path. A web address in its place is moved to `image_url`."""
    image = values.get("image")
    if not image or image != image:
        return None
    if not isinstance(image, str):
        raise ValueError(f"image must be a path, not {quoted(image)}")
    if image.lower().startswith(_WEB):
        values["image_url"] = values.get("image_url") or image
        return None
    return image.strip()


def _label(value: Any) -> str | None:
    try:
        name = value if isinstance(value, str) else to_name(value)
        return _event_name(name) if name.strip() else None
    except ValueError as error:
        raise ValueError(f"label: {error}") from None


_event_name = functools.lru_cache(maxsize=256)(event_name)
