"""A database with a live model, and short ways to look at it."""

from monitor.files import exporting
from monitor.pipeline import reclassify
from monitor.pipeline.handler import Handler
from monitor.store.events.listings import Filter
from monitor.training.retrain import retrain
from tests.support import samples


def train(db, settings, n=200, **options):
    """Returns a handler that has worked off the backlog."""
    samples.load(db, samples.sample(n, **options))
    assert retrain(db, settings).outcome == "promoted"
    return catch_up(Handler(db))


def catch_up(handler):
    handler.model.refresh()
    while handler.drain() or reclassify.step(handler.db, days=14):
        pass
    return handler


def results(db):
    return {record["id"]: record for record in exporting.export(db, Filter())}
