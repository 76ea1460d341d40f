"""Discovery on a stream: how soon an event becomes a candidate, and how alerts behave over a simulated month."""

import json
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.report import DATA, Row, show
from bmm.clocks import DAY, HOUR, MINUTE
from bmm.discovery.bursts import WINDOWS, Traffic
from monitor.clock import now
from monitor.discovery import finder
from monitor.documents.document import Document, parse_document
from monitor.pipeline import intake
from monitor.settings import Settings
from monitor.store import Database
from monitor.store.discovery import alerts, candidates
from monitor.store.documents import documents

PURE = 0.8
FOLLOWED = 60
OWNERS_AN_HOUR = (2, 20, 60, 600)


def read(name: str) -> list[tuple[Document, str | None]]:
    records = map(json.loads, (DATA / name).read_text().splitlines())
    return [(parse_document(record), record.get("label")) for record in records]


def spread_over(background: Sequence[Document], start, end, seed: int = 0) -> list[Document]:
    """The documents uploaded at random times. Each keeps the lag between taking and uploading."""
    shares = np.random.default_rng(seed).random(len(background))
    moved = []
    for document, share in zip(background, shares, strict=True):
        uploaded = start + (end - start) * share
        taken = document.taken_at and document.taken_at + (uploaded - document.uploaded_at)
        moved.append(document.model_copy(update={"uploaded_at": uploaded, "taken_at": taken}))
    return sorted(moved, key=lambda document: document.uploaded_at)


@contextmanager
def fresh_store() -> Iterator[tuple[Database, Settings]]:
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=Path(home), database_url=None, alert_urls=None)
        with closing(Database(settings.database)) as db:
            yield db, settings


def feed(db: Database, settings: Settings, batch: Sequence[Document]) -> None:
    with db.write() as tx:
        intake.accept(tx, batch)
    while finder.step(db, settings):
        pass


def posts_until_candidate(event: Sequence[Document], background: Sequence[Document]) -> float:
    """How many of the event's posts it takes until a pure candidate holds at least half of them."""
    event = sorted(event, key=lambda document: document.uploaded_at)[:FOLLOWED]
    waiting = spread_over(background, event[0].uploaded_at - timedelta(days=3), event[-1].uploaded_at)
    ids = {document.id for document in event}
    with fresh_store() as (db, settings):
        for number, post in enumerate(event, 1):
            due = sum(document.uploaded_at <= post.uploaded_at for document in waiting)
            feed(db, settings, [*waiting[:due], post])
            del waiting[:due]
            with db.read() as tx:
                for candidate in candidates.listed(tx, limit=1000):
                    members = documents.fetch(tx, candidates.members_of(tx, candidate.id))
                    own = sum(row.id in ids for row in members)
                    if own >= PURE * len(members) and own >= number / 2:
                        return number
    return math.inf


def background_alerts(background: Sequence[Document], length: timedelta | None) -> int:
    """Alerts from the background alone: as dated, or squeezed into the `length` of time before now."""
    stream = spread_over(background, now() - length, now()) if length else list(background)
    with fresh_store() as (db, settings):
        for start in range(0, len(stream), 50):
            feed(db, settings, stream[start : start + 50])
        with db.read() as tx:
            return len(alerts.latest(tx, 1000))


def simulated_traffic(rate: float, days: float, seed: int, burst_at: float = math.inf) -> Traffic:
    """`rate` owners an hour on average, nine times as many by day as by night, and tenfold from `burst_at` on."""
    rng = np.random.default_rng(seed)
    minutes = np.arange(0, days * DAY, MINUTE)
    expected = rate / 60 * (1 + 0.8 * np.sin(2 * np.pi * minutes / DAY)) * np.where(minutes >= burst_at, 10, 1)
    so_far = np.concatenate([[0], np.cumsum(rng.poisson(expected))]).tolist()
    return Traffic(lambda start, end: so_far[int(end // MINUTE)] - so_far[int(start // MINUTE)], since=0)


def false_alerts(rate: float, seed: int) -> int:
    """Days of a steady month on which a burst is seen, looking every minute."""
    traffic = simulated_traffic(rate, 30, seed)
    times = range(0, int(30 * DAY), int(MINUTE))
    return len({time // DAY for time in times if any(traffic.burst(time, window) for window in WINDOWS)})


def minutes_to_alert(rate: float, hour: int) -> float:
    start = 8 * DAY + hour * HOUR
    traffic = simulated_traffic(rate, 10, hour, burst_at=start)
    seen = (late for late in range(1, 720) if any(traffic.burst(start + late * MINUTE, window) for window in WINDOWS))
    return next(seen, math.inf)


def measure() -> list[Row]:
    photos = [document for document, _ in read("flickr-background/photos.jsonl")]
    talk = [document for document, label in read("crises/train.jsonl") if label == "none"][::3]
    unseen = read("crises/unseen.jsonl")
    events = [[document for document, label in unseen if label == name] for name in Counter(dict(unseen).values())]
    rows = [
        Row(f"Posts until a pure candidate, among {what}", delays, at_most=30, unit="", detail=f"{delays}")
        for what, background in (("Flickr photos", photos), ("photos and other posts", photos + talk))
        if (delays := [posts_until_candidate(event, background) for event in events])
    ]
    for what, length in (("as dated", None), ("in one week", timedelta(days=7)), ("in one day", timedelta(days=1))):
        rows.append(
            Row(f"Alerts from the Flickr background, {what}", [background_alerts(photos, length)], at_most=0, unit="")
        )
    for rate in OWNERS_AN_HOUR:
        false = [false_alerts(rate, seed) for seed in range(5)]
        rows.append(
            Row(
                f"Alerts in a steady month, {rate} owners an hour",
                [max(false)],
                at_most=1,
                unit="",
                detail="worst of 5",
            )
        )
        delays = [minutes_to_alert(rate, hour) for hour in range(24)]
        target = 15 if rate >= 20 else None
        in_time = f"{sum(delay <= 15 for delay in delays)} of 24 starting hours within 15"
        rows.append(Row(f"Minutes to a tenfold burst, {rate} an hour", delays, at_most=target, unit="", detail=in_time))
    return rows


if __name__ == "__main__":
    show(measure())
