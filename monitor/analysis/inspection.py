"""One document in full, with the live model's probabilities and reasons."""

from typing import Any

from monitor.analysis.browsing import Shown, shown
from monitor.errors import NotFound
from monitor.pipeline.live_model import LiveModel
from monitor.pipeline.posts import full_posts
from monitor.pipeline.predictor import Predictor
from monitor.store import Catalogue, Database
from monitor.store.events import labels, listings

LIKELIEST = 5


def inspect(db: Database, model: LiveModel, pk: int) -> Shown:
    with db.read() as tx:
        found, catalogue, history = listings.fetch(tx, [pk]), Catalogue(tx), labels.in_force(tx, [pk])
    if not found:
        raise NotFound(f"There is no document number {pk}. It may have aged out, or been withdrawn or forgotten.")
    record, serving = found[0], model.refresh()
    return shown(record, catalogue) | {
        "received_at": record.received_at,
        "image_first_seen_at": record.image_first_seen_at,
        "verdict_by": record.verdict_by,
        "labels": [
            {"event": catalogue[label.event_id].name}
            | {name: getattr(label, name) for name in ("id", "origin", "actor", "created_at")}
            for label in reversed(history)
        ],
        "opinion": serving and _opinion(db, serving.predictor, record, catalogue),
    }


def _opinion(db: Database, predictor: Predictor, record: listings.Record, catalogue: Catalogue) -> dict[str, Any]:
    [post] = full_posts(db, [record], predictor.classifier.featurizer)
    [shares] = predictor.probabilities([post], catalogue).round(4).tolist()
    ranked = sorted(zip(shares, predictor.event_ids(catalogue), strict=True), reverse=True)[:LIKELIEST]
    reasons = predictor.classifier.explain(post, predictor.limits(catalogue))
    return {
        "model": predictor.model_id,
        "probabilities": {catalogue[event_id].name: share for share, event_id in ranked},
        "words": {word: round(weight, 3) for word, weight in reasons.words},
        "image_share": round(reasons.image_share, 3),
        "by_album": reasons.by_album,
    }
