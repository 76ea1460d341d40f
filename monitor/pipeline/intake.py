"""The way in for documents from any source: store them, and queue them for the model."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bmm.vision.images import WorkingCopy
from monitor import metrics
from monitor.documents.document import Document, Key
from monitor.store import Tx, ageing
from monitor.store.documents import backlog, documents, images
from monitor.store.documents.backlog import Priority
from monitor.store.documents.documents import Outcome, Saved

CHANGED = (Outcome.NEW, Outcome.REPLACED)


def store(tx: Tx, batch: Sequence[Document], image_errors: Mapping[Key, str] | None = None) -> dict[Key, Saved]:
    saved = documents.save(tx, batch, image_errors)
    ageing.readmit(tx, {key: each.pk for key, each in saved.items() if each.outcome is Outcome.NEW})
    for outcome, number in Counter(each.outcome for each in saved.values()).items():
        metrics.DOCUMENTS.labels(outcome).inc(number)
    return saved


def accept(
    tx: Tx, batch: Sequence[Document], priority: Priority = Priority.LIVE, image_errors: Mapping[Key, str] | None = None
) -> dict[Key, Saved]:
    """Once `tx` commits, every new or changed document will get a result, in either runtime."""
    saved = store(tx, batch, image_errors)
    backlog.add(tx, [each.pk for each in saved.values() if each.outcome in CHANGED], priority)
    return saved


def attach_image(tx: Tx, pk: int, copy: WorkingCopy) -> None:
    """An image has arrived after its text, so its document is classified again."""
    images.save(tx, [copy])
    documents.set_image(tx, pk, images.content_hash(copy))
    backlog.add(tx, [pk], Priority.LIVE)
