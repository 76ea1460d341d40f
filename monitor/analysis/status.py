"""How things stand, for `monitor status`, `monitor events` and the API."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from monitor.sources import collection
from monitor.store import Catalogue, Event, Tx
from monitor.store.discovery import alerts
from monitor.store.documents import backlog, documents
from monitor.store.events import labels, results
from monitor.store.models import models, retrains
from monitor.store.operations import dead_letters


def event_summaries(tx: Tx, events: Sequence[Event] | None = None) -> list[dict[str, Any]]:
    """These events, or all tracked ones, with their counts. Documents that have aged out still count."""
    totals, labelled = results.event_totals(tx), labels.counts(tx)
    summaries = []
    for event in Catalogue(tx).tracked if events is None else events:
        strong = sum(number for origin, number in labelled[event.id].items() if origin in labels.STRONG)
        details = {name: value for name, value in asdict(event).items() if name != "merged_into"}
        counts = {
            "documents": totals.get(event.id, 0),
            "labels": strong,
            "weak_labels": sum(labelled[event.id].values()) - strong,
        }
        summaries.append(details | {"state": "closed" if event.closed_at else "open"} | counts)
    return summaries


def overall(tx: Tx) -> dict[str, Any]:
    model, last = models.live(tx), retrains.last(tx)
    by_origin = labels.counts(tx).values()
    return {
        "documents": documents.count(tx),
        "waiting": backlog.size(tx),
        "failed_images": documents.failed_images(tx),
        "dead_letters": dead_letters.count(tx),
        "events": len(Catalogue(tx).tracked),
        "labels": sum(counts.get(origin, 0) for counts in by_origin for origin in labels.STRONG),
        "open_alerts": alerts.count_open(tx),
        "model": model and {"id": model.id, "created_at": model.created_at, "validated": model.validated},
        "last_retrain": last and {name: getattr(last, name) for name in ("started_at", "outcome", "reason")},
        "collection": collection.health(tx),
    }
