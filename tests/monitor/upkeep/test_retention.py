"""Retention, with limits so short that everything stored is past them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from monitor.clock import now
from monitor.events import tracking
from monitor.store import schema
from monitor.store.console import verdicts
from monitor.store.discovery import alerts, candidates
from monitor.store.documents import documents, images
from monitor.store.events import labels
from monitor.store.events import results as stored_results
from monitor.store.models import models
from monitor.store.operations import audit, dead_letters
from monitor.training import versions
from monitor.training.retrain import retrain
from monitor.upkeep import retention
from tests.support import postgresql, samples
from tests.support.needs import postgresql_only
from tests.support.trained import catch_up, results, train
from tests.support.waiting import wait_for

AT_ONCE = 1e-9
TABLES = schema.whole().tables


def sweep(db, settings, **limits):
    removed = Counter()
    for what, number in retention.sweep(db, settings.model_copy(update=limits)):
        removed[what] += number
    return +removed


def count(db, table, *conditions):
    with db.read() as tx:
        return tx.scalar(select(func.count()).select_from(TABLES[table]).where(*conditions))


def totals(db):
    with db.read() as tx:
        return stored_results.event_totals(tx)


def key(db, name):
    with db.read() as tx:
        return documents.named(tx, [name])[0].pk


def test_nothing_new_is_removed_under_the_default_limits(db, settings):
    train(db, settings, images=0.1)
    samples.load(db, samples.sample(20, seed=1, labelled=False, images=0.5))
    assert sweep(db, settings) == {}


def test_old_documents_go_but_labels_verdicts_and_totals_stay(db, settings, monkeypatch):
    monkeypatch.setattr(retention, "PAGE", 7)
    handler = train(db, settings)
    samples.load(db, samples.sample(40, seed=1, labelled=False, images=0.5))
    catch_up(handler)
    keys = [key(db, f"1-{number}") for number in range(4)]
    with db.write() as tx:
        for pk, origin in zip(keys[:3], ("keyword", "adopted", "analyst"), strict=True):
            labels.add(tx, {pk: 1}, labels.Origin(origin), "someone")
        verdicts.mark(tx, keys[3], "false", "someone")
    before = totals(db)

    assert sweep(db, settings, keep_documents_days=AT_ONCE)["documents"] == 37
    assert set(results(db)) == {f"0-{number}" for number in range(200)} | {"1-1", "1-2", "1-3"}
    assert totals(db) == before
    assert count(db, "images") == count(db, "documents", TABLES["documents"].c.image_hash.is_not(None))


def test_a_document_that_comes_again_is_counted_once_and_its_revision_rises(db, settings):
    handler = train(db, settings)
    stream = samples.sample(40, seed=1, labelled=False)
    samples.load(db, stream)
    catch_up(handler)
    sweep(db, settings, keep_documents_days=AT_ONCE)
    tracking.merge(db, samples.EVENTS[0], samples.EVENTS[1], "someone")
    before = totals(db)

    assert samples.load(db, stream)["new"] == 40
    catch_up(handler)
    assert totals(db) == before
    assert all(results(db)[row.document.id]["revision"] == 2 for row in stream)
    assert count(db, "expired") == 0


def test_a_label_that_comes_during_a_round_saves_its_document(db, settings, monkeypatch):
    samples.load(db, samples.sample(5, labelled=False))
    lock = documents.lock

    def label_first(tx, pks):
        monkeypatch.setattr(documents, "lock", lock)
        labels.add(tx, {pks[0]: 0}, labels.Origin.ANALYST, "someone")
        return lock(tx, pks)

    monkeypatch.setattr(documents, "lock", label_first)
    assert sweep(db, settings, keep_documents_days=AT_ONCE)["documents"] == 4


@pytest.mark.parametrize(("limit", "left"), [("keep_flickr_images_days", {"synthetic"}), ("keep_images_days", set())])
def test_copies_go_unless_labelled_and_features_stay(db, settings, limit, left):
    handler = train(db, settings, images=0.1)
    stream = samples.sample(10, seed=1, labelled=False, images=1.0)
    for row in stream[:5]:
        row.document = row.document.model_copy(update={"source": "flickr"})
    samples.load(db, stream)
    catch_up(handler)
    features = count(db, "features")

    sweep(db, settings, **{limit: AT_ONCE})
    with db.read() as tx:
        rows = [row for row in documents.fetch(tx, range(1000)) if row.image_hash]
        kept = images.kept(tx, [row.image_hash for row in rows])
    assert {row.source for row in rows if row.id.startswith("1-") and row.image_hash in kept} == left
    assert all(row.image_hash in kept for row in rows if row.id.startswith("0-"))
    assert count(db, "features") == features > 0


def test_old_models_are_retired_but_a_rollback_still_works(db, settings):
    train(db, settings)
    for seed in (1, 2, 3, 4):
        retrain(db, settings, seed=seed)
    for model_id in (2, 3):
        versions.activate(db, model_id, "someone")

    assert sweep(db, settings, keep_models=1) == {"models": 2}
    with db.read() as tx:
        assert [model.id for model in models.with_files(tx)] == [5, 3, 2]
        assert versions.show(tx, 1)["status"] == "retired"
        assert versions.topics(tx, 1) == []
    assert versions.rollback(db, "someone") == 2


def test_featurizers_and_features_go_once_no_model_reads_them(db, settings):
    train(db, settings, images=0.1)
    features = count(db, "features")
    with db.write() as tx:
        [name] = tx.scalars(select(TABLES["images"].c.hash).limit(1))
        for version in ("outgrown", "newest"):
            images.save_featurizer(tx, version, None, b"codebook")
            images.save_features(tx, version, {name: b"words"})
    assert sweep(db, settings) == {"featurizers": 1, "features": 1}
    assert (count(db, "featurizers"), count(db, "features")) == (2, features + 1)


def test_history_goes_except_what_people_did_and_what_is_in_use(db, settings):
    train(db, settings)
    retrain(db, settings, seed=1)
    with db.write() as tx:
        dead_letters.add(tx, [dead_letters.DeadLetter("somewhere", "not JSON", b"?")])
        empty, merged, peopled = (candidates.create(tx) for _ in range(3))
        candidates.merge(tx, merged, into=peopled)
        candidates.add_members(tx, {1: peopled})
        candidates.change(tx, peopled, documents=1)
        common = {"raised_at": now(), "since": now(), "muted": False}
        alerts.add(tx, key="found", kind="candidate", candidate_id=empty, **common)
        alerts.add(tx, key="over", kind="burst", event_id=1, ended_at=now(), **common)
        alerts.add(tx, key="going on", kind="stopped", collector="flickr", **common)

    removed = sweep(db, settings, keep_documents_days=AT_ONCE, keep_history_days=AT_ONCE)
    assert removed == {"dead letters": 1, "candidates": 1, "alerts": 2, "retrains": 1, "audit entries": 2}
    with db.read() as tx:
        assert candidates.get(tx, merged).id == peopled
        assert {entry.actor for entry in audit.latest(tx, 100)} >= {"importer"}


@postgresql_only
def test_a_candidate_does_not_vanish_while_discovery_works_on_it(db, settings):
    with db.write() as tx:
        empty = candidates.create(tx)
    with ThreadPoolExecutor() as pool:
        with db.write() as tx:
            candidates.lock(tx)
            removed = pool.submit(sweep, db, settings, keep_documents_days=AT_ONCE)
            wait_for(lambda: removed.done() or postgresql.someone_waits(db))
            assert candidates.get(tx, empty)
        assert removed.result() == {"candidates": 1}


def test_one_process_makes_a_round_and_the_next_is_an_hour_later(db, settings):
    samples.load(db, samples.sample(5, labelled=False))
    with db.write() as tx:
        tx.execute(update(TABLES["documents"]).values(received_at=now() - timedelta(days=91)))
    first, second = retention.Retention(db, settings), retention.Retention(db, settings)
    assert first.step()
    assert not second.step()
    while first.step():
        pass
    assert count(db, "documents") == 0
    assert not first.step()
