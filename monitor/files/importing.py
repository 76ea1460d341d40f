"""`monitor import`: rows of a file become documents, images and labels, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from monitor.clock import now
from monitor.documents.document import DEFAULT_SOURCE, Document, Key
from monitor.errors import UserError
from monitor.events import tracking
from monitor.files.reading import Fault, Row
from monitor.pipeline import intake
from monitor.pipeline.decisions import decide_results
from monitor.store import Database, Tx
from monitor.store.documents import documents, erasure, images
from monitor.store.documents.backlog import Priority
from monitor.store.events import labels, results
from monitor.store.events.labels import Origin
from monitor.store.operations import audit

BATCH_ROWS = 1000
BATCH_BYTES = 8 << 20


@dataclass
class Importer:
    """With `publish`, documents go to Kafka. Their images and labels, which no message may carry, go to SQL first.

    `counts` holds the documents by outcome, and `repeated`, `forgotten`, `published`, `labels` and `image faults`.
    """

    db: Database
    actor: str
    report: Callable[[Fault], None]
    source: str | None = None
    publish: Callable[[Sequence[Document]], None] | None = None
    priority: Priority = Priority.BULK
    counts: Counter[str] = field(default_factory=Counter)

    def take(self, rows: Iterable[Row]) -> None:
        try:
            for batch in _batches(rows):
                self._take(batch)
        finally:
            if self.counts["labels"]:
                with self.db.write() as tx:
                    audit.record(tx, self.actor, "labels imported", f"Imported {self.counts['labels']:,} labels")

    def _take(self, batch: Sequence[Row]) -> None:
        whole = [row for row in batch if not row.label_only]
        with self.db.write() as tx:
            living = {(each.source, each.id) for each in erasure.living(tx, [row.document for row in whole])}
            kept = [row for row in whole if _key(row) in living]
            arriving = [_document(row) for row in kept]
            images.save(tx, [row.image for row in kept if row.image])
            errors = {_key(row): row.image_error for row in kept if row.image_error}
            direct = [
                document
                for row, document in zip(kept, arriving, strict=True)
                if not self.publish or row.label or row.image or row.image_error
            ]
            saved = intake.accept(tx, direct, self.priority, errors)
            names = {saved[_key(row)].pk: row.label for row in kept if row.label and _key(row) in saved}
            labelled = self._label(tx, names | self._look_up(tx, [row for row in batch if row.label_only]))
        self.counts.update(each.outcome.value for each in saved.values())
        self.counts["repeated"] += len(direct) - len(saved)
        self.counts.update({"forgotten": len(whole) - len(kept), "labels": labelled, "image faults": len(errors)})
        if self.publish:
            stamp = now()
            self.publish([each.model_copy(update={"updated_at": each.updated_at or stamp}) for each in arriving])
            self.counts["published"] += len(arriving)

    def _look_up(self, tx: Tx, rows: Sequence[Row]) -> dict[int, str]:
        """Match a sheet of ids and labels to stored documents. An id that only one source has needs no source."""
        sources: dict[str, dict[str, int]] = {row.document.id: {} for row in rows}
        for stored in documents.named(tx, sources, self.source) if rows else ():
            sources[stored.id][stored.source] = stored.pk
        names = {}
        for row in rows:
            found = sources[row.document.id]
            if row.document.source in found or (len(found) == 1 and row.document.source == DEFAULT_SOURCE):
                names[found.get(row.document.source) or next(iter(found.values()))] = str(row.label)
            elif found:
                self.report(Fault(row.where, f"this id is stored from {' and '.join(found)}; say which with --source"))
            else:
                cause = "no stored document has this id; if the file holds text, name it with --column description=NAME"
                self.report(Fault(row.where, cause))
        return names

    def _label(self, tx: Tx, names: dict[int, str]) -> int:
        if not names:
            return 0
        event_ids = tracking.ensure(tx, sorted(set(names.values())), self.actor)
        added = labels.add(tx, {pk: event_ids[name] for pk, name in names.items()}, Origin.IMPORTED, self.actor)
        decide_results(tx, results.current(tx, added))  # the others are in the backlog
        return len(added)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """If the file turns out to be unreadable from some line on, the rows before that line are still given."""
    batch: list[Row] = []
    size = 0
    try:
        for row in rows:
            batch.append(row)
            size += len(row.document.description) + (len(row.image.data) if row.image else 0)
            if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except UserError:
        yield batch
        raise
    yield batch


def _key(row: Row) -> Key:
    return row.document.source, row.document.id


def _document(row: Row) -> Document:
    return row.document.model_copy(update={"image_hash": images.content_hash(row.image)}) if row.image else row.document
