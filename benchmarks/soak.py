"""Twenty minutes of `monitor run` under a steady synthetic stream, with its limits in minutes where users have days.

Run as `python -m benchmarks.soak [--postgresql] [--minutes N]`. Every limit has taken hold by a third of the way, so
the middle and the last third are compared.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, redirect_stdout
from typing import NamedTuple

import httpx
import psutil
from sqlalchemy import func, select

from benchmarks.report import Row, show
from bmm import synthetic
from monitor.events import tracking
from monitor.store import Database
from monitor.store.documents import backlog, documents
from monitor.store.events import results
from monitor.store.operations import space
from monitor.store.schema.models import retrains
from tests.support import samples
from tests.support.cli import Monitor
from tests.support.postgresql import PostgreSQL
from tests.support.waiting import free_port, wait_for

FIRST_LABELS = 600
BATCH, BATCH_SECONDS = 100, 4
IMAGE_SHARE = 0.03
BATCHES_PER_LABEL = 3
FLAT = 1.1
MINUTES_A_DAY = 24 * 60


class Reading(NamedTuple):
    memory: float  # MB resident in the daemon; a retrain's process ends, and gives all of its memory back
    database: float  # MB
    stored: int
    waiting: int


def measure(minutes: float = 20, postgresql: bool = False) -> list[Row]:
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # the daemon's log is printed at the end
        home = stack.enter_context(tempfile.TemporaryDirectory())
        server = postgresql and stack.enter_context(PostgreSQL(durable=True))
        url = server.new_database() if server else f"sqlite:///{home}/monitor.db"
        db, port = Database(url), free_port()
        stack.callback(db.close)
        _prepare(db)
        monitor = Monitor(home, database_url=url, port=port, **_limits(minutes))
        daemon = stack.enter_context(monitor.running("run"))
        wait_for(lambda: _is_caught_up(db), "the first model", seconds=600)
        readings = _stream(db, psutil.Process(daemon.pid), port, round(minutes * 60 / BATCH_SECONDS))
        wait_for(lambda: _is_caught_up(db), "the last results")
        errors = daemon.log.read_text().count(" ERROR ")
        return [*_growth(readings), *_work_done(db, readings), Row("Errors logged", [errors], at_most=0, unit="")]


def _limits(minutes: float) -> dict[str, float]:
    lifetime = minutes / 10 / MINUTES_A_DAY
    return {
        "keep_documents_days": lifetime,
        "keep_images_days": lifetime / 2,
        "keep_history_days": lifetime * 1.5,
        "keep_models": 3,
        "retrain_minutes": minutes / 25,
    }


def _prepare(db: Database) -> None:
    """Events with keywords learn from every new document, which keeps retrains coming."""
    for event in synthetic.events(len(samples.EVENTS)):
        tracking.add(db, event.name, "soak", query=event.query)
    samples.load(db, samples.sample(FIRST_LABELS, images=IMAGE_SHARE, end=time.time()))


def _stream(db: Database, daemon: psutil.Process, port: int, batches: int) -> list[Reading]:
    readings, started = [], time.monotonic()
    for number in range(1, batches + 1):
        rows = samples.sample(BATCH, seed=number, images=IMAGE_SHARE, end=time.time(), days=0.001)
        for row in rows[number % BATCHES_PER_LABEL == 0 :]:
            row.label = None
        samples.load(db, rows)
        time.sleep(max(0.0, started + number * BATCH_SECONDS - time.monotonic()))
        httpx.get(f"http://127.0.0.1:{port}/metrics", timeout=60).raise_for_status()
        with db.read() as tx:
            memory, size = daemon.memory_info().rss / 1e6, space.size(tx) / 1e6
            readings.append(Reading(memory, size, documents.count(tx), backlog.size(tx)))
        if number * BATCH_SECONDS % 60 == 0:
            print(f"Minute {number * BATCH_SECONDS // 60}: {readings[-1]}", file=sys.stderr, flush=True)
    return readings


def _growth(readings: list[Reading]) -> list[Row]:
    third = len(readings) // 3
    rows = []
    for what, field in (("Memory", "memory"), ("Database", "database")):
        values = [getattr(reading, field) for reading in readings]
        middle, last = statistics.median(values[third:-third]), statistics.median(values[-third:])
        detail = f"medians {middle:.1f} MB, then {last:.1f} MB; at most {max(values):.1f} MB"
        rows.append(Row(f"{what}, last third against middle third", [last / middle], at_most=FLAT, detail=detail))
    return rows


def _work_done(db: Database, readings: list[Reading]) -> list[Row]:
    sent = FIRST_LABELS + BATCH * len(readings)
    with db.read() as tx:
        counted = sum(results.event_totals(tx).values())
        started = tx.scalar(select(func.max(retrains.c.id)))
        recent = Counter(tx.scalars(select(retrains.c.outcome)))
    stored = f"{sent:,} sent; at most {max(reading.stored for reading in readings):,} stored at once"
    return [
        Row("Documents missing from the totals", [abs(sent - counted)], at_most=0, unit="", detail=stored),
        Row("Retrains", [started], unit="", detail=f"those still in the log: {dict(recent)}"),
    ]


def _is_caught_up(db: Database) -> bool:
    with db.read() as tx:
        return backlog.is_empty(tx)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--postgresql", action="store_true", help="instead of SQLite")
    show(measure(**vars(parser.parse_args())))
