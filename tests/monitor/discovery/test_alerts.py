import json
from datetime import timedelta

import pytest
from pydantic import SecretStr
from sqlalchemy import select

from monitor.clock import now
from monitor.discovery import alerts, delivery, finder
from monitor.discovery.raising import Lookout
from monitor.errors import NotFound, UserError
from monitor.events import labelling, tracking
from monitor.store.discovery import deliveries, heartbeats
from monitor.store.documents import documents
from monitor.store.operations import outbox
from monitor.store.schema.operations import outbox as outbox_table
from tests.support.crowds import background, crowd, store
from tests.support.flickr import Flickr
from tests.support.needs import sqlite_only
from tests.support.waiting import wait_for
from tests.support.webhook import webhook

HOUR = timedelta(hours=1)


@pytest.fixture
def flood(db):
    """Adds documents to an event that has had six owners an hour for three days."""

    def add(batch):
        labelling.label(db, store(db, batch), "flood", "ana")

    tracking.add(db, "flood", "ana")
    add(crowd(432, over=72 * HOUR))
    return add


@pytest.fixture
def look(db, settings):
    """Looks out as a process that has just started, and lists every alert."""

    def run(later=timedelta(0), settings=settings):
        Lookout(db, settings).step(now() + later)
        with db.read() as tx:
            return alerts.latest(tx, settings)

    return run


def sending_to(settings, *servers):
    return settings.model_copy(update={"alert_urls": SecretStr(" ".join(f"json://{s.address}" for s in servers))})


def test_a_burst_is_raised_once_and_published(db, flood, look):
    with db.write() as tx:
        outbox.set_open(tx, True)
    assert look() == []
    flood(crowd(20, latitude=51.05, longitude=-114.07))
    [alert] = look()
    assert alert.title == "Burst in flood"
    assert alert.text.startswith("22 owners posted in 15 minutes") and "51.05, -114.07" in alert.text
    assert alert.link == "http://127.0.0.1:0/events/1"
    flood(crowd(200))
    assert look() == look(HOUR / 2) == [alert]
    with db.read() as tx:
        [published] = tx.scalars(select(outbox_table.c.messages).where(outbox_table.c.topic == outbox.ALERTS))
    assert json.loads(published)[0][1]["owners"] == 22


def test_a_second_burst_is_raised_after_the_first_has_ended(flood, look, monkeypatch):
    flood(crowd(20))
    look()
    assert look(2 * HOUR)[0].ended_at
    assert len(look(3 * HOUR)) == 1
    monkeypatch.setattr(documents, "now", lambda: now() + 4 * HOUR)
    flood(crowd(20, ago=-4 * HOUR))
    assert len(look(4 * HOUR)) == 2


def reposts():
    text = "Breaking news: the old harbour bridge has been closed after the river broke its banks"
    return [copy.model_copy(update={"title": f"{text} {copy.title.split()[0]}"}) for copy in crowd(60, owner=None)]


@pytest.mark.parametrize(
    "batch",
    [
        pytest.param(lambda: crowd(600, owner="one"), id="bulk upload"),
        pytest.param(lambda: crowd(200, ago=30 * HOUR), id="old backfill"),
        pytest.param(lambda: crowd(200, ago=2 * HOUR), id="recent backfill"),
        pytest.param(lambda: crowd(200, uploaded_at=None), id="no upload time"),
        pytest.param(reposts, id="reposts"),
    ],
)
def test_what_is_no_burst(flood, look, batch):
    flood(batch())
    assert look() == []


def test_documents_without_owners_can_burst(flood, look):
    flood(crowd(600, owner=None))
    assert look()[0].owners == pytest.approx(600, abs=10)


@sqlite_only
def test_a_candidate_is_announced_once_and_only_while_it_is_news(db, settings, look):
    def after(batch):
        store(db, batch)
        finder.step(db, settings)
        return look()

    assert after(background() + crowd(30, "Lantern parade Kormora", ago=72 * HOUR)) == []
    assert after(crowd(4, "Ferry strike") + crowd(30, "Wedding Jones", owner="one")) == []
    [alert] = after(crowd(2, "Ferry strike"))
    assert alert.title.startswith("New candidate event: ferry strike") and alert.owners == 6
    assert len(after(crowd(20, "Ferry strike"))) == 1


def test_stopped_collection_is_raised_once_and_ends(db, look):
    def beat(within):
        with db.write() as tx:
            heartbeats.beat(tx, "Flickr", within)

    beat(-HOUR)
    assert look() == []  # A process that has just started gives the collector time.
    beat(HOUR)
    assert look(HOUR / 2) == []
    [alert] = look(2 * HOUR)
    assert alert.title == "Collection has stopped: Flickr"
    assert look(3 * HOUR) == [alert]
    beat(HOUR)
    assert look()[0].ended_at
    assert len(look(2 * HOUR)) == 2


def test_a_failing_target_is_tried_again_and_the_other_is_not(db, settings, flood, look, monkeypatch):
    flood(crowd(20))
    with webhook() as good, webhook() as bad:
        settings, bad.status = sending_to(settings, good, bad), 503
        look(settings=settings)
        assert [delivery.step(db, settings) for _ in range(3)] == [True, True, False]
        assert (len(good.received), look()[0].delivery) == (1, "pending")
        bad.status = 200
        monkeypatch.setattr(deliveries, "now", lambda: now() + HOUR)
        assert [delivery.step(db, settings) for _ in range(2)] == [True, False]
    assert good.received == bad.received
    assert good.received[0]["message"].endswith("/events/1")
    assert look()[0].delivery == "delivered"


@sqlite_only
def test_delivery_is_given_up_in_the_end(db, settings, flood, look, monkeypatch):
    monkeypatch.setattr(delivery, "MAX_ATTEMPTS", 1)
    flood(crowd(20))
    with webhook() as bad:
        settings, bad.status = sending_to(settings, bad), 503
        look(settings=settings)
        delivery.step(db, settings)
    assert look()[0].delivery == "failed"


@pytest.mark.parametrize(("subject", "muted"), [("Flood", True), ("burst", True), ("all", True), ("stopped", False)])
def test_a_muted_alert_is_kept_but_not_sent(db, settings, flood, look, subject, muted):
    alerts.mute(db, subject, "ana", now() + HOUR)
    flood(crowd(20))
    with webhook() as server:
        settings = sending_to(settings, server)
        assert len(look(settings=settings)) == 1
        assert delivery.step(db, settings) is not muted


@sqlite_only
def test_refusals(db, settings):
    with pytest.raises(NotFound, match="neither an event"):
        alerts.mute(db, "nothing", "ana")
    with pytest.raises(NotFound, match="no alert"):
        alerts.acknowledge(db, [10**30], "ana")
    with pytest.raises(UserError, match="nowhere to send"):
        delivery.send_test(settings)
    with pytest.raises(UserError, match="URL 1") as refusal:
        delivery.check(settings.model_copy(update={"alert_urls": SecretStr("nonsense://hunter2")}))
    assert "hunter2" not in str(refusal.value)


@sqlite_only
def test_commands(monitor, flood, look):
    flood(crowd(20))
    [alert] = look()
    assert "Burst in flood" in monitor("alerts").stdout
    assert monitor.json("status")["open_alerts"] == 1
    monitor("alerts", "acknowledge", alert.id)
    monitor("alerts", "mute", "flood", "--for", "2h")
    listed = monitor("alerts", "list", "--json")
    assert json.loads(listed.stdout) == [] and "Muted: flood, until" in listed.stderr
    monitor("alerts", "unmute", "flood")
    assert monitor.json("alerts", "list", "--all")[0]["acknowledged_by"]
    with webhook() as server:
        assert "delivered" in monitor("alerts", "test", alert_urls=f"json://{server.address}").stdout
        server.status = 500
        assert "failed" in monitor("alerts", "test", alert_urls=f"json://{server.address}", status=1).stdout


@sqlite_only
def test_from_a_watch_on_flickr_to_a_delivered_alert(monitor):
    with Flickr() as flickr, webhook() as server:
        for document in crowd(60, "harbour", over=20 * HOUR) + crowd(12, "harbour Ferry strike Ulmaska"):
            position = (60.17, 24.94) if "strike" in document.title else None
            uploaded = int(document.uploaded_at.timestamp())
            flickr.add(document.title, owner=document.owner, uploaded=uploaded, position=position)
        monitor("watches", "add", "harbours", "--query", "harbour")
        options = flickr.settings | {"alert_urls": f"json://{server.address}", "flickr_background_per_hour": 0}
        with monitor.running("run", "--flickr", **options):
            [sent] = wait_for(lambda: server.received, "the alert")
        monitor("run", "--until-idle", **options)
    assert "strike" in sent["title"]
    assert "12 owners" in sent["message"] and "60.17, 24.94" in sent["message"]
    assert len(server.received) == 1
