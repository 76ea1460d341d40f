"""Working copies of images under their content hash, and the features computed from them."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select

from bmm.vision.images import WorkingCopy
from monitor.clock import now
from monitor.store.database import Tx
from monitor.store.schema.documents import features, featurizers, images
from monitor.store.statements import among, insert_rows, replace_rows


def content_hash(copy: WorkingCopy) -> str:
    return hashlib.sha256(copy.data).hexdigest()


def save(tx: Tx, copies: Sequence[WorkingCopy]) -> None:
    seen = {"first_seen_at": now(), "last_seen_at": now()}
    by_hash = {content_hash(copy): copy for copy in copies}
    rows = [{"hash": name, "print": copy.print, "data": copy.data, **seen} for name, copy in sorted(by_hash.items())]
    insert_rows(tx, images, rows, update=lambda new: {"last_seen_at": new.last_seen_at, "data": new.data})


def copies(tx: Tx, hashes: Collection[str]) -> dict[str, bytes]:
    """The working copies that are still kept."""
    kept = select(images.c.hash, images.c.data).where(among(tx, images.c.hash, hashes), images.c.data.is_not(None))
    return {row.hash: row.data for row in tx.execute(kept.order_by(images.c.hash))}


def kept(tx: Tx, hashes: Collection[str]) -> list[str]:
    """Those that still have a working copy."""
    with_copy = select(images.c.hash).where(among(tx, images.c.hash, hashes), images.c.data.is_not(None))
    return list(tx.scalars(with_copy.order_by(images.c.hash)))


def stored_features(tx: Tx, version: str, hashes: Collection[str]) -> dict[str, bytes | None]:
    wanted = (features.c.featurizer == version) & among(tx, features.c.image_hash, hashes)
    return {row.image_hash: row.data for row in tx.execute(select(features).where(wanted))}


def save_features(tx: Tx, version: str, computed: Mapping[str, bytes | None]) -> None:
    still_there = select(images.c.hash).where(among(tx, images.c.hash, computed)).order_by(images.c.hash)
    names = tx.scalars(still_there.with_for_update(read=True, key_share=True)).all()
    insert_rows(tx, features, [{"image_hash": name, "featurizer": version, "data": computed[name]} for name in names])


def newest_featurizer(tx: Tx, encoder: str | None) -> bytes | None:
    matching = select(featurizers.c.data).where(featurizers.c.encoder.is_not_distinct_from(encoder))
    return tx.scalar(matching.order_by(featurizers.c.created_at.desc()).limit(1))


def save_featurizer(tx: Tx, version: str, encoder: str | None, data: bytes) -> None:
    replace_rows(tx, featurizers, [{"version": version, "encoder": encoder, "created_at": now(), "data": data}])
