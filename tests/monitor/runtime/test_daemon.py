"""The embedded runtime, as real processes."""

import json
import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from sqlalchemy import func, select

from monitor.errors import UserError
from monitor.runtime.jobs import Job
from monitor.runtime.roles import GIVE_UP_SECONDS, Service
from monitor.store.documents import backlog
from monitor.store.models import models, retrains
from monitor.store.schema.events import results as results_table
from tests.support import samples
from tests.support.needs import sqlite_only
from tests.support.trained import results, train
from tests.support.waiting import free_port, wait_for


def ask(db, question):
    with db.read() as tx:
        return question(tx)


def classified(db):
    return ask(db, lambda tx: tx.scalar(select(func.count()).select_from(results_table)))


def test_the_daemon_trains_classifies_and_switches_models_by_itself(monitor, db):
    port = free_port()
    samples.load(db, samples.sample(50, seed=1, labelled=False))
    with monitor.running("run", port=port, retrain_minutes=0.01) as daemon:
        samples.load(db, samples.sample(200))
        wait_for(lambda: classified(db) == 250, "the first model")
        samples.load(db, samples.sample(10, seed=2))
        wait_for(lambda: [each["model"] for each in results(db).values()] == [2] * 260, "the second model")
        assert httpx.get(f"http://127.0.0.1:{port}/healthz").status_code == 200
        assert 'monitor_results_total{event="none"}' in httpx.get(f"http://127.0.0.1:{port}/metrics").text
        daemon.terminate()
        assert daemon.wait(60) == 0


@sqlite_only
def test_commands_run_together_against_a_live_daemon(monitor, db, settings, tmp_path):
    train(db, settings)
    files = [
        samples.write(tmp_path / f"{seed}.jsonl", samples.sample(3000, seed=seed, labelled=False)) for seed in (1, 2)
    ]
    commands = [("import", file) for file in files] + [("retrain",), ("export",), ("export", "--format", "csv")]
    commands += [("label", f"0-{number}", "none") for number in range(4)]
    with monitor.running("run") as daemon, ThreadPoolExecutor(len(commands)) as pool:
        wait_for(lambda: "http://" in daemon.log.read_text())
        printed = [done.stderr for done in pool.map(lambda command: monitor(*command), commands)]
        wait_for(lambda: classified(db) == 6200)
    assert "locked" not in "".join([*printed, daemon.log.read_text()])


def test_every_document_has_one_result_after_sigkill_in_a_backlog(monitor, db, settings):
    train(db, settings)
    samples.load(db, samples.sample(20_000, seed=1, labelled=False))
    with monitor.running("run") as daemon:
        wait_for(lambda: classified(db) > 3000)
        daemon.kill()
        daemon.wait()
    assert 0 < ask(db, backlog.size) < 20_000
    monitor("run", "--until-idle")
    exported = monitor.lines("export")
    assert len(exported) == len({record["id"] for record in exported}) == 20_200
    assert {record["revision"] for record in exported} == {1}
    counted = Counter(record["event"] for record in exported)
    assert all(event["documents"] == counted[event["name"]] for event in monitor.json("events", "list"))


def test_a_rollback_under_load_loses_no_document(monitor, db, settings):
    train(db, settings)
    monitor("retrain", "--seed", 1)
    with monitor.running("run"), ThreadPoolExecutor(1) as pool:
        wait_for(lambda: {each["model"] for each in results(db).values()} == {2})
        rolling_back = pool.submit(monitor, "models", "rollback")
        sent = 0
        while not rolling_back.done() or sent < 5:
            sent += 1
            samples.load(db, samples.sample(500, seed=sent, labelled=False))
        assert rolling_back.result().stdout == "Model 1 is live.\n"
        wait_for(lambda: Counter(each["model"] for each in results(db).values()) == {1: 200 + 500 * sent})


@sqlite_only
def test_a_crashed_retrain_says_why_and_the_live_model_serves_on(monitor, db, settings):
    train(db, settings)
    samples.load(db, samples.sample(5000, seed=1))
    with db.write() as tx:
        retrains.request(tx, "a test asked")
    with monitor.running("run") as daemon:
        wait_for(lambda: ask(db, retrains.last).outcome == "running")
        for child in psutil.Process(daemon.pid).children():
            if "spawn_main" in " ".join(child.cmdline()):
                os.kill(child.pid, signal.SIGKILL)
        wait_for(lambda: classified(db) == 5200 and ask(db, retrains.last).outcome == "failed")
    assert "SIGKILL" in monitor("status").stdout
    assert ask(db, models.live).id == 1


@sqlite_only
def test_until_idle_says_when_no_model_can_be_had(monitor, db):
    samples.load(db, samples.sample(3, labelled=False))
    log = monitor("run", "--until-idle", log_format="json").stderr.splitlines()
    assert json.loads(log[0])["level"] == "info"
    assert "waiting for a model: 3 documents" in log[-1]


@sqlite_only
def test_until_idle_fails_if_the_retrain_did(monitor, db):
    samples.load(db, samples.sample(3))
    with db.write() as tx:
        retrains.finish(tx, retrains.start(tx).id, "failed", "the disk is full")
    assert "the disk is full" in monitor("run", "--until-idle", status=1).stderr


@sqlite_only
def test_until_idle_gives_up_on_a_job_that_keeps_failing(db, settings):
    service, job = Service(db, settings), Job("classify", print, every=1, trouble="no encoder")
    service.daemon.jobs.append(job)
    assert service.is_idle()
    job.succeeded_at -= 2 * GIVE_UP_SECONDS
    with pytest.raises(UserError, match="no encoder"):
        service.is_idle()
