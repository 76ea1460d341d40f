"""The spot check: an analyst judges random documents of an event's list, which measures the share that is right."""

from dataclasses import dataclass
from datetime import datetime
from math import sqrt

from bmm.posts import NONE
from monitor.errors import NotFound, UserError
from monitor.events import labelling
from monitor.store import NONE_ID, Database, Event, Tx
from monitor.store.events import spot_checks
from monitor.store.events.spot_checks import Check
from monitor.store.models import models
from monitor.store.operations import audit

SIZE = 20
_Z = 1.96  # for 95%


@dataclass(frozen=True)
class Measured:
    """`least` and `most` bound the share at 95%. `retrained` says that another model has gone live since."""

    drawn_at: datetime
    documents: int
    right: int
    share: float
    least: float
    most: float
    retrained: bool


def start(db: Database, event: Event, actor: str) -> None:
    """Draw a new sample. The last finished check stands until this one is finished."""
    with db.write() as tx:
        finished, live = _last_finished(tx, event.id), models.live(tx)
        spot_checks.discard(tx, event.id, but=finished[0].drawn_at if finished else None)
        if event.id == NONE_ID or not spot_checks.draw(tx, event.id, live.id if live else None, SIZE):
            raise UserError(f"'{event.name}' lists no document that a spot check could judge.")
        audit.record(tx, actor, "spot check started", f"Started a spot check of '{event.name}'")


def latest(tx: Tx, event_id: int) -> dict[int, bool | None]:
    """The newest check, as {document key: whether it belongs, or None if it is still to be judged}."""
    return {row.document_pk: row.belongs for check in spot_checks.of_event(tx, event_id)[:1] for row in check}


def judge(db: Database, event: Event, pk: int, belongs: bool, actor: str) -> None:
    """The judgement is a label too, so the model learns from it."""
    with db.write() as tx:
        rows = [row for check in spot_checks.of_event(tx, event.id)[:1] for row in check if row.document_pk == pk]
        if not rows:
            raise NotFound(f"Document number {pk} is not in the latest spot check of '{event.name}'.")
        spot_checks.judge(tx, rows[0], belongs)
    labelling.label(db, [pk], event.name if belongs else NONE, actor)


def measured(tx: Tx, event_id: int) -> Measured | None:
    """What the last finished check found."""
    if not (check := _last_finished(tx, event_id)):
        return None
    right, live = sum(row.belongs for row in check), models.live(tx)
    retrained = check[0].model_id != (live.id if live else None)
    return Measured(check[0].drawn_at, len(check), right, right / len(check), *wilson(right, len(check)), retrained)


def wilson(right: int, size: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share.

    >>> [round(bound, 3) for bound in wilson(18, 20)]
    [0.699, 0.972]
    """
    centre, reach = right + _Z**2 / 2, _Z * sqrt(right * (size - right) / size + _Z**2 / 4)
    return max(0.0, (centre - reach) / (size + _Z**2)), min(1.0, (centre + reach) / (size + _Z**2))


def _last_finished(tx: Tx, event_id: int) -> Check | None:
    checks = spot_checks.of_event(tx, event_id)
    return next((check for check in checks if all(row.belongs is not None for row in check)), None)
