"""An analyst's verdict on whether a document is true. No model reads it."""

from typing import Literal

from sqlalchemy import delete

from monitor.clock import now
from monitor.errors import NotFound
from monitor.store.database import Tx
from monitor.store.documents import documents
from monitor.store.operations import audit
from monitor.store.schema.console import verdicts
from monitor.store.statements import replace_rows

Verdict = Literal["verified", "doubtful", "false"]


def mark(tx: Tx, pk: int, verdict: Verdict | None, actor: str) -> None:
    """None takes the verdict away."""
    if not documents.lock(tx, [pk]):
        raise NotFound(f"There is no document number {pk}.")
    if verdict:
        replace_rows(tx, verdicts, [{"document_pk": pk, "verdict": verdict, "actor": actor, "created_at": now()}])
        audit.record(tx, actor, "verdict given", f"Marked document number {pk} as {verdict}")
    elif tx.execute(delete(verdicts).where(verdicts.c.document_pk == pk)).rowcount:
        audit.record(tx, actor, "verdict removed", f"Removed the verdict on document number {pk}")
