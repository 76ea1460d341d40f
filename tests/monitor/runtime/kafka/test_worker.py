"""A worker on a real broker: what it publishes, what it sets aside, and when it stops."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import time

import httpx
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from sqlalchemy import select

from monitor.runtime.kafka import topics
from monitor.store import schema
from monitor.store.operations import outbox
from monitor.training.retrain import retrain
from tests.support import messages, samples, trained
from tests.support.cli import CHECKOUT
from tests.support.faulty import FaultyMonitor
from tests.support.messages import check_schema, message
from tests.support.needs import postgresql_only
from tests.support.waiting import free_port, wait_for

pytestmark = postgresql_only


@pytest.fixture(autouse=True)
def _ready(monitor, db, settings, kafka):
    trained.train(db, settings)
    messages.publish(kafka)
    monitor.settings["kafka_servers"] = kafka.servers


@pytest.fixture
def faulty(monitor):
    settings = {name: value for name, value in monitor.settings.items() if name != "home"}
    return FaultyMonitor(monitor.home, **settings)


def work_off(monitor, kafka, db, acknowledged, **settings):
    with monitor.running("worker", **settings) as worker:
        messages.wait_until_idle(kafka, db, acknowledged)
    assert worker.returncode == 0
    return worker.log.read_text()


def test_messages_fit_their_schemas_and_bad_ones_are_kept_with_a_cause(monitor, db, kafka):
    messages.publish(kafka, samples.sample(30, seed=1))
    check_schema("document", kafka.values(topics.DOCUMENTS))
    huge = message("huge", description="x" * 900_000)
    kafka.produce([b"{", None, huge, message("sly", label=samples.EVENTS[0])], key=b"any")
    port = free_port()
    with monitor.running("worker", port=port) as worker:
        messages.wait_until_idle(kafka, db, 34)
        scrape = lambda: httpx.get(f"http://127.0.0.1:{port}/metrics").text  # noqa: E731
        wait_for(lambda: all(f'monitor_kafka_lag{{partition="{n}"}} 0.0' in scrape() for n in range(6)))
        assert "monitor_dead_letters_total 3.0" in scrape()
        monitor("forget", "1-7")
        wait_for(lambda: "deleted" in messages.latest_results(kafka)["1-7"], "the deletion")
    assert "ERROR" not in worker.log.read_text()

    records = kafka.records(outbox.RESULTS)
    values = [json.loads(record.value) for record in records]
    assert [record.key.decode() for record in records] == [f"{each['source']}:{each['id']}" for each in values]
    check_schema("result", [each for each in values if "deleted" not in each])
    check_schema("deletion", [each for each in values if "deleted" in each])
    assert messages.latest_results(kafka)["sly"]["basis"] == "model"
    letters = kafka.values(outbox.DEAD_LETTERS)
    check_schema("dead-letter", letters)
    assert [each["cause"] for each in letters[1:]] == [
        "the message is empty",
        "description is longer than the limit of 65,536 characters",
    ]
    assert [each["id"] for each in monitor.json("dead-letters", "list")] == [each["id"] for each in letters[::-1]]
    assert monitor("dead-letters", "show", letters[2]["id"]).stdout.encode() == huge


def test_topics_have_a_retention_limit(kafka):
    names = (topics.DOCUMENTS, outbox.RESULTS, outbox.ALERTS, outbox.DEAD_LETTERS)
    wanted = [ConfigResource(ConfigResourceType.TOPIC, name, {"retention.ms": None}) for name in names]
    [reply] = kafka.admin(lambda admin: admin.describe_configs(wanted))
    for *_, [(_, value, _, source, *_)] in reply.resources:
        assert (value, source) == (str(7 * 86_400_000), 1)  # 1: set on the topic
    assert len(reply.resources) == len(names)


def test_all_workers_switch_to_a_new_model(monitor, db, settings, kafka):
    with monitor.running("worker", log_level="debug") as one, monitor.running("worker", log_level="debug") as two:
        samples.load(db, samples.sample(400, seed=2))
        assert retrain(db, settings).outcome == "promoted"
        wait_for(lambda: all("Model 2 is serving" in each.log.read_text() for each in (one, two)), "the switch")
        wait_for(lambda: kafka.workers() == 2, "both to join")
        messages.publish(kafka, samples.sample(100, seed=1))
        messages.wait_until_idle(kafka, db, 100)
    assert [each["model"] for name, each in messages.latest_results(kafka).items() if name[0] == "1"] == [2] * 100


def test_a_worker_that_was_frozen_out_of_the_group_rejoins(monitor, db, kafka):
    with monitor.running("worker") as worker:
        messages.publish(kafka, samples.sample(6000, seed=1))
        wait_for(kafka.committed, "a first commit")
        messages.publish(kafka, samples.sample(6000, seed=2))
        worker.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: kafka.workers() == 0, "the broker to give up on it")
        finally:
            worker.send_signal(signal.SIGCONT)
        messages.wait_until_idle(kafka, db, 12_000)
    assert len(messages.latest_results(kafka)) == 12_000


def test_a_worker_follows_a_topic_that_is_made_anew(monitor, db, kafka):
    with monitor.running("worker"):
        messages.publish(kafka, samples.sample(300, seed=1))
        messages.wait_until_idle(kafka, db, 300)
        kafka.admin(lambda admin: admin.delete_topics([topics.DOCUMENTS]))
        wait_for(lambda: not kafka.committed(), "the offsets to go")
        messages.publish(kafka, samples.sample(30, seed=2))
        wait_for(lambda: len(messages.latest_results(kafka)) == 330, "the results")


def test_an_older_message_loses_even_if_it_comes_last(monitor, db, kafka):
    now = int(time.time() * 1000)
    kafka.produce([message("a", title="newer")], key=b"a", timestamp_ms=now - 1000)
    with monitor.running("worker"):
        messages.wait_until_idle(kafka, db, 1)
        kafka.produce([message("a", title="older")], key=b"a", timestamp_ms=now - 2000)
        messages.wait_until_idle(kafka, db, 2)
    assert trained.results(db)["a"]["title"] == "newer"


def test_forgetting_outlasts_a_replay_of_the_topic(monitor, db, kafka):
    whole = message("a", owner="secret-owner", title="secret words")
    kafka.produce(
        [
            whole,
            whole[:-3],
            message("b", owner="secret-owner", latitude="secret words"),
            message("a", title="secret words", latitude=500),
            message("c", owner="someone", latitude=500),
        ]
    )

    def secrets():
        with db.read() as tx:
            rows = [
                str(row) for table in schema.whole().tables.values() for row in tx.execute(select(table)).mappings()
            ]
        return [row for row in rows if "secret-owner" in row or "secret words" in row]

    work_off(monitor, kafka, db, 5)
    assert len(secrets()) == 4
    monitor("forget", "--owner", "secret-owner")
    assert secrets() == []
    kafka.produce([record.value for record in kafka.records(topics.DOCUMENTS)])
    work_off(monitor, kafka, db, 10)
    assert secrets() == []
    assert monitor.json("status")["dead_letters"] == 2


def test_a_message_that_crashes_workers_is_set_aside_alone_and_can_be_replayed(monitor, faulty, db, kafka):
    titles = ["before", "crash", "between", "raise", "after"]
    kafka.produce([message(title, title=title) for title in titles], partition=0)
    crashes = 0
    while kafka.committed() < len(titles):
        with faulty.running("worker") as worker:
            wait_for(lambda: worker.poll() or kafka.committed() == len(titles), "a crash or the end")
        crashes += worker.returncode == -signal.SIGKILL
        assert crashes <= 3
    assert crashes == 3  # the first two attempts raised, on the batch as a whole
    assert set(messages.latest_results(kafka)) == {"before", "between", "after"}
    causes = [each["cause"] for each in kafka.values(outbox.DEAD_LETTERS)]
    assert causes == ["handling it failed 5 times, or crashed the process"] * 2

    assert "Replayed 2 of 2" in monitor("dead-letters", "replay", "--all").stderr
    work_off(monitor, kafka, db, len(titles))
    assert set(messages.latest_results(kafka)) == set(titles)
    assert monitor.json("dead-letters", "list") == []


def test_a_flood_of_dead_letters_stops_the_worker_and_a_restart_discards_no_more(monitor, db, kafka):
    kafka.produce([b"bad"] * 30 + [message("good")], partition=0)
    for _ in range(2):
        assert "More than 10 messages" in monitor("worker", dead_letters_per_hour=10, status=1).stderr
        assert (kafka.committed(), monitor.json("status")["dead_letters"]) == (0, 0)
    work_off(monitor, kafka, db, 31)
    assert "good" in messages.latest_results(kafka)


def test_the_watchdog_ends_a_worker_that_hangs(faulty, kafka):
    kafka.produce([message("a", title="hang")])
    assert "The worker is stuck" in faulty("worker", watchdog_seconds=5, status=1).stderr
    assert kafka.committed() == 0


def test_a_compressed_transaction_is_read_and_its_marker_is_no_lag(monitor, kafka):
    async def produce():
        producer = AIOKafkaProducer(bootstrap_servers=kafka.servers, transactional_id="test", compression_type="zstd")
        async with producer, producer.transaction():
            await producer.send(topics.DOCUMENTS, message("a", title="compressible " * 100))

    asyncio.run(produce())
    monitor("run", "--until-idle")
    assert "a" in messages.latest_results(kafka)


def test_the_consumer_in_the_manual_prints_results(monitor, db, kafka):
    kafka.produce([message("a")])
    work_off(monitor, kafka, db, 1)
    [code] = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / "distributed.md").read_text(), re.DOTALL)
    environment = os.environ | {"MONITOR_KAFKA_SERVERS": kafka.servers}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True) as reader:
        line = reader.stdout.readline()
        reader.kill()
    assert line == f"a {trained.results(db)['a']['event']}\n"
