"""The documents most worth labelling, and what labelling has gained so far."""

from typing import Any

from bmm.review import worth_labelling
from monitor.analysis.browsing import Shown, shown
from monitor.pipeline.posts import text_post
from monitor.store import Catalogue, Tx
from monitor.store.events import labels, listings
from monitor.store.models import models, retrains
from monitor.training import schedule

SHORTLIST_FACTOR = 6
"""The least certain documents are often alike, so the queue is chosen from several times as many."""
UNKNOWN = 0.5
"""Stands in for the probability of a document that has no result yet."""


def queue(tx: Tx, limit: int, event_id: int | None = None) -> list[Shown]:
    """Best first: recent, not labelled by a person, uncertain, and unlike each other."""
    wanted = SHORTLIST_FACTOR * limit
    pks = listings.least_sure(tx, event_id, wanted)
    if event_id is None and models.live(tx) is None:
        pks += listings.unclassified(tx, wanted)
    shortlist, catalogue = listings.fetch(tx, pks), Catalogue(tx)
    probabilities = [UNKNOWN if each.probability is None else each.probability for each in shortlist]
    best = worth_labelling([text_post(each) for each in shortlist], probabilities, limit)
    return [shown(shortlist[at], catalogue) for at in best]


def training(tx: Tx) -> dict[str, Any]:
    """Whether a retrain is waiting or running, and what came of the last one.

    Its summary compares the two models on the same labels, which their own scores do not.
    """
    last, live = retrains.last(tx), models.live(tx)
    running = last is not None and last.outcome == "running"
    return {
        "state": "running" if running else "requested" if retrains.requested(tx) else "idle",
        "outcome": last and last.outcome,
        "summary": last and schedule.summary(last),
        "finished_at": last and last.finished_at,
        "model": live and live.id,
        "new_labels": labels.changes_since(tx, live.label_mark if live else 0),
    }
