"""Stored documents as the library's posts, with image features that are computed once and kept."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bmm.posts import Post
from bmm.vision.encoder import EncoderError
from bmm.vision.features import ImageFeatures
from monitor import metrics
from monitor.documents.document import as_post
from monitor.errors import Unavailable
from monitor.store import Database, Stored
from monitor.store.documents import images

if TYPE_CHECKING:
    from bmm.vision.featurizer import ImageFeaturizer

IMAGES_AT_ONCE = 128


def text_post(row: Stored) -> Post:
    """Everything but the image's features."""
    post = as_post(row, row.image_print)
    post.received_at = row.received_at.timestamp()
    return post


def full_posts(
    db: Database,
    rows: Sequence[Stored],
    featurizer: ImageFeaturizer | None,
    progress: Callable[[float], None] | None = None,
) -> list[Post]:
    posts = [text_post(row) for row in rows]
    hashes = {row.image_hash for row in rows if row.image_hash}
    if featurizer and hashes:
        found = _features(db, featurizer, hashes, progress)
        for post, row in zip(posts, rows, strict=True):
            if stored := found.get(row.image_hash):
                post.image = ImageFeatures.from_bytes(stored)
    return posts


@contextmanager
def needing_encoder() -> Iterator[None]:
    """An image encoder that cannot be had is no fault of the documents', and may be there on the next try."""
    try:
        yield
    except EncoderError as error:
        raise Unavailable(str(error)) from error


def _features(
    db: Database, featurizer: ImageFeaturizer, hashes: Collection[str], progress: Callable[[float], None] | None
) -> dict[str, bytes | None]:
    with db.read() as tx:
        found = images.stored_features(tx, featurizer.version_, hashes)
    missing = sorted(set(hashes) - set(found))
    featurizing = threading.Lock()

    def compute(start: int) -> dict[str, bytes | None]:
        with db.read() as tx:
            copies = images.copies(tx, missing[start : start + IMAGES_AT_ONCE])
        if not copies:
            return {}
        with featurizing, metrics.STAGE_SECONDS.labels("featurize").time(), needing_encoder():
            made = featurizer.transform(list(copies.values()))
        computed = {name: each.to_bytes() if each else None for name, each in zip(copies, made, strict=True)}
        with db.write() as tx:
            images.save_features(tx, featurizer.version_, computed)
        return computed

    pool = ThreadPoolExecutor(2)  # one reads or writes while the other keeps the cores busy
    try:
        for number, computed in enumerate(pool.map(compute, range(0, len(missing), IMAGES_AT_ONCE))):
            found |= computed
            if progress:
                progress(number * IMAGES_AT_ONCE / len(missing))
    finally:
        pool.shutdown(cancel_futures=True)
    return found
