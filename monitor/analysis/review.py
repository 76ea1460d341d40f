"""The documents most worth labelling, and what labelling has gained so far."""

from typing import Any

from bmm.query import Query, Searchable
from bmm.review import worth_labelling
from bmm.text import words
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
TURN, CONFIDENT = 3, 0.9
"""Every third document is a look-alike, of at least this probability."""


def queue(tx: Tx, limit: int, event_id: int | None = None) -> list[Shown]:
    """Recent documents that no person has labelled, unlike each other: the least certain, and confident look-alikes."""
    wanted, catalogue = SHORTLIST_FACTOR * limit, Catalogue(tx)
    pks = listings.least_sure(tx, event_id, wanted)
    if event_id is None and models.live(tx) is None:
        pks += listings.unclassified(tx, wanted)
    shortlist = listings.fetch(tx, pks)
    probabilities = [UNKNOWN if each.probability is None else each.probability for each in shortlist]
    best = [shortlist[at] for at in worth_labelling([text_post(each) for each in shortlist], probabilities, limit)]
    taken = {each.pk for each in best}
    alike = [each for each in _look_alikes(tx, catalogue, event_id, limit // TURN) if each.pk not in taken]
    for turn, record in enumerate(alike, 1):
        best.insert(TURN * turn - 1, record)
    return [shown(record, catalogue) for record in best[:limit]]


def _look_alikes(tx: Tx, catalogue: Catalogue, event_id: int | None, limit: int) -> list[listings.Record]:
    """Documents that the model is sure of although they lack some keywords. Those with a rival's name come first.

    If an event has taken in another, these show it, and the model's own doubt does not.
    """
    if not limit:
        return []
    learned, records, posts, trust = models.findings(models.live(tx)), [], [], []
    queries = {event.id: Query.parse(event.query) for event in catalogue.open if event.query}
    rivals = {
        each: set(words(" ".join(name for rival in found["rivals"] for name in rival["names"])))
        for each, found in learned.items()
    }
    for record in listings.fetch(tx, listings.confident(tx, event_id, CONFIDENT, SHORTLIST_FACTOR * TURN * limit)):
        post, query = text_post(record), queries.get(record.event_id)
        text = Searchable.of(post)
        if query and query.strength(text) < len(query.wanted):
            records.append(record)
            posts.append(post)
            trust.append(0.5 * rivals.get(record.event_id, set()).isdisjoint(text.words.split()))
    return [records[at] for at in worth_labelling(posts, trust, limit)]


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
