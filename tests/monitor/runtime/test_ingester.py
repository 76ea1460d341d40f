"""The ingester as a user runs it, against the stand-in."""

import itertools
import threading
import time

import pytest
from sqlalchemy import update

from monitor.clock import now
from monitor.events import tracking
from monitor.sources import collection, watching
from monitor.sources.flickr import paging
from monitor.store.collection import cursors
from monitor.store.discovery import heartbeats
from monitor.store.documents import documents
from monitor.store.schema.operations import leases
from tests.support.collecting import stored
from tests.support.flickr import KEY, TOO_MANY, UNAVAILABLE, Reply
from tests.support.needs import sqlite_only
from tests.support.waiting import wait_for

HOUR = 3600


def read(db, question):
    with db.read() as tx:
        return question(tx)


def test_12000_photos_arrive_through_errors_late_photos_and_a_kill(db, monitor, flickr):
    present = int(time.time())
    times = [present - 20 * HOUR + 7 * n for n in range(10_000)] + [present - 3 * HOUR] * 1800
    for uploaded in times:
        flickr.add("Flood", uploaded=uploaded)
    late = [flickr.add("Flood", uploaded=present - n * 100, indexed=False) for n in range(200)]
    tracking.add(db, "flood", "test", query="flood")
    faults = itertools.cycle([TOO_MANY, UNAVAILABLE, Reply(b"BOOM", 502), Reply(b'{"photos": {"pho')])
    halfway, killed = threading.Event(), threading.Event()

    def misbehave(asked):
        if len(flickr.calls) == 18:  # the ingester dies with this call under way
            halfway.set()
            killed.wait()
        return next(faults) if len(flickr.calls) % 7 == 0 else None

    flickr.before_call = misbehave
    settings = flickr.settings | {"flickr_background_per_hour": 0, "log_level": "debug"}
    with monitor.running("ingest", **settings) as first:
        wait_for(halfway.is_set)
        first.kill()
        first.wait()
    killed.set()
    assert 0 < read(db, documents.count) < 11_800
    with db.write() as tx:  # spares the test the half minute after which the lease runs out
        tx.execute(update(leases).values(expires_at=now()))

    with monitor.running("ingest", **settings) as second:
        wait_for(lambda: read(db, documents.count) == 11_800)
        for photo in late:
            photo.indexed = True
        wait_for(lambda: read(db, documents.count) == 12_000)
    assert stored(db).keys() == flickr.photos.keys()
    health = read(db, collection.health)
    print(f"{len(flickr.calls)} calls")
    assert len(flickr.calls) <= 3600 - health.calls_left <= 3600 // 12  # even the failed and the unanswered count
    assert (health.gap_count, second.returncode) == (0, 0)
    assert KEY not in first.log.read_text() + second.log.read_text()


@sqlite_only
def test_a_bad_key_stops_it_with_a_plain_message(monitor, flickr):
    done = monitor("ingest", status=1, **flickr.settings | {"flickr_api_key": "0ddba11", "log_level": "debug"})
    assert "Flickr does not accept the API key" in done.stderr
    assert "0ddba11" not in done.stderr
    assert "Traceback" not in done.stderr
    status = monitor("status").stdout
    assert "stopped, Flickr's API" in status
    assert "does not accept the API key" in status


@sqlite_only
def test_from_a_watch_and_a_backfill_to_images_and_the_gap_in_status(db, monitor, flickr):
    old = flickr.add("Wildfire", uploaded=int(time.time()) - 72 * HOUR, image=True)
    for _ in range(paging.RESULT_CAP + 1):
        flickr.add("Flood", uploaded=old.uploaded - HOUR)
    monitor("watches", "add", "Hazards", "--query", "flood wildfire")
    assert "API key" in monitor("backfill", "hazards", "--since", "7d").stderr
    monitor("run", "--flickr", "--until-idle", **flickr.settings | {"poll_seconds": 300})
    assert stored(db)[old.id].image_state == "ready"
    assert "more than 4,000 photos were uploaded in one second" in monitor("status").stdout
    [watch] = monitor.json("watches", "list")
    assert (watch["name"], watch["trouble"], bool(watch["last_success"])) == ("hazards", None, True)


@sqlite_only
@pytest.mark.parametrize(
    ("options", "titles"), [((), set()), (("--feeds",), {"News"}), (("--flickr",), {"News", "Photo"})]
)
def test_only_what_the_user_turned_on_is_contacted(db, monitor, flickr, options, titles):
    flickr.add("Photo", tags=("flood",))
    watching.add(db, "floods", "test", "flood")
    watching.add(db, "news", "test", feed_url=flickr.feed("/news", [{"id": "1", "title": "News"}]))
    done = monitor("run", "--until-idle", *options, **flickr.keyless | {"poll_seconds": 300})
    assert {row.title for row in stored(db).values()} == titles
    assert len(set(flickr.requests)) == len(titles)
    assert ("Without an API key" in done.stderr) == ("--flickr" in options)


@sqlite_only
def test_a_second_ingester_stands_by_and_takes_over(db, monitor, flickr):
    watching.add(db, "floods", "test", "flood")
    with monitor.running("ingest", **flickr.settings) as first:
        wait_for(lambda: cursors.last_success(read(db, cursors.every).values()))
        with monitor.running("ingest", **flickr.settings) as second:
            wait_for(lambda: "Another process collects" in second.log.read_text())
            first.terminate()
            first.wait()
            photo = flickr.add("Flood")
            wait_for(lambda: photo.id in stored(db))
            assert read(db, collection.health).state == "running"
    next_year = now().replace(year=now().year + 1, day=1)
    assert [row.collector for row in read(db, lambda tx: heartbeats.overdue(tx, next_year))] == ["Flickr"]


@sqlite_only
def test_with_kafka_documents_go_to_the_topic_and_not_to_the_database(db, monitor, flickr, kafka):
    photo = flickr.add("Flood")
    watching.add(db, "floods", "test", "flood")
    with monitor.running("ingest", kafka_servers=kafka.servers, **flickr.settings):
        wait_for(lambda: read(db, collection.health).last_success)
    assert {value["id"] for value in kafka.values("monitor.documents")} == {photo.id}
    assert not stored(db)
