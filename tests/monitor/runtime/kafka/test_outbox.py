"""The relay, the watchdog and dead letters, within one process."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.clock import now
from monitor.discovery.raising import Lookout
from monitor.documents.document import Document
from monitor.errors import Unavailable, UserError
from monitor.events import labelling
from monitor.runtime.kafka.lag import Position
from monitor.runtime.kafka.publisher import Publisher
from monitor.runtime.kafka.relay import Relay
from monitor.runtime.kafka.watchdog import Watchdog
from monitor.settings import Settings
from monitor.store.discovery import heartbeats
from monitor.store.operations import dead_letters, outbox
from monitor.store.operations.dead_letters import DeadLetter
from monitor.upkeep import abandoned_outbox
from tests.support import messages, samples, trained
from tests.support.messages import message
from tests.support.needs import postgresql_only, sqlite_only


@pytest.fixture
def new_relay(db, kafka):
    outbox.ensure_open(db)
    publishers = []

    def make():
        publishers.append(Publisher(Settings(kafka_servers=kafka.servers)))
        return Relay(db, publishers[-1])

    yield make
    for publisher in publishers:
        publisher.close()


def queue(db, *numbers):
    for number in numbers:
        with db.write() as tx:
            outbox.add(tx, outbox.RESULTS, [("key", {"number": number})])


def test_several_relays_and_writers_keep_each_documents_revisions_in_order(db, kafka, new_relay):
    samples.load(db, samples.sample(40))

    def relabel(event):
        relay = new_relay()
        for turn in range(30):
            labelling.label(db, range(1, 6), "none" if turn % 2 else event, "analyst")
            relay.flush()

    with ThreadPoolExecutor() as pool:
        list(pool.map(relabel, samples.EVENTS))
    revisions = defaultdict(list)
    for each in kafka.values(outbox.RESULTS):
        revisions[each["id"]].append(each["revision"])
    stored = trained.results(db)
    assert len(revisions) == 5
    assert all(seen == list(range(1, stored[name]["revision"] + 1)) for name, seen in revisions.items())


def test_a_relay_that_dies_after_sending_leaves_its_messages_to_the_next(db, kafka, new_relay):
    class Dying(Publisher):
        def send(self, topic, messages):
            super().send(topic, messages)
            raise SystemExit

    queue(db, 1, 2)
    with closing(Dying(Settings(kafka_servers=kafka.servers))) as publisher, pytest.raises(SystemExit):
        Relay(db, publisher).flush()
    queue(db, *range(3, 50))
    new_relay().flush()
    assert [each["number"] for each in kafka.values(outbox.RESULTS)] == [1, 2, *range(1, 50)]


def test_a_relay_that_waits_for_the_broker_holds_up_no_writer(db):
    outbox.ensure_open(db)
    with outbox.turn_to_relay(db) as reading:
        writer = threading.Thread(target=queue, args=[db, 1])
        writer.start()
        writer.join()
        assert len(outbox.waiting(reading, 10)) == 1


@sqlite_only
def test_alerts_fit_their_schema(db, settings, kafka, new_relay):
    with db.write() as tx:
        heartbeats.beat(tx, "flickr", within=timedelta(minutes=1))
    Lookout(db, settings).step(now() + timedelta(days=1))
    new_relay().flush()
    messages.check_schema("alert", kafka.values(outbox.ALERTS))


def test_the_schema_of_documents_has_the_fields_and_limits_of_the_code():
    published = messages.schema("document")["properties"]
    actual = Document.model_json_schema()["properties"]
    assert list(published) == list(actual)
    for name, field in actual.items():
        rules = field.get("anyOf", [field])[0]
        limits = rules.keys() - {"type", "title", "description", "default", "format"}
        assert {limit: published[name].get(limit) for limit in limits} == {limit: rules[limit] for limit in limits}


def test_the_outbox_closes_a_day_after_kafka_was_turned_off(db, monkeypatch):
    outbox.ensure_open(db)
    queue(db, 1)
    abandoned_outbox.end_if_abandoned(db)
    with db.read() as tx:
        assert outbox.oldest(tx)
    monkeypatch.setattr(abandoned_outbox, "now", lambda: now() + timedelta(hours=25))
    abandoned_outbox.end_if_abandoned(db)
    queue(db, 2)
    with db.read() as tx:
        assert outbox.oldest(tx) is None


@postgresql_only
def test_the_watchdog_excuses_progress_idleness_and_outages(db, postgresql_server, monkeypatch):
    clock, answer = [0], [None]
    monkeypatch.setattr("monitor.runtime.kafka.watchdog.monotonic", lambda: clock[0])

    def measure():
        if answer[0] is None:
            raise Unavailable("no broker")
        return answer[0]

    watchdog = Watchdog(db, measure, seconds=100)

    def check(mine):
        """70 seconds later. Another worker is getting on with partition 1."""
        clock[0] += 70
        answer[0] = mine and {0: Position(*mine), 1: Position(clock[0], 9999)}
        watchdog.check({0})

    for mine in [(0, 0), (0, 0), (0, 0), (0, 50), (10, 50), (10, 50)]:
        check(mine)
    with pytest.raises(Unavailable):
        check(None)
    check((10, 50))
    postgresql_server.stop()
    try:
        with pytest.raises(Exception, match="connection"):
            check((10, 50))
    finally:
        postgresql_server.start()
    check((10, 50))
    with pytest.raises(UserError, match="40 messages wait"):
        check((10, 50))


def test_invalid_dead_letters_stay_until_they_are_dropped(monitor, db):
    with db.write() as tx:
        dead_letters.add(tx, [DeadLetter("one", "\x1b[2Jbad", b"[]"), DeadLetter("two", "crashed", message("a"))])
    assert "\x1b" not in monitor("dead-letters", "list").stdout
    said = monitor("dead-letters", "replay", 1, 2, 3, status=1).stderr
    assert all(part in said for part in ("1: expected an object", "3: there is no such", "Replayed 1 of 3"))
    assert "either ids or --all" in monitor("dead-letters", "drop", status=1).stderr
    monitor("dead-letters", "drop", 1, 2, status=1)
    status = monitor.json("status")
    assert (status["dead_letters"], status["waiting"]) == (1, 1)
    assert "Dropped 1 dead letter" in monitor("dead-letters", "drop", "--all").stderr


def test_any_bytes_can_be_a_dead_letter_once(db):
    pieces = st.sampled_from(
        [b'"id":', b'"owner": ', b'"source":', b'"', b"\\", b"\\ud800", b"\\u0000", b"12", b"\xff"]
    )

    @given(st.lists(pieces | st.binary(max_size=3)).map(b"".join))
    def check(value):
        with db.write() as tx:
            dead_letters.remove(tx)
            assert [dead_letters.add(tx, [DeadLetter("origin", "cause", value)]) for _ in range(2)] == [1, 0]
            assert dead_letters.page(tx)[0].value == value

    check()
