"""Forgetting documents for good: their rows, what was learned from them, and their way back in."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from monitor.settings import Settings
from monitor.store import Database, Tx, ageing
from monitor.store.documents import erasure
from monitor.store.documents.erasure import Trace
from monitor.store.models import models, retrains
from monitor.store.operations import audit, dead_letters, leases, space
from monitor.training import retirement
from monitor.upkeep import erasing, retention
from monitor.upkeep.requests import Request

Progress = Callable[[str, float | None], None]

PAGE = 500
WAIT_SECONDS = 0.2


@dataclass(frozen=True)
class Plan:
    """What a request touches."""

    documents: Sequence[Trace]
    featurizers: list[str]  # that may have been fitted on their images
    models: list[int]  # that trained on them, or pin such a featurizer
    shared_images: int  # that stay, because other documents have them too


@dataclass(frozen=True)
class Forgotten:
    plan: Plan
    dead_letters: int
    live_model: int | None
    scrubbed: bool  # false if SQLite's write-ahead log was in use, and could not be emptied


def plan(tx: Tx, request: Request) -> Plan:
    named = erasure.named(tx, {name for _, name in request.documents})
    found = {trace.pk: trace for trace in named if (trace.source, trace.id) in request.documents}
    suspects: list[Trace] = []
    if request.owners:
        found |= {trace.pk: trace for trace in erasure.owned_by(tx, request.owners)}
        suspects += erasure.withdrawn(tx)
    suspects += found.values()
    first_image = min((trace.pictured_at for trace in suspects if trace.pictured_at), default=None)
    featurizers = erasure.featurizers_since(tx, first_image) if first_image else []
    pks = [trace.pk for trace in suspects]
    tainted = [
        model.id
        for model in models.with_files(tx)
        if model.tainted or model.featurizer in featurizers or _trained_on(tx, model.id, pks)
    ]
    return Plan([found[pk] for pk in sorted(found)], featurizers, sorted(tainted), erasure.images_shared(tx, found))


def forget(
    db: Database, settings: Settings, request: Request, actor: str, progress: Progress = lambda stage, done: None
) -> Forgotten:
    """Safe to run again after an interruption, and while the service runs."""
    with db.write() as tx:
        erasure.bury(tx, request.documents, request.owners)
    with _between_retrains(db, progress):
        with db.read() as tx:
            found = plan(tx, request)
        _condemn(db, found, actor)
        letters = _erase(db, [trace.pk for trace in found.documents], progress)
    live_model = _replace_live_model(db, settings, actor, progress)
    progress("Clearing indexes and logs", None)
    return Forgotten(found, letters, live_model, space.scrub(db))


def _trained_on(tx: Tx, model_id: int, pks: Sequence[int]) -> bool:
    keys = models.file_part(tx, model_id, "labelled") + models.file_part(tx, model_id, "unlabelled")
    return bool(np.isin(np.frombuffer(keys, dtype="<i8"), pks).any())


@contextmanager
def _between_retrains(db: Database, progress: Progress) -> Iterator[None]:
    """A retrain under way may have read the documents. Once it has ended, its model is found like any other."""
    while True:
        with leases.hold(db, retrains.LEASE) as lease:
            if lease:
                yield
                return
        progress("Waiting for a retrain to end", None)
        time.sleep(WAIT_SECONDS)


def _condemn(db: Database, found: Plan, actor: str) -> None:
    """This comes first, because models can be traced to documents only while those exist."""
    with db.write() as tx:
        erasure.bury(tx, [(trace.source, trace.id) for trace in found.documents])
    with db.write() as tx:
        for model_id in found.models:
            models.change(tx, model_id, tainted=True)
        erasure.remove_featurizers(tx, found.featurizers)
        retirement.retire_tainted(tx, live_too=False)
        if (live := models.live(tx)) and live.tainted:
            retrains.request(tx, "the live model trained on documents that were forgotten")
        audit.record(tx, actor, "documents forgotten", f"Documents forgotten: {len(found.documents):,}")


def _erase(db: Database, pks: Sequence[int], progress: Progress) -> int:
    """Returns the number of dead letters that went too."""
    with db.write() as tx:
        letters = dead_letters.remove_forgotten(tx)
    for start in range(0, len(pks), PAGE):
        progress("Erasing", start / len(pks))
        with db.write() as tx:
            _erase_page(tx, pks[start : start + PAGE])
    list(retention.enforce(db, ageing.unused_images()))  # an earlier version's image is tied to no document
    return letters


def _erase_page(tx: Tx, pks: Collection[int]) -> None:
    erasing.erase(tx, pks)
    erasing.erase_expired(tx, pks)  # second, in case retention has just taken one


def _replace_live_model(db: Database, settings: Settings, actor: str, progress: Progress) -> int | None:
    """It serves until its successor is there, which the daemon may be the one to train. Returns what is live then."""
    while True:
        with db.read() as tx:
            live = models.live(tx)
        if not (live and live.tainted):
            return live.id if live else None
        from monitor.training.retrain import retrain  # loads numba

        if not retrain(db, settings, actor=actor, preset=live.preset, progress=progress):
            progress("Waiting for the new model", None)
            time.sleep(WAIT_SECONDS)
