"""Erasing documents: for good, or until their source shows them again. Consumers are told either way."""

from collections.abc import Collection, Mapping, Sequence

from monitor.documents.document import Document
from monitor.pipeline import intake
from monitor.pipeline.decisions import decide_results
from monitor.store import Stored, Tx, ageing
from monitor.store.discovery import candidates
from monitor.store.documents import documents, erasure
from monitor.store.events import results
from monitor.store.operations import outbox


def erase(tx: Tx, pks: Collection[int]) -> int:
    """Delete documents with their images, features, results and labels. Returns how many there were."""
    candidates.erase_traces(tx, pks)
    rows = documents.fetch(tx, documents.lock(tx, pks))
    erasure.remove(tx, _retract(tx, rows))
    _remove_copies(tx, rows)
    return len(rows)


def erase_expired(tx: Tx, pks: Collection[int]) -> None:
    """The same for documents that have aged out, of which totals and consumers still know."""
    notes = ageing.take_notes(tx, pks)
    _announce(tx, notes, {note.pk: note.revision + 1 for note in notes})


def withdraw(tx: Tx, pks: Collection[int]) -> int:
    """Like `erase`, but an empty row and its labels stay, for `restore`. Returns how many still had content."""
    candidates.erase_traces(tx, pks)
    rows = [row for row in documents.fetch(tx, documents.lock(tx, pks)) if not row.withdrawn_at]
    erasure.blank(tx, _retract(tx, rows))
    _remove_copies(tx, rows)
    return len(rows)


def restore(tx: Tx, pk: int, document: Document) -> None:
    """A withdrawn document is public again. Its label counts at once, unless its owner was forgotten meanwhile."""
    if not erasure.living(tx, [document]):
        erase(tx, [pk])
    elif documents.lock(tx, [pk]):
        erasure.reopen(tx, pk)
        intake.accept(tx, [document.model_copy(update={"updated_at": None})])  # as of now, so that no replay is newer
        decide_results(tx, [pk])


def _retract(tx: Tx, rows: Sequence[Stored]) -> dict[int, int]:
    """Take results out of the totals and publish deletions. Returns {key: the deletion's revision}."""
    current = results.current(tx, [row.pk for row in rows])
    results.recount(tx, added=(), removed=list(current.values()))
    revisions = {
        row.pk: 1 + (current[row.pk].revision if row.pk in current else row.withdrawn_revision or 0) for row in rows
    }
    _announce(tx, rows, revisions)
    return revisions


def _announce(tx: Tx, rows: Sequence[Stored], revisions: Mapping[int, int]) -> None:
    deletions = ({"source": row.source, "id": row.id, "deleted": True, "revision": revisions[row.pk]} for row in rows)
    outbox.add(tx, outbox.RESULTS, ((outbox.document_key(each["source"], each["id"]), each) for each in deletions))


def _remove_copies(tx: Tx, rows: Sequence[Stored]) -> None:
    erasure.remove_unused_images(tx, {row.image_hash for row in rows if row.image_hash})
    erasure.remove_dead_letters(tx, [row.pk for row in rows])
