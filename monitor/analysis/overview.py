"""Tracked events at a glance."""

from datetime import UTC, datetime, timedelta
from typing import Any

from monitor.analysis import browsing, timeline
from monitor.analysis.status import event_summaries
from monitor.clock import now
from monitor.store import Tx
from monitor.store.events import listings, timelines
from monitor.store.events.listings import Filter

MOST_CARDS = 15
PHOTOS_A_CARD = 3
LOOKED_AT = 12
"""A card shows the photos among so many of its event's newest documents, only sure ones if there are any."""
SURE = 0.9

_NEVER = datetime.max.replace(tzinfo=UTC)


def events(tx: Tx) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Cards for the open events that are new or were active last, and plain summaries of the rest."""
    summaries, last_hours = event_summaries(tx), timelines.last_hours(tx)
    active = [each for each in summaries if each["state"] == "open"]
    active = sorted(active, key=lambda each: last_hours.get(each["id"]) or _NEVER, reverse=True)[:MOST_CARDS]
    photos = min(PHOTOS_A_CARD, browsing.PHOTOS_A_PAGE // max(1, len(active)))
    newest = [[match.pk for match in listings.newest(tx, Filter(each["id"]), LOOKED_AT).matches] for each in active]
    shown = browsing.by_number(tx, [pk for pks in newest for pk in pks])
    cards = []
    for summary, pks in zip(active, newest, strict=True):
        latest, last_hour = [shown[pk] for pk in pks if pk in shown], last_hours.get(summary["id"])
        latest = [each for each in latest if each["probability"] >= SURE] or latest
        pictured = {each["picture"]: each for each in latest if each["picture"] and each["verdict"] != "false"}
        card = {
            "last_hour": last_hour,
            "trend": last_hour and timeline.trend(tx, summary["id"], last_hour),
            "today": timelines.total(tx, summary["id"], now() - timedelta(hours=24)),
            "photos": list(pictured.values())[:photos],
            "latest": latest[0] if latest else None,
        }
        cards.append(summary | card)
    return cards, [each for each in summaries if each not in active]
