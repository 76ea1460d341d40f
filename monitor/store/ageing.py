"""What each retention limit applies to, and the notes without content that stand in for expired documents.

Labels and totals appear in no rule.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, bindparam, delete, exists, func, or_, select, true, update

from monitor.clock import now
from monitor.documents.document import Key
from monitor.documents.flickr_links import SOURCE as FLICKR
from monitor.store.database import AnyRow, Tx
from monitor.store.discovery.alerts import Kind
from monitor.store.documents import erasure
from monitor.store.documents.documents import Stored
from monitor.store.events import results
from monitor.store.events.events import Catalogue
from monitor.store.events.labels import Origin
from monitor.store.models.models import USABLE
from monitor.store.operations import audit
from monitor.store.schema import operations
from monitor.store.schema.console import verdicts
from monitor.store.schema.discovery import alerts, candidate_members, candidates
from monitor.store.schema.documents import documents, features, featurizers, images
from monitor.store.schema.events import current_labels
from monitor.store.schema.models import activations, models, retrains
from monitor.store.schema.retention import expired
from monitor.store.statements import among, insert_rows

MODEL_RECORDS = 100
"""A retired model's scores and decision are kept until there are this many newer models."""

_VALUED = or_(
    exists().where(current_labels.c.document_pk == documents.c.pk, current_labels.c.origin != Origin.KEYWORD.value),
    exists().where(verdicts.c.document_pk == documents.c.pk),
)
_SHOWS_IMAGE = exists().where(documents.c.image_hash == images.c.hash)
_PINNED = select(models.c.featurizer).where(models.c.status.in_(USABLE), models.c.featurizer.is_not(None))


@dataclass(frozen=True)
class Rule:
    """The rows of `key`'s table that are `due`. They are deleted, or lose only the column `emptied`."""

    what: str
    key: Column[Any]
    due: ColumnElement[bool]
    emptied: str | None = None

    def page(self, tx: Tx, after: Any, limit: int) -> list[Any]:
        """The next keys. Looking for them may read the whole table, so do it outside a write."""
        later = true() if after is None else self.key > after
        return list(tx.scalars(select(self.key).where(self.due, later).order_by(self.key).limit(limit)))

    def still_due(self, tx: Tx, keys: Collection[Any]) -> list[Any]:
        return list(tx.scalars(select(self.key).where(among(tx, self.key, keys), self.due)))

    def apply(self, tx: Tx, keys: Collection[Any]) -> int:
        change = update(self.key.table).values({self.emptied: None}) if self.emptied else delete(self.key.table)
        return tx.execute(change.where(among(tx, self.key, keys), self.due)).rowcount


def old_documents(before: datetime) -> Rule:
    """A keyword's label does not keep a document; any other label does, and so does a verdict."""
    return Rule("documents", documents.c.pk, (documents.c.received_at < before) & ~_VALUED)


def old_copies(before: datetime, flickr_before: datetime) -> Rule:
    """The features stay, so that the model still knows the picture."""
    only_flickr = ~_SHOWS_IMAGE.where(documents.c.source != FLICKR)
    old = or_(images.c.last_seen_at < before, (images.c.last_seen_at < flickr_before) & only_flickr)
    return Rule("image copies", images.c.hash, images.c.data.is_not(None) & old & ~_SHOWS_IMAGE.where(_VALUED), "data")


def unused_images() -> Rule:
    """Also those that a newer version of their document has replaced."""
    return Rule("images", images.c.hash, ~_SHOWS_IMAGE)


def unused_codebooks() -> list[Rule]:
    """The newest featurizer stays even if no model pins it, because a retrain may be about to."""
    newest = select(func.max(featurizers.alias().c.created_at)).scalar_subquery()
    outgrown = (featurizers.c.created_at < newest) & featurizers.c.version.not_in(_PINNED)
    unread = features.c.featurizer.not_in(select(featurizers.c.version)) & features.c.featurizer.not_in(_PINNED)
    return [Rule("featurizers", featurizers.c.version, outgrown), Rule("features", features.c.image_hash, unread)]


def old_dead_letters(before: datetime) -> Rule:
    return Rule("dead letters", operations.dead_letters.c.id, operations.dead_letters.c.created_at < before)


def empty_candidates(before: datetime) -> Rule:
    """A candidate stays while anything leads to it. Apply this under `candidates.lock`."""
    other = candidates.alias()
    referred_to = or_(
        exists().where(candidate_members.c.candidate_id == candidates.c.id),
        exists().where(alerts.c.candidate_id == candidates.c.id),
        exists().where(other.c.id == candidates.c.merged_into, other.c.documents > 0),
        candidates.c.id.in_(select(other.c.merged_into).where(other.c.merged_into.is_not(None))),
    )
    return Rule("candidates", candidates.c.id, (candidates.c.created_at < before) & ~referred_to)


def old_history(before: datetime) -> list[Rule]:
    """What people did stays in the audit trail for good. The last retrain and the last activation always stay."""
    trail = operations.audit
    over = or_(alerts.c.ended_at.is_not(None), alerts.c.kind == Kind.CANDIDATE.value)
    last_activation = activations.c.id == _newest(activations.c.id)
    obsolete = models.c.status.not_in(USABLE) & (models.c.id <= _newest(models.c.id) - MODEL_RECORDS)
    active = select(activations.c.model_id).where(last_activation)
    return [
        Rule("notes of expired documents", expired.c.pk, expired.c.expired_at < before),
        Rule("alerts", alerts.c.id, (alerts.c.raised_at < before) & over),
        Rule("retrains", retrains.c.id, (retrains.c.started_at < before) & (retrains.c.id < _newest(retrains.c.id))),
        Rule("audit entries", trail.c.id, (trail.c.created_at < before) & (trail.c.actor == audit.SERVICE)),
        Rule("model records", models.c.id, obsolete & models.c.id.not_in(active)),
        Rule("activations", activations.c.id, activations.c.model_id.not_in(select(models.c.id)) & ~last_activation),
    ]


def _newest(key: Column[int]) -> ColumnElement[int]:
    return select(func.max(key.table.alias().c[key.name])).scalar_subquery()


Note = AnyRow


def add_notes(tx: Tx, rows: Sequence[Stored]) -> None:
    current, digest = results.current(tx, [row.pk for row in rows]), erasure.digester(tx)
    notes = []
    for row in rows:
        result = current.get(row.pk)
        share = {name: result and getattr(result, name) for name in ("event_id", "probability", "posted_at")}
        notes.append(
            share
            | {
                "pk": row.pk,
                "source": row.source,
                "id": row.id,
                "owner_digest": row.owner and digest(row.owner),
                "pictured_at": row.received_at if row.image_hash or row.withdrawn_at else None,
                "revision": result.revision if result else row.withdrawn_revision or 0,
                "expired_at": now(),
            }
        )
    insert_rows(tx, expired, notes)


def take_notes(tx: Tx, pks: Collection[int]) -> Sequence[Note]:
    """Delete these notes, and take their documents out of the totals."""
    notes = tx.execute(delete(expired).where(among(tx, expired.c.pk, pks)).returning(expired)).all()
    catalogue = Catalogue(tx)
    counted = [note for note in notes if note.event_id is not None]
    shares = [results.Share(catalogue[note.event_id].id, note.probability, note.posted_at) for note in counted]
    results.recount(tx, added=(), removed=shares)
    return notes


def readmit(tx: Tx, arrived: Mapping[Key, int]) -> None:
    """Of these new documents, one that was here before is counted afresh, and its revisions go on from the last."""
    if not arrived or tx.scalar(select(expired.c.pk).limit(1)) is None:
        return
    same_ids = tx.execute(select(expired).where(among(tx, expired.c.id, {name for _, name in arrived})))
    known = [note.pk for note in same_ids if (note.source, note.id) in arrived]
    if notes := known and take_notes(tx, known):
        carried = [{"key": arrived[note.source, note.id], "withdrawn_revision": note.revision} for note in notes]
        tx.execute(update(documents).where(documents.c.pk == bindparam("key")), carried)
