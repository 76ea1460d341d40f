"""`/readyz`, the figures in `/metrics`, and `monitor doctor`."""

import json
import time

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sqlalchemy import update

from monitor.analysis import figures
from monitor.runtime import readiness
from monitor.runtime.jobs import Job
from monitor.runtime.roles import Service
from monitor.store.models import retrains
from monitor.store.schema.models import model_files
from monitor.web import probes
from tests.support import samples
from tests.support.flickr import Flickr
from tests.support.needs import postgresql_only, sqlite_only
from tests.support.trained import train
from tests.support.waiting import free_port


@pytest.fixture
def service(db, settings):
    return Service(db, settings)


@pytest.fixture
def client(service, monkeypatch):
    monkeypatch.setattr(figures, "LONGEST_REUSE_SECONDS", 0)
    app = FastAPI()
    app.include_router(probes.router(service))
    return TestClient(app)


def readyz(client):
    reply = client.get("/readyz")
    return reply.status_code, reply.text


def doctor(monitor, status, **settings):
    findings = json.loads(monitor("doctor", "--json", status=status, **settings).stdout)
    return {each["subject"]: f"{each['state']}: {each['text']}" for each in findings}


@sqlite_only
def test_a_process_is_ready_without_a_model_but_not_while_it_loads_one(service, client, db, settings):
    service.classify()
    samples.load(db, samples.sample(5, seed=1, labelled=False))
    status, text = readyz(client)
    assert (status, "backlog: waiting for a model" in text) == (200, True)
    train(db, settings)
    assert readyz(client)[0] == 503
    service.handler.model.refresh()
    assert readyz(client)[0] == 200


@sqlite_only
@pytest.mark.parametrize(
    ("seconds", "details", "state"),
    [
        (0, {"trouble": "a secret"}, "ok"),
        (readiness.FAILING_SECONDS + 2, {"trouble": "a secret"}, "failing"),
        (readiness.FAILING_SECONDS + 2, {}, "ok"),
        (readiness.STUCK_SECONDS + 2, {}, "stuck"),
    ],
)
def test_a_job_that_makes_no_progress_makes_its_process_unready(service, client, seconds, details, state):
    long_ago = time.monotonic() - seconds
    service.daemon.jobs += [
        Job("work", print, every=1, succeeded_at=long_ago, **details),
        Job("http", print, every=1, succeeded_at=long_ago, endless=True),
    ]
    heading = (200, "ready") if state == "ok" else (503, "not ready")
    assert readyz(client) == (heading[0], f"{heading[1]}\ndatabase: ok\nwork: {state}\n")
    assert f'monitor_job_working{{job_name="work"}} {float(state == "ok")}' in client.get("/metrics").text


@postgresql_only
def test_the_probes_answer_while_the_database_is_away(client, postgresql_server):
    postgresql_server.stop()
    try:
        assert readyz(client) == (503, "not ready\ndatabase: unreachable\n")
        assert client.get("/healthz").status_code == 200
        assert "monitor_database_up 0.0" in client.get("/metrics").text
    finally:
        postgresql_server.start()
    assert readyz(client)[0] == 200
    assert "monitor_database_up 1.0" in client.get("/metrics").text


def test_what_other_processes_did_shows_in_the_metrics(client, db, settings):
    assert "monitor_model_id 0.0" in client.get("/metrics").text
    train(db, settings)
    samples.load(db, samples.sample(7, seed=1, labelled=False))
    with db.write() as tx:
        retrains.finish(tx, retrains.start(tx).id, "failed", "The disk is full.")
    assert set(client.get("/metrics").text.splitlines()) >= {
        "monitor_model_id 1.0",
        "monitor_stored_documents 207.0",
        "monitor_backlog_documents 7.0",
        'monitor_stored_labels{origin="imported"} 200.0',
        'monitor_last_retrain{outcome="failed"} 1.0',
        'monitor_recent_retrains{outcome="promoted"} 1.0',
    }


@sqlite_only
def test_the_doctor_passes_a_sound_installation_and_finds_a_damaged_model(monitor, db, settings, kafka):
    train(db, settings)
    with Flickr() as flickr:
        found = doctor(monitor, 0, kafka_servers=kafka.servers, **flickr.settings)
    assert all(text.startswith("ok") for text in found.values()), found
    assert len(flickr.calls) == 1
    with db.write() as tx:
        tx.execute(update(model_files).values(data=b"rubbish"))
    assert "monitor models rollback" in doctor(monitor, 1)["model"]


@sqlite_only
def test_the_doctor_reports_every_fault_with_its_remedy(monitor, tmp_path):
    assert "Did you mean keep_models?" in doctor(monitor, 1, keep_model=3)["settings"]
    away = doctor(monitor, 1, database_url=f"postgresql://monitor:secret@127.0.0.1:{free_port()}/monitor")["database"]
    assert "MONITOR_DATABASE_URL" in away
    assert "secret" not in away
    with Flickr() as flickr:
        wrong = {"kafka_servers": f"127.0.0.1:{free_port()}", "image_encoder": tmp_path, "alert_urls": "nonsense"}
        found = doctor(monitor, 1, **wrong, **flickr.settings | {"flickr_api_key": "wrong"})
    for subject, remedy in {"broker": "KAFKA", "encoder": "IMAGE_ENCODER", "flickr key": "FLICKR_API_KEY"}.items():
        assert found[subject].startswith("fault")
        assert f"MONITOR_{remedy}" in found[subject]
    assert found["alerts"].startswith("fault")
    assert found["model"].startswith("warning")


def test_a_console_is_not_ready_until_it_has_loaded_the_model(db, settings):
    train(db, settings, n=100)
    service = Service(db, settings)
    service.follow_model()
    assert readiness.states(service)["load model"] == "loading the model"
    service.handler.model.refresh()
    assert set(readiness.states(service).values()) == {readiness.OK}
