"""When alerts are raised: a burst, a new candidate, stopped collection. Each is raised once, by whichever process."""

from __future__ import annotations

import logging
import statistics
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from monitor import metrics
from monitor.clock import now
from monitor.discovery import delivery
from monitor.discovery.alerts import is_muted, notices
from monitor.pipeline.posts import text_post
from monitor.settings import Settings
from monitor.store import Catalogue, Database, Event, Stored, Tx
from monitor.store.discovery import alerts, candidates, deliveries, heartbeats
from monitor.store.discovery.alerts import Alert, Kind
from monitor.store.discovery.candidates import Status
from monitor.store.documents import documents
from monitor.store.events import timelines
from monitor.store.operations import outbox

if TYPE_CHECKING:
    from bmm.discovery.bursts import Traffic

log = logging.getLogger(__name__)

LOOKS_A_WINDOW = 60
"""A window of six hours costs more to count than one of fifteen minutes, and need not be counted as often."""
NEW_FOR = timedelta(hours=24)
"""A candidate's owners count towards an alert if they uploaded within this time."""
BACKFILL_LAG = timedelta(hours=1)
"""Documents that arrive this long after their upload are a backfill, whose older part may still be to come."""
START_UP = timedelta(minutes=5)
"""After a restart, collectors have this long to work before they count as stopped."""
EXAMINED = 500


class Lookout:
    """The job that looks for bursts and stopped collectors. What it must not forget is in the database."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self.db, self.settings = db, settings
        self._started_at = now()
        self._looked_at: dict[float, float] = {}

    def step(self, at: datetime | None = None) -> None:
        from bmm.discovery.bursts import WINDOWS

        at = at or now()
        time = at.timestamp()
        due = [window for window in WINDOWS if time - self._looked_at.get(window, 0) >= window / LOOKS_A_WINDOW]
        with self.db.read() as tx:
            events = Catalogue(tx).open
        for event in events:
            self._look_at(event, at, due)
        self._looked_at |= dict.fromkeys(due, time)
        self._look_at_collectors(at)

    def _look_at(self, event: Event, at: datetime, windows: Sequence[float]) -> None:
        with self.db.read() as tx:
            last = alerts.last_of_event(tx, event.id)
            ongoing = last if last and not last.ended_at else None
            over = (
                ongoing
                and _window(ongoing) in windows
                and _traffic(tx, event).is_calm(at.timestamp(), _window(ongoing))
            )
            figures = None if ongoing else _burst(tx, event, at, windows, last.ended_at if last else None)
        if ongoing and over:
            with self.db.write() as tx:
                alerts.end(tx, ongoing.id, at)
        elif figures:
            key = f"{event.id} after {last.id if last else 0}"
            with self.db.write() as tx:
                _raise(tx, self.settings, Kind.BURST, key, at, event_id=event.id, **figures)

    def _look_at_collectors(self, at: datetime) -> None:
        with self.db.read() as tx:
            overdue = {f"{row.collector} {row.beat_at.timestamp()}": row for row in heartbeats.overdue(tx, at)}
            known = {f"{alert.collector} {alert.since.timestamp()}": alert for alert in alerts.unended_stops(tx)}
        for key in known.keys() - overdue.keys():
            with self.db.write() as tx:
                alerts.end(tx, known[key].id, at)
        for key, row in overdue.items():
            if key not in known and at - self._started_at >= START_UP:
                with self.db.write() as tx:
                    _raise(tx, self.settings, Kind.STOPPED, key, at, collector=row.collector, since=row.beat_at)


def announce_candidate(tx: Tx, settings: Settings, candidate_id: int) -> None:
    """Raise an alert if the candidate has just gathered enough owners."""
    candidate, at = candidates.get(tx, candidate_id), now()
    if candidate.status != Status.OPEN or candidate.owners < settings.alert_owners:
        return
    if alerts.mention_candidate(tx, candidate.id):
        return
    rows = documents.fetch(tx, candidates.members_of(tx, candidate.id, EXAMINED))
    since, latest = at - NEW_FOR, at + timelines.CLOCK_SKEW
    figures = _figures([row for row in rows if row.uploaded_at and since < row.uploaded_at <= latest])
    if figures["owners"] >= settings.alert_owners:
        _raise(tx, settings, Kind.CANDIDATE, str(candidate.id), at, candidate_id=candidate.id, since=since, **figures)


def _burst(
    tx: Tx, event: Event, at: datetime, windows: Sequence[float], calm_since: datetime | None
) -> dict[str, Any] | None:
    """SQL counts first. If that shows a burst, the documents are read, to rule out reposts and a backfill."""
    known, time = _traffic(tx, event), at.timestamp()
    for window in windows:
        since = at - timedelta(seconds=window)
        if (calm_since and since < calm_since) or not (burst := known.burst(time, window)):
            continue
        rows = documents.fetch(tx, timelines.newest_uploads(tx, event.id, since, at, EXAMINED))
        if not rows or statistics.median_low(row.received_at - row.posted_at for row in rows) > BACKFILL_LAG:
            continue
        figures = _figures(rows)
        if len(rows) == EXAMINED:  # Only a part was read: scale the count by its share of near-duplicates.
            figures["owners"] = burst.voices * figures["owners"] // timelines.voices_among(tx, [row.pk for row in rows])
        if known.burst(time, window, voices=figures["owners"]):
            return figures | {"since": since, "usual": burst.usual}
    return None


def _traffic(tx: Tx, event: Event) -> Traffic:
    from bmm.discovery.bursts import Traffic

    def voices(start: float, end: float) -> int:
        return timelines.voices(tx, event.id, datetime.fromtimestamp(start, UTC), datetime.fromtimestamp(end, UTC))

    known_since = min(event.created_at, timelines.first_posted_at(tx, event.id) or event.created_at)
    return Traffic(voices, known_since.timestamp())


def _window(alert: Alert) -> float:
    return (alert.raised_at - alert.since).total_seconds()


def _figures(rows: Sequence[Stored]) -> dict[str, Any]:
    from bmm.discovery.summary import place, voices

    posts = [text_post(row) for row in rows]
    latitude, longitude = place(posts) or (None, None)
    return {"owners": len(set(voices(posts))), "latitude": latitude, "longitude": longitude}


def _raise(tx: Tx, settings: Settings, kind: Kind, occasion: str, at: datetime, **details: Any) -> None:
    muted = is_muted(tx, kind, details.get("event_id"))
    if not (alert := alerts.add(tx, key=f"{kind} {occasion}", kind=kind.value, raised_at=at, muted=muted, **details)):
        return
    deliveries.add(tx, alert.id, [] if muted else delivery.targets(settings))
    [notice] = notices(tx, settings, [alert])
    outbox.add(tx, outbox.ALERTS, [(f"alert:{alert.id}", asdict(notice))])
    metrics.ALERTS.labels(kind.value).inc()
    log.info("Raised alert %d (%s): %s", alert.id, kind, notice.link)
