import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update
from sqlalchemy.exc import OperationalError

from monitor.clock import now
from monitor.events import labelling, tracking
from monitor.files.synthetic import rows
from monitor.pipeline.handler import Handler
from monitor.store import Database
from monitor.store.documents import documents
from monitor.store.models import models, retrains
from monitor.store.operations import leases
from monitor.store.schema.models import model_files
from monitor.store.schema.operations import leases as leases_table
from monitor.training import sampling, schedule, versions
from monitor.training.retrain import retrain
from tests.support import samples
from tests.support.needs import sqlite_only
from tests.support.trained import catch_up, results, train

ENOUGH_TO_VALIDATE = 1200


def live(db):
    with db.read() as tx:
        return versions.show(tx, None)


def due(db, settings, **options):
    with db.read() as tx:
        return schedule.due(tx, settings, **options)


@sqlite_only
def test_with_nothing_to_learn_no_model_is_made(db, settings):
    samples.load(db, samples.sample(20, labelled=False))
    assert retrain(db, settings).outcome == "skipped"


@sqlite_only
def test_few_labels_are_all_used_and_the_model_is_marked_unvalidated(db, settings):
    train(db, settings, n=100)
    assert (live(db)["validated"], sum(live(db)["labels"].values())) == (False, 100)


def test_the_same_seed_and_data_give_the_same_file(db, settings, tmp_path):
    files = []
    for each in (db, Database(f"sqlite:///{tmp_path / 'other.db'}")):
        train(each, settings, n=100, images=0.2)
        with each.read() as tx:
            files.append(models.file_part(tx, 1, "data"))
    assert files[0] == files[1]


@sqlite_only
def test_held_out_labels_stay_held_out_and_share_no_owner_with_the_rest(db):
    samples.load(db, samples.sample(ENOUGH_TO_VALIDATE))
    before = sampling.draw(db, seed=0)
    samples.load(db, samples.sample(500, seed=1))
    after = sampling.draw(db, seed=1)
    assert set() < set(before.held_out) < set(after.held_out)
    with db.read() as tx:
        sides = [documents.fetch(tx, [each.pk for each in side]) for side in (after.training, after.held_out)]
    assert not {row.owner for row in sides[0]} & {row.owner for row in sides[1]}


@sqlite_only
def test_a_large_pool_is_sampled_with_mistakes_first_and_small_events_whole(db, settings, monkeypatch):
    handler = train(db, settings, n=400)
    mistaken = [row for row in samples.sample(400, seed=1) if row.label == samples.EVENTS[0]][:40]
    rare = samples.sample(5, seed=2)
    for row in mistaken + rare:
        row.label = "none" if row in mistaken else "rare"
    samples.load(db, mistaken + rare)
    catch_up(handler)
    monkeypatch.setattr(sampling, "MOST_LABELLED", 205)
    with db.read() as tx:
        drawn = {row.id for row in documents.fetch(tx, [each.pk for each in sampling.draw(db, 0).training])}
    assert len(drawn) == 205
    assert {row.document.id for row in rare} <= drawn
    assert sum(row.document.id in drawn for row in mistaken) >= 14  # by chance, 8


def test_a_model_trained_on_corrupted_labels_is_refused(db, settings):
    train(db, settings, n=ENOUGH_TO_VALIDATE)
    corrupted, shuffler = samples.sample(ENOUGH_TO_VALIDATE, seed=1), random.Random(0)
    for row in corrupted:
        row.label = shuffler.choice([*samples.EVENTS, "none"])
    samples.load(db, corrupted, actor="careless")
    assert (retrain(db, settings).outcome, live(db)["id"]) == ("refused", 1)

    labelling.revert(db, "careless", "analyst")
    assert retrain(db, settings).outcome == "promoted"


@sqlite_only
def test_relabelling_an_event_as_none_spoils_the_held_out_labels_and_is_refused(db, settings):
    train(db, settings, n=ENOUGH_TO_VALIDATE)
    spoiled = [row for row in samples.sample(ENOUGH_TO_VALIDATE) if row.label == samples.EVENTS[0]]
    for row in spoiled:
        row.label = "none"
    samples.load(db, spoiled)
    run = retrain(db, settings)
    assert run.outcome == "refused"
    assert "before the latest changes" in run.reason


@sqlite_only
def test_adding_merging_and_closing_events_get_through(db, settings):
    handler = train(db, settings, n=ENOUGH_TO_VALIDATE)
    newcomers = [row for row in rows(800, seed=1, n_events=4) if row.label not in (*samples.EVENTS, "none")]
    handler.handle([row.document for row in newcomers[:20]])
    samples.load(db, newcomers[20:])
    assert retrain(db, settings).outcome == "promoted"
    found = results(catch_up(handler).db)
    assert sum(found[row.document.id]["event"] == row.label for row in newcomers[:20]) >= 16

    tracking.merge(db, *samples.EVENTS[:2], "analyst")
    tracking.close(db, samples.EVENTS[2], "analyst")
    assert retrain(db, settings).outcome == "promoted"
    assert live(db)["scores"]["per_event"].keys() == {*samples.EVENTS[1:], newcomers[0].label}


def test_two_retrainers_never_both_promote(db, settings):
    samples.load(db, samples.sample(100))
    stalled, resume = threading.Event(), threading.Event()

    def stall(stage, done):
        stalled.set()
        resume.wait()

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(retrain, db, settings, progress=stall)
        try:
            stalled.wait()
            assert retrain(db, settings) is None
            second = None
            while second is None:  # the first one's keep-alive may get in between
                with db.write() as tx:
                    tx.execute(update(leases_table).values(expires_at=now() - timedelta(seconds=1)))
                second = retrain(db, settings)
        finally:
            resume.set()
        with pytest.raises(leases.LeaseLost):
            first.result()
    with db.read() as tx:
        assert [model.id for model in models.latest(tx)] == [second.model_id]
        assert retrains.last(tx).outcome == "promoted"


def test_a_damaged_file_leaves_the_last_good_model_serving(db, settings):
    running = train(db, settings, n=100)
    retrain(db, settings, seed=1)
    with db.write() as tx:
        data = bytearray(models.file_part(tx, 2, "data"))
        data[len(data) // 2] ^= 1
        tx.execute(update(model_files).where(model_files.c.model_id == 2).values(data=bytes(data)))
    assert [each.model.refresh().predictor.model_id for each in (running, Handler(db))] == [1, 1]
    with db.read() as tx:
        assert "damaged" in models.get(tx, 2).reason


@sqlite_only
def test_a_full_disk_leaves_the_last_good_model_serving(db, settings, monkeypatch):
    train(db, settings, n=100)
    save = models.save

    def save_on_a_full_disk(tx, *file, **details):
        tx.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite keeps the pages it has, and takes no more
        return save(tx, *file, **details)

    monkeypatch.setattr(models, "save", save_on_a_full_disk)
    with pytest.raises(OperationalError):
        retrain(db, settings, seed=1)
    with db.read() as tx:
        assert (retrains.last(tx).outcome, retrains.last(tx).reason) == ("failed", "database or disk is full")
    assert live(db)["id"] == 1


@sqlite_only
def test_the_schedule(db, settings):
    assert due(db, settings) is None
    samples.load(db, samples.sample(100))
    assert due(db, settings) == "there is no model yet"
    retrain(db, settings)
    often = settings.model_copy(update={"retrain_minutes": 1e-9})
    assert due(db, often) is None

    samples.load(db, samples.sample(1, seed=1))
    assert due(db, settings, patient=False) is None
    assert "it is time" in due(db, often)
    samples.load(db, samples.sample(60, seed=2))
    assert due(db, settings) is None
    assert due(db, settings, patient=False) == "61 labels are new"
    tracking.add(db, "eruption", "analyst", query="volcano")
    assert "'eruption' was added" in due(db, settings)


@sqlite_only
def test_a_rollback_does_not_return_to_a_model_that_was_rolled_back(db, settings):
    train(db, settings, n=100)
    retrain(db, settings, seed=1)
    assert versions.rollback(db, "operator") == 1
    assert retrain(db, settings, seed=2).model_id == live(db)["id"] == 3
    assert versions.rollback(db, "operator") == 1
