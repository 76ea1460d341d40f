"""Model versions as people see them: describing one, and choosing which serves."""

from typing import Any

from monitor.errors import UserError
from monitor.pipeline.predictor import event_id
from monitor.store import Catalogue, Database, Tx
from monitor.store.documents import documents
from monitor.store.models import models
from monitor.store.models.models import Model
from monitor.store.operations import audit


def describe(model: Model, catalogue: Catalogue, live_id: int | None) -> dict[str, Any]:
    """A model's record, with events under their present names. Topics are left to `topics`."""

    def named(by_class: dict[str, Any]) -> dict[str, Any]:
        return {catalogue.own(event_id(name)).name: value for name, value in by_class.items()}

    report, scores = model.report, model.report["scores"]
    if scores:
        confusion = {label: named(answers) for label, answers in scores["confusion"].items()}
        scores = scores | {"per_event": named(scores["per_event"]), "confusion": named(confusion)}
    plain = ("id", "created_at", "reason", "validated", "preset", "seed", "seconds", "featurizer")
    return (
        {name: getattr(model, name) for name in plain}
        | {name: report[name] for name in ("weak_labels", "unlabelled", "held_out", "round_errors")}
        | {
            "status": "live" if model.id == live_id else model.status,
            "events": sorted(catalogue.own(each).name for each in report["events"] if each),
            "labels": named(report["labels"]),
            "scores": scores,
        }
    )


def history(tx: Tx, limit: int | None = None, before: int | None = None) -> list[dict[str, Any]]:
    """Newest first."""
    catalogue, live = Catalogue(tx), models.live(tx)
    return [describe(model, catalogue, live.id if live else None) for model in models.latest(tx, limit, before)]


def show(tx: Tx, model_id: int | None) -> dict[str, Any]:
    """That model, or the live one."""
    live = models.live(tx)
    return describe(_chosen(tx, model_id), Catalogue(tx), live.id if live else None)


def topics(tx: Tx, model_id: int | None) -> list[dict[str, Any]]:
    """Each topic's `words` as (word, probability), and its `documents` that are still stored, as (row, share)."""
    mined = _chosen(tx, model_id).report["topics"]
    rows = documents.fetch(tx, {pk for topic in mined for pk, _ in topic["documents"]})
    stored = {row.pk: row for row in rows if not row.withdrawn_at}
    return [
        topic | {"documents": [(stored[pk], share) for pk, share in topic["documents"] if pk in stored]}
        for topic in mined
    ]


def activate(db: Database, model_id: int, actor: str) -> None:
    """Make any stored model the live one, a refused one too. Running workers switch by themselves."""
    with db.write() as tx:
        model, live = models.get(tx, model_id), models.live(tx)
        if model.status not in models.USABLE:
            raise UserError(f"Model {model_id} is {model.status} and cannot serve. {model.reason}")
        if live and live.id == model_id:
            return
        if model.tainted:
            raise UserError(f"Model {model_id} trained on documents that were forgotten, and cannot serve.")
        models.activate(tx, model_id)
        audit.record(tx, actor, "model activated", f"Made model {model_id} live")


def rollback(db: Database, actor: str) -> int:
    """Go back to the model that served before this one. Returns its id."""
    with db.write() as tx:
        live = _chosen(tx, None)
        if not (model_id := models.forerunner(tx, live.id)):
            raise UserError(f"No usable model served before model {live.id}.")
        models.activate(tx, model_id)
        audit.record(tx, actor, "model rolled back", f"Went back from model {live.id} to model {model_id}")
    return model_id


def _chosen(tx: Tx, model_id: int | None) -> Model:
    if model := models.live(tx) if model_id is None else models.get(tx, model_id):
        return model
    raise UserError("No model is live yet. `monitor retrain` trains one.")
