"""What happened in one event over a period, for someone who will not open the console."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from monitor.analysis import browsing, timeline
from monitor.analysis.browsing import Shown
from monitor.analysis.survey import Survey, survey
from monitor.clock import now
from monitor.discovery import alerts
from monitor.errors import UserError
from monitor.events import spot_checks
from monitor.settings import Settings
from monitor.sources import collection
from monitor.store import Catalogue, Event, Tx
from monitor.store.collection import gaps
from monitor.store.documents import images
from monitor.store.events import listings, timelines
from monitor.store.events.listings import Filter
from monitor.store.models import models
from monitor.training import versions

DEFAULT_PERIOD = timedelta(hours=24)
EARLIEST_YEAR = 1800
PHOTOS, POSTS = 9, 8
MOST_LISTED = 20


@dataclass(frozen=True)
class Briefing:
    event: Event
    since: datetime
    until: datetime
    made_at: datetime
    documents: int
    documents_before: int  # in as long a period just before
    documents_ever: int
    last_hour: datetime | None
    timeline: timeline.Timeline
    survey: Survey
    new_words: Sequence[str]
    photos: Sequence[tuple[Shown, bytes]]
    posts: Sequence[Shown]
    marked_false: int
    alerts: Sequence[alerts.Notice]
    collection: collection.Health
    gaps: Sequence[Any]
    model: dict[str, Any] | None
    checked: spot_checks.Measured | None


def brief(tx: Tx, settings: Settings, event: Event, since: datetime | None, until: datetime | None) -> Briefing:
    """The period is widened to whole hours, so that its counts are exact."""
    until = min(until or now(), now())
    if min(until, since or until).year < EARLIEST_YEAR:
        raise UserError(f"A briefing cannot reach back before {EARLIEST_YEAR}.")
    if (since := since or until - DEFAULT_PERIOD) >= until:
        raise UserError("The briefing's period ends before it starts.")
    since, until = _hour_of(since), _hour_of(until + timedelta(hours=1, microseconds=-1))
    period, before = Filter(event.id, since, until), Filter(event.id, since - (until - since), since)
    surveyed = survey(tx, event.id, period)
    old_words = {word for word, _ in survey(tx, event.id, before).words}
    photos, posts = _highlights(tx, period)
    raised = alerts.latest(tx, settings, 10 * MOST_LISTED, event_id=event.id, since=since)
    return Briefing(
        event=event,
        since=since,
        until=until,
        made_at=now(),
        documents=timelines.total(tx, event.id, since, until),
        documents_before=timelines.total(tx, event.id, before.since, before.until),
        documents_ever=timelines.total(tx, event.id),
        last_hour=timelines.last_hours(tx).get(event.id),
        timeline=timeline.of_period(tx, event.id, since, until),
        survey=surveyed,
        new_words=[word for word, _ in surveyed.words if old_words and word not in old_words],
        photos=photos,
        posts=posts,
        marked_false=len(listings.newest(tx, replace(period, verdict="false"), listings.FEW).matches),
        alerts=[alert for alert in raised if alert.raised_at < until][:MOST_LISTED],
        collection=collection.health(tx),
        gaps=gaps.overlapping(tx, since, until, MOST_LISTED),
        model=versions.show(tx, None) if models.live(tx) else None,
        checked=spot_checks.measured(tx, event.id),
    )


def _hour_of(time: datetime) -> datetime:
    return time.replace(minute=0, second=0, microsecond=0)


def _highlights(tx: Tx, period: Filter) -> tuple[list[tuple[Shown, bytes]], list[Shown]]:
    """Verified documents first, then the surest and the most reposted. Nothing marked false, nor a repost of it."""
    lists = (replace(period, verdict="verified"), replace(period, verdict="false"), period)
    found = (listings.newest(tx, each, browsing.MOST_FOLDED).matches for each in lists)
    listed = listings.fetch(tx, dict.fromkeys(match.pk for matches in found for match in matches))
    groups = browsing.folded(listed, Catalogue(tx), len(listed))
    groups = [group for group in groups if all(each["verdict"] != "false" for each in (group, *group["reposts"]))]
    groups.sort(key=lambda each: (each["verdict"] != "verified", -round(each["probability"], 1), -len(each["reposts"])))
    hashes = {record.pk: record.image_hash for record in listed if record.image_kept}
    pictured = [each for each in groups if each["number"] in hashes][:PHOTOS]
    copies = images.copies(tx, [hashes[each["number"]] for each in pictured])
    photos = [(each, data) for each in pictured if (data := copies.get(hashes[each["number"]]))]
    return photos, [each for each in groups if each["number"] not in hashes][:POSTS]
