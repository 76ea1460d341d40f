"""The log of retrains, and requests for the next one."""

from datetime import datetime

from sqlalchemy import func, insert, select, update

from monitor.clock import now
from monitor.store import state
from monitor.store.database import AnyRow, Tx
from monitor.store.documents import documents
from monitor.store.events import labels
from monitor.store.schema.models import retrains

Retrain = AnyRow

LEASE = "retrain"
_REQUEST = "retrain_request"


def request(tx: Tx, why: str) -> None:
    """Have the daemon retrain as soon as it can."""
    state.put(tx, _REQUEST, why)


def requested(tx: Tx) -> str | None:
    why: str | None = state.get(tx, _REQUEST)
    return why


def start(tx: Tx) -> Retrain:
    """Only the lease's holder calls this, so any retrain still marked as running has died."""
    abandon(tx, "Its process ended before it finished.")
    state.remove(tx, _REQUEST)
    marks = {"label_mark": labels.mark(tx), "document_mark": documents.newest_pk(tx)}
    started = insert(retrains).values(started_at=now(), outcome="running", reason="", **marks)
    return tx.execute(started.returning(retrains)).one()


def finish(tx: Tx, retrain_id: int, outcome: str, reason: str, model_id: int | None = None) -> Retrain:
    ended = update(retrains).where(retrains.c.id == retrain_id)
    ended = ended.values(finished_at=now(), outcome=outcome, reason=reason, model_id=model_id)
    return tx.execute(ended.returning(retrains)).one()


def abandon(tx: Tx, reason: str) -> None:
    running = update(retrains).where(retrains.c.outcome == "running")
    tx.execute(running.values(finished_at=now(), outcome="failed", reason=reason))


def last(tx: Tx) -> Retrain | None:
    return tx.execute(select(retrains).order_by(retrains.c.id.desc()).limit(1)).first()


def last_finished(tx: Tx) -> Retrain | None:
    finished = select(retrains).where(retrains.c.finished_at.is_not(None))
    return tx.execute(finished.order_by(retrains.c.id.desc()).limit(1)).first()


def outcomes_since(tx: Tx, moment: datetime) -> dict[str, int]:
    counted = select(retrains.c.outcome, func.count()).where(retrains.c.finished_at >= moment)
    return dict(tx.execute(counted.group_by(retrains.c.outcome)).all())
