"""Sends alerts by e-mail, chat or webhook through Apprise, and tries again when a target is away."""

import hashlib
import logging
from datetime import timedelta
from typing import Any

from monitor import backoff, metrics
from monitor.clock import now
from monitor.discovery.alerts import notices
from monitor.errors import UserError
from monitor.settings import Settings
from monitor.store import Database
from monitor.store.discovery import alerts, deliveries

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 5, 900
MAX_ATTEMPTS = 100
"""About a day of trying."""
CLAIM = timedelta(minutes=2)
"""If a process dies while it sends, another one tries again after this time."""


def targets(settings: Settings) -> dict[str, str]:
    """The URLs that alerts go to, by the hash under which their deliveries are stored."""
    urls = settings.alert_urls.get_secret_value().split() if settings.alert_urls else []
    return {hashlib.sha256(url.encode()).hexdigest(): url for url in urls}


def check(settings: Settings) -> list[str]:
    """Each target's number and service, without its secrets. Raises `UserError` for a URL that cannot work."""
    urls = targets(settings).values()
    return [f"{number} ({_service(url, number).service_name})" for number, url in enumerate(urls, 1)]


def step(db: Database, settings: Settings) -> bool:
    """Make the next attempt that is due. Says whether there was one."""
    if not (urls := targets(settings)):
        return False
    with db.read() as tx:
        if not (due := deliveries.due(tx, urls, limit=1)):
            return False
    [delivery] = due
    with db.write() as tx:
        if not (deliveries.begin_attempt(tx, delivery, now() + CLAIM) and (alert := alerts.get(tx, delivery.alert_id))):
            return True
        [notice] = notices(tx, settings, [alert])
    number = list(urls).index(delivery.target) + 1
    delivered = _send(_service(urls[delivery.target], number), notice.title, f"{notice.text}\n{notice.link}")
    done = delivered or delivery.attempts + 1 >= MAX_ATTEMPTS
    pause = timedelta(seconds=backoff.doubling(delivery.attempts + 1, FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS))
    with db.write() as tx:
        deliveries.end_attempt(tx, delivery, delivered=delivered, retry_at=None if done else now() + pause)
    metrics.ALERT_DELIVERIES.labels("delivered" if delivered else "abandoned" if done else "failed").inc()
    if not delivered:
        then = "Giving up." if done else f"Trying again in {pause.total_seconds():.0f} s."
        log.warning("Alert %d did not reach target %d. %s", alert.id, number, then)
    return True


def send_test(settings: Settings) -> dict[str, bool]:
    """Send a test to every target, once. Says for each, named as by `check`, whether it arrived."""
    if not (names := check(settings)):
        raise UserError("There is nowhere to send alerts. Set MONITOR_ALERT_URLS to one or more Apprise URLs.")
    text = f"Alerts will arrive here.\n{settings.console_url}/"
    services = (_service(url, number) for number, url in enumerate(targets(settings).values(), 1))
    return {name: _send(service, "Test from bmm-monitor", text) for name, service in zip(names, services, strict=True)}


def _service(url: str, number: int) -> Any:
    from apprise import Apprise

    if (service := Apprise.instantiate(url)) is None:
        raise UserError(f"URL {number} of the setting alert_urls is not one that Apprise can send to.")
    return service


def _send(service: Any, title: str, text: str) -> bool:
    """Declaring the body as text makes Apprise escape it for targets that take HTML."""
    from apprise import Apprise, NotifyFormat, NotifyType

    return bool(Apprise(service).notify(text, title, notify_type=NotifyType.WARNING, body_format=NotifyFormat.TEXT))
