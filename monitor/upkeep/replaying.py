"""Gives dead letters another chance, through the backlog that both runtimes work off."""

from collections.abc import Collection, Iterator

from monitor.documents.document import InvalidDocument, decode_document
from monitor.pipeline import intake
from monitor.store import Database
from monitor.store.documents import backlog
from monitor.store.documents.backlog import Priority
from monitor.store.operations import dead_letters


def replay(db: Database, ids: Collection[int] | None) -> Iterator[tuple[int, str | None]]:
    """These letters, or all. Yields each id with None, or with the reason why it stays a dead letter."""
    after = 0
    while True:
        with db.write() as tx:
            letters = dead_letters.page(tx, after, ids)
            valid, faults = {}, {}
            for letter in letters:
                try:
                    valid[letter.id] = decode_document(letter.value, letter.sent_at)
                except InvalidDocument as error:
                    faults[letter.id] = str(error)
            saved = intake.store(tx, list(valid.values()))
            # Unchanged ones too: a document that crashed the model is stored, and has no result.
            backlog.add(tx, [each.pk for each in saved.values()], Priority.BULK)
            dead_letters.remove(tx, valid)
        if not letters:
            return
        yield from ((letter.id, faults.get(letter.id)) for letter in letters)
        after = letters[-1].id
