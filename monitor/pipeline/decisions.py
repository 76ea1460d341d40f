"""Decides a document's result from its label and the model's answer, stores it, and announces a change."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from monitor import metrics
from monitor.clock import now
from monitor.store import NONE_ID, Catalogue, Tx
from monitor.store.documents import documents
from monitor.store.events import results
from monitor.store.events.labels import STRONG
from monitor.store.events.results import Result
from monitor.store.models import models
from monitor.store.operations import outbox

MODEL = "model"
WAITING = "waiting"
PROVISIONAL_PROBABILITY = 0.5
NOTABLE_SHIFT = 0.1
"""A new model nudges every probability. A result is published again only if its probability moves this far."""


class Prediction(NamedTuple):
    event_id: int
    probability: float
    model_id: int
    activation: int
    version: int  # of the document that the model saw


def decide_results(tx: Tx, pks: Collection[int], predictions: Mapping[int, Prediction] | None = None) -> set[int]:
    """Bring these documents' results up to date. Returns those whose content changed after their prediction.

    A label from a person stands over the model. A weak label is a provisional result, until a model knows its event.
    Doing this twice changes nothing, and the prediction of an outdated model or for outdated content is dropped.
    """
    if not pks:
        return set()
    documents.lock(tx, pks)
    catalogue, stored, time = Catalogue(tx), results.current(tx, pks), now()
    subjects = results.subjects(tx, pks)
    any_weak = any(each.origin not in (None, *STRONG) for each in subjects)
    learned = models.learned_events(tx, catalogue) if any_weak else set()
    outdated, changes = set(), []
    for subject in subjects:
        old = stored.get(subject.pk)
        prediction = predictions.get(subject.pk) if predictions else None
        if prediction and prediction.version != subject.version:
            outdated.add(subject.pk)
            prediction = None
        new = _decide(subject, old, prediction, catalogue, learned, time)
        if new and (old is None or new._replace(revision=old.revision, decided_at=old.decided_at) != old):
            changes.append((subject, old, new))
    results.write(tx, [new for _, _, new in changes], [old for _, old, _ in changes if old])
    announced = ((subject, new) for subject, old, new in changes if _is_news(old, new))
    messages = ((outbox.document_key(each.source, each.id), message(each, new, catalogue)) for each, new in announced)
    outbox.add(tx, outbox.RESULTS, messages)
    _measure([(subject, new) for subject, old, new in changes if old is None], catalogue)
    return outdated


def _decide(
    subject: Any, old: Result | None, fresh: Prediction | None, catalogue: Catalogue, learned: set[int], time: datetime
) -> Result | None:
    confidence: Any
    predicted, confidence, model_id, activation = None, None, None, 0
    if fresh and (old is None or fresh.activation >= old.activation):
        predicted, confidence, model_id, activation, _ = fresh
    elif old:
        predicted, confidence = old.predicted_event_id, old.predicted_probability
        model_id, activation = old.model_id, old.activation
    predicted = None if predicted is None else catalogue[predicted].id
    label = catalogue[subject.label or NONE_ID].id  # one that was set during a merge may name the merged event

    if subject.origin in STRONG:
        verdict = (label, 1.0, subject.origin)
    elif subject.origin and (predicted is None or label not in learned):
        verdict = (label, PROVISIONAL_PROBABILITY, subject.origin)
    elif predicted is not None:
        verdict = (predicted, confidence, MODEL)
    elif old:  # its label was taken back, and no model has seen it
        verdict = (NONE_ID, PROVISIONAL_PROBABILITY, WAITING)
    else:
        return None
    revision = 1 + (old.revision if old else subject.withdrawn_revision or 0)
    return Result(subject.pk, *verdict, predicted, confidence, model_id, activation, revision, subject.posted_at, time)


def _is_news(old: Result | None, new: Result) -> bool:
    if old is None or (old.event_id, old.basis) != (new.event_id, new.basis):
        return True
    return abs(old.probability - new.probability) >= NOTABLE_SHIFT


def message(document: Any, result: Any, catalogue: Catalogue) -> dict[str, Any]:
    """A result as it is published and exported. Its fields are None for a document that has none yet."""
    predicted = result.predicted_event_id
    return {
        "source": document.source,
        "id": document.id,
        "event": None if result.event_id is None else catalogue[result.event_id].name,
        "probability": result.probability,
        "model": result.model_id,
        "revision": result.revision,
        "basis": result.basis,
        "predicted": None if predicted is None else catalogue[predicted].name,
    }


def _measure(first_results: Collection[tuple[Any, Result]], catalogue: Catalogue) -> None:
    for event_id, number in Counter(result.event_id for _, result in first_results).items():
        metrics.RESULTS.labels(catalogue[event_id].name).inc(number)
    for subject, result in first_results:
        metrics.LATENCY.observe((result.decided_at - subject.received_at).total_seconds())
        if result.basis == MODEL:
            metrics.CONFIDENCE.observe(result.probability)
