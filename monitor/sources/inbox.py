"""Hands collected documents on, without those that the store has already."""

from collections.abc import Callable, Sequence

from monitor import metrics
from monitor.documents.document import Document
from monitor.pipeline import intake
from monitor.store import Database, Stored
from monitor.store.collection import rechecks
from monitor.store.documents import documents, erasure
from monitor.store.documents.backlog import Priority

Publish = Callable[[Sequence[Document]], object]


class Inbox:
    """The backlog in SQL, or whatever `publish` sends to. That function returns only once it has a confirmation."""

    def __init__(self, db: Database, publish: Publish | None = None) -> None:
        self._db = db
        self._publish = publish

    def deliver(self, found: Sequence[Document], via: str, priority: Priority = Priority.LIVE) -> None:
        """On return, the new and the edited documents are durable, and a cursor may pass them."""
        if not found:
            return
        with self._db.read() as tx:
            found = erasure.living(tx, found)
            stored = {(row.source, row.id): row for row in documents.named(tx, {each.id for each in found})}
        pairs = [(each, stored.get((each.source, each.id))) for each in found]
        # An index can lag behind a deletion, so only a recheck brings a withdrawn photo back.
        if seen_again := [row.pk for _, row in pairs if row and row.withdrawn_at]:
            with self._db.write() as tx:
                rechecks.hasten(tx, seen_again)
        if not (news := [each for each, row in pairs if not row or _is_edit(each, row)]):
            return
        if self._publish:
            self._publish(news)
        else:
            with self._db.write() as tx:
                intake.accept(tx, news, priority)
        metrics.COLLECTED.labels(via).inc(len(news))


def _is_edit(document: Document, row: Stored) -> bool:
    if row.withdrawn_at or (document.updated_at and document.updated_at < row.updated_at):
        return False
    stored = row._asdict() | {"tags": tuple(row.tags)}
    return any(getattr(document, name) != stored[name] for name in documents.CONTENT)
