"""The same commands, with the inbox in SQL and in Kafka."""

import pytest

from monitor.store import Database
from monitor.store.models import models
from monitor.store.operations import outbox
from tests.support import messages, samples, trained
from tests.support.cli import Monitor
from tests.support.needs import postgresql_only
from tests.support.waiting import wait_for

RESULT = ("event", "probability", "basis", "predicted", "model")


@pytest.fixture(params=["embedded", pytest.param("kafka", marks=pytest.mark.servers)])
def broker(request, monitor):
    """None in the embedded runtime."""
    if request.param == "embedded":
        return None
    kafka = request.getfixturevalue("kafka")
    monitor.settings["kafka_servers"] = kafka.servers
    return kafka


def exported(monitor):
    return {record["id"]: record for record in monitor.lines("export")}


def verdicts(results):
    return {name: [result[field] for field in ("event", "basis")] for name, result in results.items()}


def test_documents_wait_for_a_first_model_and_follow_labels_and_edits(monitor, broker, tmp_path):
    truth = samples.sample(120, seed=1)
    new = samples.write(tmp_path / "new.jsonl", samples.sample(120, seed=1, labelled=False))
    monitor("import", new)
    assert "120 documents" in monitor("run", "--until-idle").stderr

    monitor("import", samples.write(tmp_path / "train.jsonl", samples.sample(300)))
    monitor("run", "--until-idle")
    before = exported(monitor)
    assert len(before) == 420
    assert sum(before[row.document.id]["event"] == row.label for row in truth) > 100

    first, second, _ = samples.EVENTS
    edited, labelled = [row for row in truth if before[row.document.id]["event"] == row.label == first][:2]
    other = next(row for row in truth if before[row.document.id]["event"] == row.label == second)
    edited.document, edited.label = other.document.model_copy(update={"id": edited.document.id}), None
    monitor("import", new)
    monitor("import", samples.write(tmp_path / "edit.jsonl", [edited]))
    monitor("label", labelled.document.id, second)
    monitor("run", "--until-idle")

    after = exported(monitor)
    changed = {edited.document.id: [second, "model"], labelled.document.id: [second, "analyst"]}
    assert verdicts(after) == verdicts(before) | changed
    assert all(after[name]["revision"] > before[name]["revision"] for name in changed)
    if broker:
        assert verdicts(messages.latest_results(broker)) == verdicts(after)


@postgresql_only
def test_both_runtimes_give_the_same_results_for_the_same_input_and_model(
    monitor, db, settings, kafka, postgresql_server, tmp_path
):
    trained.train(db, settings, images=0.3)
    db.close()
    distributed = Monitor(
        tmp_path / "distributed",
        database_url=postgresql_server.new_database(like=db.url.database),
        kafka_servers=kafka.servers,
    )
    new = samples.write(tmp_path / "new.jsonl", samples.sample(400, seed=1, labelled=False, images=0.2))
    for runtime in (monitor, distributed):
        runtime("import", new)
    with distributed.running("worker"):
        messages.wait_until_idle(kafka, copy := Database(distributed.settings["database_url"]), 400)
    with monitor.running("run", retrain_minutes=1000, retrain_after_labels=1000):
        wait_for(lambda: monitor.json("status")["waiting"] == 0)

    ours, theirs = (
        {name: [record[field] for field in RESULT] for name, record in exported(runtime).items()}
        for runtime in (monitor, distributed)
    )
    assert len(ours) == 600
    assert ours == theirs
    published = {name: [each[field] for field in RESULT] for name, each in messages.latest_results(kafka).items()}
    assert published == {name: result for name, result in ours.items() if name.startswith("1-")}
    with copy.read() as tx:
        assert models.live(tx).id == 1
        assert outbox.oldest(tx) is None
    copy.close()
