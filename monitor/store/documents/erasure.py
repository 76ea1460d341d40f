"""Forgetting documents: finding them, removing them from every table, and keeping them out.

A tombstone is the keyed hash of a forgotten document or owner. It keeps a replay or a crawl from bringing them back.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, Table, case, delete, exists, func, null, or_, select, union_all, update

from monitor.clock import now
from monitor.documents.document import Document, Key
from monitor.store import schema, state
from monitor.store.database import Tx
from monitor.store.schema.collection import rechecks
from monitor.store.schema.documents import documents, featurizers, images, tombstones
from monitor.store.schema.events import current_labels, labels
from monitor.store.schema.operations import dead_letters
from monitor.store.schema.retention import expired
from monitor.store.statements import among, insert_rows, on_postgresql


def bury(tx: Tx, documents: Iterable[tuple[str, str]] = (), owners: Iterable[str] = ()) -> None:
    """`documents` are (source, id) pairs. An owner is buried in every source."""
    digest = digester(tx)
    add_tombstones(tx, [digest(*name) for name in documents] + [digest(owner) for owner in owners])


def add_tombstones(tx: Tx, digests: Iterable[str]) -> None:
    """Waits for writers that looked before, so that all they let in can be found once `tx` has committed."""
    if on_postgresql(tx):
        tx.exec_driver_sql("SET LOCAL lock_timeout = '20s'")  # others queue behind it, and a backup holds it up
        tx.exec_driver_sql("LOCK TABLE tombstones")
    insert_rows(tx, tombstones, [{"digest": digest, "created_at": now()} for digest in digests])


def tombstone_digests(tx: Tx) -> set[str]:
    return set(tx.scalars(select(tombstones.c.digest)))


def living(tx: Tx, documents: Sequence[Document]) -> Sequence[Document]:
    """The documents that were not forgotten, by id or by owner."""
    if tx.scalar(select(tombstones.c.digest).limit(1)) is None:
        return documents
    digest = digester(tx)
    marks = [{digest(each.source, each.id), digest(each.owner or "")} for each in documents]
    buried = set(tx.scalars(select(tombstones.c.digest).where(among(tx, tombstones.c.digest, set().union(*marks)))))
    return [document for document, digests in zip(documents, marks, strict=True) if buried.isdisjoint(digests)]


def digester(tx: Tx) -> Callable[..., str]:
    """The keyed hash of an owner, or of a source and an id."""
    key = bytes.fromhex(state.get(tx, "tombstone_key"))
    return lambda *parts: hashlib.blake2b("\0".join(parts).encode(), key=key, digest_size=16).hexdigest()


Trace = Row[*tuple[Any, ...]]
"""A document that is stored or has aged out: `pk`, `source`, `id`, and `pictured_at` if it came with an image."""

_MAY_HAVE_HAD_IMAGE = or_(documents.c.image_hash.is_not(None), documents.c.withdrawn_at.is_not(None))
_STORED = select(
    documents.c.pk,
    documents.c.source,
    documents.c.id,
    case((_MAY_HAVE_HAD_IMAGE, documents.c.received_at)).label("pictured_at"),
)
_EXPIRED = select(expired.c.pk, expired.c.source, expired.c.id, expired.c.pictured_at)


def named(tx: Tx, ids: Collection[str]) -> Sequence[Trace]:
    """From every source."""
    both = union_all(_STORED.where(among(tx, documents.c.id, ids)), _EXPIRED.where(among(tx, expired.c.id, ids)))
    return tx.execute(both).all()


def owned_by(tx: Tx, owners: Collection[str]) -> Sequence[Trace]:
    """Reads every row: nothing else looks a person up, so there is no index for it."""
    digests = list(map(digester(tx), owners))
    stored = _STORED.where(among(tx, documents.c.owner, owners))
    return tx.execute(union_all(stored, _EXPIRED.where(among(tx, expired.c.owner_digest, digests)))).all()


def withdrawn(tx: Tx) -> Sequence[Trace]:
    """These have lost their owner, and may be anybody's."""
    return tx.execute(_STORED.where(documents.c.withdrawn_at.is_not(None))).all()


def buried(tx: Tx) -> set[Key]:
    """Documents that are here in spite of a tombstone, as after an older backup was restored."""
    if not (graves := tombstone_digests(tx)):
        return set()
    digest = digester(tx)
    everyone = union_all(
        select(documents.c.source, documents.c.id, documents.c.owner, null()),
        select(expired.c.source, expired.c.id, null(), expired.c.owner_digest),
    )
    return {
        (source, name)
        for source, name, owner, owner_digest in tx.execute(everyone.execution_options(yield_per=10_000))
        if digest(source, name) in graves or (digest(owner) if owner else owner_digest) in graves
    }


def images_shared(tx: Tx, pks: Collection[int]) -> int:
    """How many of these documents' images another document has too."""
    others = documents.alias()
    theirs = select(documents.c.image_hash).where(among(tx, documents.c.pk, pks))
    shared = select(func.count(others.c.image_hash.distinct())).where(others.c.image_hash.in_(theirs))
    return tx.scalar(shared.where(~among(tx, others.c.pk, pks))) or 0


def featurizers_since(tx: Tx, moment: datetime) -> list[str]:
    return list(tx.scalars(select(featurizers.c.version).where(featurizers.c.created_at >= moment)))


def remove_featurizers(tx: Tx, versions: Collection[str]) -> None:
    tx.execute(delete(featurizers).where(among(tx, featurizers.c.version, versions)))


OUTLIVE_WITHDRAWAL = (labels, current_labels, rechecks)

_NO_CONTENT = {name: field.default for name, field in Document.model_fields.items() if name not in ("source", "id")}
_BLANK = _NO_CONTENT | {"terms": "", "content_hash": "", "image_state": None, "image_error": None}
_BLANK["updated_at"] = documents.c.updated_at


def remove(tx: Tx, pks: Collection[int]) -> None:
    """Delete documents, and with them every row that refers to them."""
    tx.execute(delete(documents).where(among(tx, documents.c.pk, pks)))


def blank(tx: Tx, revisions: Mapping[int, int]) -> None:
    """Leave only the documents' names and labels. `revisions` is {key: the revision of its published deletion}."""
    for table in _dependants():
        tx.execute(delete(table).where(among(tx, table.c.document_pk, revisions)))
    for pk, revision in revisions.items():
        marks = {"withdrawn_at": now(), "withdrawn_revision": revision, "version": documents.c.version + 1}
        tx.execute(update(documents).where(documents.c.pk == pk).values(_BLANK | marks))


def reopen(tx: Tx, pk: int) -> None:
    """Let a withdrawn document take content again. Nothing else does, so a replay cannot."""
    tx.execute(update(documents).where(documents.c.pk == pk).values(withdrawn_at=None))


def remove_unused_images(tx: Tx, hashes: Collection[str]) -> None:
    """Those of these images that no document has any more, and their features."""
    used = exists(select(documents.c.pk).where(documents.c.image_hash == images.c.hash))
    tx.execute(delete(images).where(among(tx, images.c.hash, hashes), ~used))


def remove_dead_letters(tx: Tx, pks: Collection[int]) -> None:
    """The copies that were kept of stored documents which could not be classified."""
    tx.execute(delete(dead_letters).where(among(tx, dead_letters.c.origin, [f"document {pk}" for pk in pks])))


def _dependants() -> list[Table]:
    tables = (table for table in schema.whole().tables.values() if table not in OUTLIVE_WITHDRAWAL)
    return [table for table in tables if any(key.references(documents) for key in table.foreign_keys)]
