"""When the daemon retrains."""

from datetime import timedelta

from monitor.clock import now
from monitor.settings import Settings
from monitor.store import Catalogue, Event, Tx
from monitor.store.documents import documents
from monitor.store.events import labels, results
from monitor.store.models import models, retrains

PAUSE = timedelta(seconds=30)
"""The least time between two retrains that nobody asked for, so that a long import does not set off one a second."""
PAUSE_WITHOUT_MODEL = timedelta(seconds=3)
PAUSE_AFTER_FAILURE = timedelta(minutes=5)
SURGE, SURGE_WINDOW = 20, 5000
"""An event surges if this many of the newest documents have joined it, and half as many as the model learned it from.
That may be a look-alike that the model has not met, or a new turn of the event with names of its own."""


def due(tx: Tx, settings: Settings, *, patient: bool = True) -> str | None:
    """Why a retrain should start now, if it should. Without patience, the pause after the last one is ignored."""
    if why := retrains.requested(tx):
        return why
    last = retrains.last(tx)
    new_labels = labels.changes_since(tx, last.label_mark if last else 0)
    newest, mark = documents.newest_pk(tx), last.document_mark if last else 0
    learns_from_documents = newest > mark and any(event.query for event in Catalogue(tx).open)
    if last is None:
        return "there is no model yet" if new_labels or learns_from_documents else None
    if last.outcome == "running":
        return "the last retrain did not finish"
    rested = now() - last.finished_at
    if last.outcome == "failed":
        return "the last retrain failed" if rested >= PAUSE_AFTER_FAILURE else None
    if not (live := models.live(tx)):
        ready = (new_labels or learns_from_documents) and (rested >= PAUSE_WITHOUT_MODEL or not patient)
        return "there is no model yet" if ready else None
    if patient and rested < min(PAUSE, timedelta(minutes=settings.retrain_minutes)):
        return None
    if new_labels >= settings.retrain_after_labels:
        return f"{new_labels:,} labels are new"
    if last.model_id == live.id and (event := _newly_learnable(tx, last.label_mark)):
        return f"there is now something to learn '{event.name}' from"
    if learns_from_documents and (event := _surging(tx, live, mark)):
        return f"many documents have joined '{event.name}'"
    if learns_from_documents and newest >= 2 * mark:
        return "the documents that keywords learn from have doubled"
    if rested >= timedelta(minutes=settings.retrain_minutes) and (new_labels or learns_from_documents):
        return "it is time, and there is something new to learn"
    return None


def _newly_learnable(tx: Tx, label_mark: int) -> Event | None:
    catalogue = Catalogue(tx)
    learned = models.learned_events(tx, catalogue)
    unknown = (event for event in catalogue.open if event.id not in learned)
    return next((event for event in unknown if labels.of_event_since(tx, event.id, label_mark)), None)


def _surging(tx: Tx, live: models.Model, document_mark: int) -> Event | None:
    joined, known = results.latest_counts(tx, document_mark, SURGE_WINDOW), models.findings(live)
    events = (event for event in Catalogue(tx).open if event.query and event.id in known)
    return next((each for each in events if joined.get(each.id, 0) >= max(SURGE, known[each.id]["posts"] / 2)), None)


def summary(run: retrains.Retrain) -> str:
    """What came of a retrain, in a sentence or two."""
    heading = {
        "promoted": f"Model {run.model_id} is live.",
        "refused": f"Model {run.model_id} did not go live.",
        "skipped": "No model was trained:",
        "failed": "The retrain failed:",
        "running": "A retrain is under way.",
    }
    return f"{heading[run.outcome]} {run.reason}".strip()
