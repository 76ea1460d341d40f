"""`monitor forget`: nothing is left, and nothing comes back."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.documents import flickr_links
from monitor.errors import UserError
from monitor.files.importing import Importer
from monitor.pipeline import intake
from monitor.runtime.kafka.publisher import Publisher
from monitor.store.discovery import candidates
from monitor.store.documents import documents
from monitor.store.events import results as stored_results
from monitor.store.models import models
from monitor.store.operations import dead_letters, outbox
from monitor.training import versions
from monitor.training.retrain import retrain
from monitor.upkeep import erasing, forgetting, requests, retention
from tests.support import person, postgresql, samples, tables
from tests.support.needs import postgresql_only, sqlite_only
from tests.support.trained import catch_up, results, train
from tests.support.waiting import wait_for

PAGE = f"https://www.flickr.com/photos/someone/{person.IDS[0]}/in/photostream/"


def forget(db, settings, *ids, owners=(), source=None, **options):
    with db.read() as tx:
        request = requests.read(tx, ids, owners, source)
    return forgetting.forget(db, settings, request, "someone", **options)


def statuses(db):
    with db.read() as tx:
        return {model["id"]: model["status"] for model in versions.history(tx)}


def counted(db):
    with db.read() as tx:
        return sum(stored_results.event_totals(tx).values())


def spread_traces(db, settings):
    """The person's documents end up in models, a featurizer, a candidate and dead letters."""
    samples.load(db, person.rows())
    handler = train(db, settings, images=0.1)
    retrain(db, settings, seed=1)
    with db.write() as tx:
        candidate = candidates.create(tx)
        candidates.add_members(tx, {1: candidate, 50: candidate})
        candidates.change(tx, candidate, name=person.WORD)
        cut_off = f'{{"id": "other", "owner": "{person.OWNER}", "title": "{person.WORD}'.encode()
        dead_letters.add(tx, [dead_letters.DeadLetter(origin, "not JSON", cut_off) for origin in ("here", "there")])
        if not db.file:
            tx.exec_driver_sql("ANALYZE")
    return catch_up(handler)


def test_no_table_or_file_holds_a_forgotten_owners_text_image_or_name(monitor, db, settings):
    spread_traces(db, settings)
    expected = {"documents", "images", "features", "model_files", "candidates", "dead_letters"}
    assert tables.holding(db, person.NEEDLES) >= expected | {"document_terms_data" if db.file else "pg_stats"}

    with monitor.running("run") as daemon:
        wait_for(lambda: "http://" in daemon.log.read_text())
        said = monitor("forget", "--owner", person.OWNER).stdout
    assert "ERROR" not in daemon.log.read_text()
    assert "Erased 6 documents." in said
    assert "learned from them: 1, 2.\nModel 3 is live.\nErased 2 dead letters." in said
    assert "Backups" in said
    assert tables.holding(db, person.NEEDLES) == set()
    assert counted(db) == len(results(db)) == 200
    with db.read() as tx:
        assert models.get(tx, 3).featurizer not in (None, models.get(tx, 1).featurizer)

    assert samples.load(db, person.rows())["forgotten"] == 6
    assert tables.holding(db, person.NEEDLES) == set()
    assert tables.files_holding(db, person.NEEDLES) == set()


@postgresql_only
def test_a_replay_of_the_topic_brings_nothing_back_and_consumers_are_told(monitor, db, settings, kafka):
    monitor.settings["kafka_servers"] = kafka.servers
    publisher = Publisher(settings.model_copy(update={"kafka_servers": kafka.servers}))
    train(db, settings)
    Importer(db, "someone", print, publish=publisher.publish).take(person.rows(labelled=False))
    publisher.close()
    kafka.produce([f'{{"id": "bad", "owner": "{person.OWNER}", "latitude": "{person.WORD}"}}'.encode()])
    monitor("run", "--until-idle")
    assert tables.holding(db, person.NEEDLES) >= {"documents", "images", "dead_letters"}

    assert "Kafka's topics, until 20" in monitor("forget", "--owner", person.OWNER).stdout
    kafka.produce([record.value for record in kafka.records("monitor.documents")])
    monitor("run", "--until-idle")
    assert kafka.committed() == 14
    assert tables.holding(db, person.NEEDLES) == set()
    last_word = {each["id"]: each for each in kafka.values(outbox.RESULTS)}
    assert all(last_word[name].get("deleted") for name in person.IDS)


@sqlite_only
def test_a_dry_run_says_the_same_and_changes_nothing(monitor, db, settings):
    spread_traces(db, settings)
    said = monitor("forget", PAGE, "--dry-run").stdout
    assert f"Would erase 1 document.\n  flickr {person.IDS[0]}\n" in said
    assert "Would retire the models that may have learned from them: 1, 2.\n" in said
    assert statuses(db) == {1: "passed", 2: "live"}
    assert samples.load(db, person.rows())["unchanged"] == 6


def test_models_that_never_saw_the_document_stay(db, settings):
    train(db, settings)
    samples.load(db, person.rows())
    assert forget(db, settings, person.IDS[1]).plan.models == []
    assert statuses(db) == {1: "live"}
    assert samples.load(db, person.rows())["forgotten"] == 1


def test_a_retrain_under_way_is_waited_for_and_its_model_retired(db, settings):
    samples.load(db, person.rows() + samples.sample(200))
    has_read, is_awaited = threading.Event(), threading.Event()

    def pause(stage, done):
        if stage == "Comparing with the live model":
            has_read.set()
            is_awaited.wait(60)

    with ThreadPoolExecutor() as pool:
        pool.submit(retrain, db, settings, progress=pause)
        assert has_read.wait(180)
        forget(db, settings, owners=[person.OWNER], progress=lambda *_: is_awaited.set())
    assert statuses(db) == {1: "retired", 2: "live"}
    assert tables.holding(db, person.NEEDLES) == set()


@postgresql_only
def test_a_document_that_a_worker_is_storing_just_then_is_found(db, settings):
    with ThreadPoolExecutor() as pool:
        with db.write() as tx:
            intake.accept(tx, [row.document for row in person.rows()])
            forgotten = pool.submit(forget, db, settings, owners=[person.OWNER])
            wait_for(lambda: forgotten.done() or postgresql.someone_waits(db))
        assert len(forgotten.result().plan.documents) == 6


def test_a_model_with_no_successor_stops_serving(db, settings):
    stream = samples.sample(200)
    samples.load(db, stream)
    retrain(db, settings)
    handler = train(db, settings)
    forget(db, settings, *(row.document.id for row in stream))
    assert set(statuses(db).values()) == {"retired"}
    assert handler.model.refresh() is None


@pytest.mark.parametrize("how", ["expired", "withdrawn"])
def test_a_model_is_retired_though_the_document_has_gone_already(db, settings, how):
    samples.load(db, person.rows(labelled=False))
    train(db, settings)
    with db.write() as tx:
        outbox.set_open(tx, True)
        if how == "withdrawn":
            erasing.withdraw(tx, [row.pk for row in documents.named(tx, person.IDS)])
    list(retention.sweep(db, settings.model_copy(update={"keep_documents_days": 1e-9 if how == "expired" else 1})))

    forget(db, settings, owners=[person.OWNER])
    assert statuses(db) == {1: "retired", 2: "live"}
    assert counted(db) == 200
    with db.read() as tx:
        assert sum(b'"deleted"' in value for each in outbox.waiting(tx, 100) for _, value in each.messages) == 6


def test_an_earlier_versions_image_goes_and_a_shared_one_is_reported(db, settings):
    [first, second, *_] = person.rows(labelled=False)
    samples.load(db, [first])
    first.image = second.image = samples.sample(1, images=1.0)[0].image
    samples.load(db, [first, second])
    assert forget(db, settings, first.document.id).plan.shared_images == 1
    assert tables.holding(db, person.NEEDLES[2:]) == set()


@sqlite_only
@pytest.mark.parametrize(
    ("ids", "owners", "found"),
    [
        ([PAGE], [], 1),
        ([f"https://live.staticflickr.com/65535/{person.IDS[0]}_abc123_z.jpg"], [], 1),
        (["flickr.com/people/98765432%40N07"], [], 6),
        ([], [PAGE], 6),
        ([], [f" {person.OWNER} "], 6),
        ([], ["somebody else"], 0),
    ],
)
def test_the_ways_to_name_what_is_forgotten(db, ids, owners, found):
    samples.load(db, person.rows() + samples.sample(5))
    with db.read() as tx:
        assert len(forgetting.plan(tx, requests.read(tx, ids, owners)).documents) == found


@sqlite_only
@pytest.mark.parametrize(
    ("ids", "owners", "cause"),
    [
        ([], [], "Say what to forget"),
        ([], [" "], "owner is empty"),
        (["mistyped"], [], "no document 'mistyped'"),
        ([person.IDS[0]], [], "stored from flickr and other"),
        (["https://www.flickr.com/photos/someone/"], [], "Cannot tell"),
        ([f"https://www.flickr.com/photos/{person.OWNER}/albums/123"], [], "Cannot tell"),
    ],
)
def test_what_is_unclear_is_refused(db, ids, owners, cause):
    [twin, *_] = person.rows()
    twin.document = twin.document.model_copy(update={"source": "other"})
    samples.load(db, [*person.rows(), twin])
    with db.read() as tx, pytest.raises(UserError, match=cause):
        requests.read(tx, ids, owners)


@given(st.integers(1, 10**12))
def test_a_short_link_is_the_photos_id_in_base_58(photo):
    digits, rest = "", photo
    while rest:
        rest, digit = divmod(rest, 58)
        digits = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ"[digit] + digits
    assert flickr_links.photo_id(f"https://flic.kr/p/{digits}") == str(photo)
