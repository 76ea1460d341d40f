"""Alerts as people see them: their words, the list, acknowledging and muting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from monitor.clock import now
from monitor.errors import NotFound, UserError
from monitor.events import tracking
from monitor.settings import Settings
from monitor.store import Catalogue, Database, Tx
from monitor.store.discovery import alerts, candidates, deliveries
from monitor.store.discovery.alerts import Alert, Kind
from monitor.store.operations import audit

EVERYTHING = "all"
_EVENT = "event "


@dataclass(frozen=True)
class Notice:
    """An alert in words. `path` is its page in the console, and `link` that page's address.

    `delivery` is delivered, pending, failed, muted, or empty where there are no targets.
    """

    id: int
    kind: str
    raised_at: datetime
    title: str
    text: str
    path: str
    link: str
    event: str | None
    candidate: int | None
    owners: int | None
    usual: float | None
    latitude: float | None
    longitude: float | None
    ended_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    delivery: str


def latest(
    tx: Tx,
    settings: Settings,
    limit: int = 50,
    before: int | None = None,
    *,
    only_open: bool = False,
    event_id: int | None = None,
    since: datetime | None = None,
) -> list[Notice]:
    """Newest first. An open alert is neither acknowledged nor muted."""
    return notices(tx, settings, alerts.latest(tx, limit, before, only_open=only_open, event_id=event_id, since=since))


def notices(tx: Tx, settings: Settings, found: Sequence[Alert]) -> list[Notice]:
    catalogue, sent = Catalogue(tx), deliveries.of_alerts(tx, [alert.id for alert in found])
    return [_notice(tx, settings, alert, catalogue, sent[alert.id]) for alert in found]


def _notice(
    tx: Tx, settings: Settings, alert: Alert, catalogue: Catalogue, sent: Sequence[deliveries.Delivery]
) -> Notice:
    event = None if alert.event_id is None else catalogue[alert.event_id]
    place = "" if alert.latitude is None else f" Near {alert.latitude:.2f}, {alert.longitude:.2f}."
    count = f"{alert.owners} owners posted in {_length(alert.raised_at - alert.since)}"
    if event:
        title, path = f"Burst in {event.name}", f"/events/{event.id}"
        text = f"{count}, where {alert.usual:.1f} is usual.{place}"
    elif alert.candidate_id:
        title = f"New candidate event: {candidates.get(tx, alert.candidate_id).title}"
        text, path = f"{count}.{place}", f"/discover/candidates/{alert.candidate_id}"
    else:
        title, path = f"Collection has stopped: {alert.collector}", "/"
        text = f"It has not worked since {alert.since:%Y-%m-%d %H:%M} UTC."
    copied = ("owners", "usual", "latitude", "longitude", "ended_at", "acknowledged_at", "acknowledged_by")
    return Notice(
        *(alert.id, alert.kind, alert.raised_at, title, text, path, settings.console_url + path),
        event=event.name if event else None,
        candidate=alert.candidate_id,
        delivery="muted" if alert.muted else _delivery(sent),
        **{name: getattr(alert, name) for name in copied},
    )


def _length(span: timedelta) -> str:
    minutes = round(span / timedelta(minutes=1))
    return f"{minutes} minutes" if minutes <= 60 else f"{minutes // 60} hours"


def _delivery(sent: Sequence[deliveries.Delivery]) -> str:
    if any(each.due_at for each in sent):
        return "pending"
    if not all(each.delivered_at for each in sent):
        return "failed"
    return "delivered" if sent else ""


def acknowledge(db: Database, ids: Collection[int] | None, actor: str) -> int:
    """These alerts, or with None all. Returns how many were not acknowledged before."""
    with db.write() as tx:
        for alert_id in ids or ():
            if not (0 < alert_id <= candidates.LARGEST_ID and alerts.get(tx, alert_id)):
                raise NotFound(f"There is no alert {alert_id}. `monitor alerts list --all` shows them.")
        if number := alerts.acknowledge(tx, actor, ids):
            audit.record(tx, actor, "alerts acknowledged", f"Acknowledged {number} of the alerts")
    return number


def mute(db: Database, subject: str, actor: str, until: datetime | None = None) -> None:
    """Store but do not deliver the alerts of an event, of a `Kind`, or `all`."""
    if until and until <= now():
        raise UserError("A mute must end in the future.")
    with db.write() as tx:
        key = _subject(tx, subject)
        alerts.mute(tx, key, until)
        audit.record(tx, actor, "alerts muted", f"Muted the alerts of '{_spelled(tx, key)}'")


def unmute(db: Database, subject: str, actor: str) -> None:
    with db.write() as tx:
        if (key := _subject(tx, subject)) not in alerts.muted(tx):
            raise UserError(f"'{subject}' is not muted. `monitor alerts list` shows what is.")
        alerts.unmute(tx, key)
        audit.record(tx, actor, "alerts unmuted", f"Unmuted the alerts of '{_spelled(tx, key)}'")


def mutes(tx: Tx) -> dict[str, datetime | None]:
    """What is muted, as `mute` takes it, and until when."""
    return {_spelled(tx, key): until for key, until in alerts.muted(tx).items()}


def is_muted(tx: Tx, kind: Kind, event_id: int | None) -> bool:
    return not alerts.muted(tx).keys().isdisjoint([EVERYTHING, kind, f"{_EVENT}{event_id}"])


def _subject(tx: Tx, subject: str) -> str:
    if subject in (EVERYTHING, *Kind):
        return subject
    try:
        return f"{_EVENT}{tracking.lookup(Catalogue(tx), subject).id}"
    except NotFound:
        raise NotFound(f"'{subject}' is neither an event nor one of {', '.join(Kind)} and {EVERYTHING}.") from None


def _spelled(tx: Tx, key: str) -> str:
    return Catalogue(tx).own(int(key.removeprefix(_EVENT))).name if key.startswith(_EVENT) else key
