"""Saving and reading documents. Saving is idempotent, and older content never replaces newer."""

import hashlib
import zlib
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from sqlalchemy import func, select, update

from monitor.clock import now
from monitor.documents.document import Document, Key
from monitor.store.database import AnyRow, Tx
from monitor.store.documents import erasure, fulltext
from monitor.store.schema.documents import documents, images
from monitor.store.statements import among, insert_rows

Stored = AnyRow
"""A row of `documents` without `terms`, and with its image's perceptual hash as `image_print`."""

CONTENT = [name for name in Document.model_fields if name not in ("source", "id", "updated_at", "image_hash")]
LOTS = 100

STORED = select(*(column for column in documents.c if column.name != "terms"), images.c.print.label("image_print"))
STORED = STORED.outerjoin_from(documents, images, images.c.hash == documents.c.image_hash)


class Outcome(StrEnum):
    NEW = "new"
    REPLACED = "replaced"
    UNCHANGED = "unchanged"
    OUTDATED = "outdated"  # newer content was there already


class Saved(NamedTuple):
    pk: int
    outcome: Outcome


def save(tx: Tx, batch: Sequence[Document], image_errors: Mapping[Key, str] | None = None) -> dict[Key, Saved]:
    """Store a batch. Forgotten documents are dropped, and are missing from the answer."""
    rows = _newest_rows(erasure.living(tx, batch), image_errors or {})
    inserted = insert_rows(
        tx, documents, list(rows.values()), returning=[documents.c[n] for n in ("source", "id", "pk")]
    )
    saved = {(source, name): Saved(pk, Outcome.NEW) for source, name, pk in inserted}
    if known := [key for key in rows if key not in saved]:
        with_id = STORED.where(among(tx, documents.c.id, {name for _, name in known})).order_by(documents.c.pk)
        for old in tx.execute(with_id.with_for_update(key_share=True, of=documents)).all():
            if (key := (old.source, old.id)) in rows and key not in saved:
                saved[key] = Saved(old.pk, _replace(tx, old, rows[key]))
    return saved


def _newest_rows(batch: Sequence[Document], image_errors: Mapping[Key, str]) -> dict[Key, dict[str, Any]]:
    received_at = now()
    rows: dict[Key, dict[str, Any]] = {}
    for document in batch:
        key = (document.source, document.id)
        row = _row(document, received_at, image_errors.get(key))
        if key not in rows or row["updated_at"] >= rows[key]["updated_at"]:
            rows[key] = row
    return rows


def _row(document: Document, received_at: datetime, image_error: str | None) -> dict[str, Any]:
    content = {name: getattr(document, name) for name in CONTENT}
    terms = fulltext.terms(document)
    taken_at = document.taken_at and document.taken_at.replace(tzinfo=UTC)
    awaited = "pending" if document.image_url else None
    return content | {
        "source": document.source,
        "id": document.id,
        "received_at": received_at,
        "posted_at": min(document.uploaded_at or taken_at or received_at, received_at),
        "updated_at": min(document.updated_at or received_at, received_at),  # a wrong clock must not win for ever
        "version": 1,
        "content_hash": hashlib.blake2b(orjson.dumps(content), digest_size=12).hexdigest(),
        "lot": zlib.crc32((document.owner or terms or document.id).encode()) % LOTS,
        "image_state": "ready" if document.image_hash else "failed" if image_error else awaited,
        "image_hash": document.image_hash,
        "image_error": image_error,
        "terms": terms,
    }


def _replace(tx: Tx, old: Stored, new: dict[str, Any]) -> Outcome:
    if old.withdrawn_at:  # only its source can bring it back, through `erasure.reopen`
        return Outcome.OUTDATED
    if not new["image_hash"] and new["image_url"] == old.image_url and old.image_state:
        new |= {name: getattr(old, name) for name in ("image_state", "image_hash", "image_error")}
    if (new["content_hash"], new["image_hash"]) == (old.content_hash, old.image_hash):
        # The source vouches for this content up to its date. One without a date may be a mere replay.
        if old.updated_at < new["updated_at"] < new["received_at"]:
            tx.execute(update(documents).where(documents.c.pk == old.pk).values(updated_at=new["updated_at"]))
        return Outcome.UNCHANGED
    if new["updated_at"] < old.updated_at:
        return Outcome.OUTDATED
    new |= {"received_at": old.received_at, "version": old.version + 1}
    if not (new["uploaded_at"] or new["taken_at"]):
        new["posted_at"] = old.received_at
    tx.execute(update(documents).where(documents.c.pk == old.pk), new)
    return Outcome.REPLACED


def fetch(tx: Tx, pks: Collection[int]) -> Sequence[Stored]:
    return tx.execute(STORED.where(among(tx, documents.c.pk, pks)).order_by(documents.c.pk)).all()


def named(tx: Tx, ids: Collection[str], source: str | None = None) -> Sequence[Stored]:
    """The documents with these ids, in one source or in any."""
    found = tx.execute(STORED.where(among(tx, documents.c.id, ids)))
    return [row for row in found if source in (None, row.source)]


def lock(tx: Tx, pks: Collection[int]) -> set[int]:
    """Serialise the writers of these documents' labels and results, and return the keys that still exist.

    Locks are taken in key order, so that writers do not deadlock.
    """
    wanted = select(documents.c.pk).where(among(tx, documents.c.pk, pks)).order_by(documents.c.pk)
    return set(tx.scalars(wanted.with_for_update(key_share=True)))


def set_image(tx: Tx, pk: int, image_hash: str | None, error: str | None = None) -> None:
    """Record that a document's image is ready, or why it never will be."""
    values = {"image_state": "ready" if image_hash else "failed", "image_hash": image_hash, "image_error": error}
    version = documents.c.version + (1 if image_hash else 0)
    tx.execute(update(documents).where(documents.c.pk == pk).values(**values, version=version))


def newest_pk(tx: Tx) -> int:
    return tx.scalar(select(func.max(documents.c.pk))) or 0


def count(tx: Tx) -> int:
    return tx.scalar(select(func.count()).select_from(documents)) or 0


def failed_images(tx: Tx) -> int:
    return tx.scalar(select(func.count()).where(documents.c.image_state == "failed")) or 0
