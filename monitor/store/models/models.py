"""Model versions, their files, and which one is live."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from monitor.clock import now
from monitor.errors import NotFound
from monitor.store.database import AnyRow, Tx
from monitor.store.events.events import Catalogue
from monitor.store.schema.models import activations, model_files, models

Model = AnyRow

USABLE = ("passed", "refused")


class Activation(NamedTuple):
    id: int
    model_id: int


class ModelFile(NamedTuple):
    labelled: bytes
    unlabelled: bytes
    data: bytes


def save(tx: Tx, file: ModelFile, **details: Any) -> int:
    model_id = tx.execute(insert(models).values(created_at=now(), tainted=False, **details).returning(models.c.id))
    saved: int = model_id.scalar_one()
    tx.execute(insert(model_files).values(model_id=saved, **file._asdict()))
    return saved


def get(tx: Tx, model_id: int) -> Model:
    if model := tx.execute(select(models).where(models.c.id == model_id)).first():
        return model
    raise NotFound(f"There is no model {model_id}. `monitor models list` shows them.")


def latest(tx: Tx, limit: int | None = None, before: int | None = None) -> Sequence[Model]:
    query = select(models).order_by(models.c.id.desc()).limit(limit)
    return tx.execute(query if before is None else query.where(models.c.id < before)).all()


def with_files(tx: Tx) -> Sequence[Model]:
    """Those that are not retired, newest first."""
    stored = models.c.id.in_(select(model_files.c.model_id))
    return tx.execute(select(models).where(stored).order_by(models.c.id.desc())).all()


def retire(tx: Tx, model: Model) -> None:
    tx.execute(delete(model_files).where(model_files.c.model_id == model.id))
    change(tx, model.id, status="retired", report=model.report | {"topics": [], "findings": {}})


def file_part(tx: Tx, model_id: int, part: str) -> bytes:
    """One field of `ModelFile`; empty once the model is retired."""
    return tx.scalar(select(model_files.c[part]).where(model_files.c.model_id == model_id)) or b""


def change(tx: Tx, model_id: int, **changes: Any) -> None:
    tx.execute(update(models).where(models.c.id == model_id).values(changes))


def activate(tx: Tx, model_id: int) -> None:
    tx.execute(insert(activations).values(model_id=model_id, created_at=now()))


def active(tx: Tx) -> Activation | None:
    row = tx.execute(
        select(activations.c.id, activations.c.model_id).order_by(activations.c.id.desc()).limit(1)
    ).first()
    return Activation(*row) if row else None


def live(tx: Tx) -> Model | None:
    """The active model, unless it turned out to be unusable and had no forerunner to fall back on."""
    activation = active(tx)
    model = get(tx, activation.model_id) if activation else None
    return model if model and model.status in USABLE else None


def learned_events(tx: Tx, catalogue: Catalogue) -> set[int]:
    """Those that the live model learned with today's keywords. It overrules their hits and other weak labels."""
    if not (model := live(tx)):
        return set()
    queries = model.report.get("queries", {})
    outdated = {int(each) for each, query in queries.items() if query != catalogue.own(int(each)).query}
    return {catalogue[each].id for each in model.report["events"] if each not in outdated}


def findings(model: Model | None) -> dict[int, dict[str, Any]]:
    """By event: its `posts`, `names` and `rivals`. Models from before these were learned have none."""
    return {int(event_id): found for event_id, found in model.report.get("findings", {}).items()} if model else {}


def forerunner(tx: Tx, model_id: int) -> int | None:
    """Of the models that can still serve, the last to be live before this one first was."""
    debut = select(func.min(activations.c.id)).where(activations.c.model_id == model_id).correlate(None)
    return tx.scalar(
        select(models.c.id)
        .join(activations, activations.c.model_id == models.c.id)
        .where(activations.c.id < debut.scalar_subquery(), models.c.status.in_(USABLE), ~models.c.tainted)
        .order_by(activations.c.id.desc())
        .limit(1)
    )
