"""Documents that an authorised client sends in a request's body."""

from collections import Counter
from typing import Any

from monitor.documents.document import parse_document
from monitor.documents.fields import event_name, to_name
from monitor.documents.json_rows import decode_json
from monitor.errors import UserError
from monitor.files.importing import Importer
from monitor.files.reading import Row
from monitor.store import Database
from monitor.store.documents.backlog import Priority

MAX_DOCUMENTS = 10_000


def receive(db: Database, body: bytes, actor: str) -> tuple[Counter[str], list[tuple[int, str]]]:
    """Store a JSON object, a JSON list or JSON Lines. Returns the importer's counts, and (row, cause) for each refusal.

    Unlike a file, a request cannot name an image on this machine, by path or by hash.
    """
    values = _values(body)
    if len(values) > MAX_DOCUMENTS:
        raise UserError(f"The limit is {MAX_DOCUMENTS:,} documents a request.")
    rows, refused = [], []
    for number, value in enumerate(values, 1):
        try:
            rows.append(_row(decode_json(value) if isinstance(value, str) else value))
        except ValueError as error:
            refused.append((number, str(error)))
    if refused and not rows:
        raise UserError("No document was stored. Row {}: {}".format(*refused[0]))
    importer = Importer(db, actor, report=lambda _: None, priority=Priority.LIVE)  # only sheets of labels are reported
    importer.take(rows)
    return importer.counts, refused


def _values(body: bytes) -> list[Any]:
    """Records; or lines that are still to be decoded, so that one bad line costs no other."""
    try:
        text = body.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UserError("The body is not UTF-8 text.") from None
    try:
        whole = decode_json(text)
    except ValueError as error:
        if not text.startswith("{"):
            raise UserError(f"The body is {error}.") from None
        return [line for line in text.split("\n") if line.strip()]
    return whole if isinstance(whole, list) else [whole]


def _row(record: Any) -> Row:
    document = parse_document(record).model_copy(update={"image_hash": None})
    try:
        label = to_name(record.get("label"))
        return Row(document, event_name(label) if label else None)
    except ValueError as error:
        raise ValueError(f"label: {error}") from None
