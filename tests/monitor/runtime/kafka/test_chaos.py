"""Two workers and 20,000 documents, while everything that can fail does."""

import base64
from collections import Counter
from contextlib import ExitStack

from monitor.store.events import results
from monitor.store.operations import attempts, dead_letters, outbox
from tests.support import messages, samples, trained
from tests.support.needs import postgresql_only
from tests.support.waiting import wait_for

WAVES, WAVE = 5, 4000
BAD = (b'{"id": "%d", "title": "cut', b"\xff\xfe%d", b'{"title": "no id %d"}', b'{"id": "%d", "latitude": 99}', b"[%d]")


@postgresql_only
def test_nothing_is_lost_or_counted_twice(monitor, db, settings, kafka, postgresql_server):
    trained.train(db, settings)
    rows = samples.sample(WAVES * WAVE, seed=1, labelled=False)
    bad = [pattern % number for number in range(20) for pattern in BAD]
    monitor.settings["kafka_servers"] = kafka.servers

    def is_at_work():
        with db.read() as tx:
            return attempts.unfinished(tx, range(settings.kafka_partitions))

    def send(wave):
        """Returns while the workers are in the middle of it."""
        wait_for(lambda: kafka.committed() == wave * (WAVE + 20) and kafka.workers() == 2, "two idle workers", 400)
        kafka.produce(bad[wave * 20 :][:20])
        messages.publish(kafka, rows[wave * WAVE :][:WAVE])
        wait_for(is_at_work, "a batch")

    messages.publish(kafka)
    with ExitStack() as processes:
        victim, leaver = (processes.enter_context(monitor.running("worker")) for _ in range(2))
        send(0)
        victim.kill()
        survivor = processes.enter_context(monitor.running("worker"))

        send(1)
        leaver.terminate()
        joiner = processes.enter_context(monitor.running("worker"))
        assert leaver.wait() == 0

        send(2)
        kafka.process.kill()
        kafka.process.wait()
        kafka.start()

        send(3)
        postgresql_server.stop("immediate")
        try:
            wait_for(
                lambda: "waits out an outage: connection failed" in survivor.log.read_text() + joiner.log.read_text()
            )
        finally:
            postgresql_server.start()

        send(4)
        kafka.stop()
        kafka.start()
        messages.wait_until_idle(kafka, db, len(rows) + len(bad))
        assert (survivor.poll(), joiner.poll()) == (None, None)

    stored, published = trained.results(db), kafka.values(outbox.RESULTS)
    assert len(stored) == len(rows) + 200
    assert {each["id"] for each in published} == {row.document.id for row in rows}
    assert all(each.items() <= stored[each["id"]].items() and each["revision"] == 1 for each in published)
    with db.read() as tx:
        assert sorted(results.event_totals(tx).values()) == sorted(
            Counter(r["event"] for r in stored.values()).values()
        )
        assert dead_letters.count(tx) == len(bad) == 100
    assert {base64.b64decode(each["value_base64"]) for each in kafka.values(outbox.DEAD_LETTERS)} == set(bad)
