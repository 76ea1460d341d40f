"""Chooses the image featurizer for a new model: the stored one, unless it has been outgrown."""

import io
from collections.abc import Sequence

from bmm.vision.featurizer import MAX_FIT_IMAGES, ImageFeaturizer
from monitor.pipeline.posts import needing_encoder
from monitor.store import Database
from monitor.store.documents import images


def choose(db: Database, hashes: Sequence[str], encoder: str | None, seed: int) -> ImageFeaturizer | None:
    """`hashes` are the training set's images. Workers keep the old featurizer until a model pins the new one."""
    if not hashes:
        return None
    with db.read() as tx:
        data = images.newest_featurizer(tx, encoder)
        kept = images.kept(tx, hashes)
    stored = ImageFeaturizer.load(io.BytesIO(data)) if data else None
    if not kept or (stored and not stored.outgrown(len(kept))):
        return stored
    with db.read() as tx:
        copies = images.copies(tx, kept[:MAX_FIT_IMAGES])  # in order of hash, which is as good as random
    with needing_encoder():
        featurizer = ImageFeaturizer(encoder=encoder, random_state=seed).fit(list(copies.values()))
    file = io.BytesIO()
    featurizer.save(file)
    with db.write() as tx:
        images.save_featurizer(tx, featurizer.version_, encoder, file.getvalue())
    return featurizer
