"""How collection is doing, as any process can tell from the database."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from monitor.clock import now
from monitor.settings import Settings
from monitor.store import Tx, state
from monitor.store.collection import call_budget, cursors, gaps
from monitor.store.discovery import heartbeats
from monitor.store.operations import leases

LEASE = "collect"
GAPS_LISTED = 10

Mode = Literal["api", "public feed", "feeds only"]

LIMITS: dict[str, str] = {
    "public feed": (
        "Without an API key, Flickr's public feed gives the 20 newest photos for a set of tags, in a small size. "
        "It cannot search text or places, backfill, or tell when a photo is deleted or made private."
    ),
    "feeds only": "Only the watches that name a feed are followed. Flickr is not.",
}

_COLLECTOR = "collector"


@dataclass(frozen=True)
class Health:
    """`state` is `off` if collection never ran, and `stopped` if it did and no process does it now.

    It is `failing` once Flickr, or all the feeds, have given nothing but errors for half an hour.
    """

    state: Literal["off", "running", "failing", "stopped"]
    mode: Mode | None = None
    limits: str | None = None  # what this mode cannot do, in plain sentences
    last_success: datetime | None = None
    trouble: str | None = None  # what stopped it, or else the latest error of a search or feed that is failing
    calls_left: int | None = None  # of this hour's API calls
    calls_per_hour: int | None = None
    backfills: list[str] = field(default_factory=list)  # subjects with a backfill under way
    gap_count: int = 0
    gaps: list[dict[str, Any]] = field(default_factory=list)  # the newest: subject, starts_at, ends_at, cause


def note_start(tx: Tx, mode: Mode, settings: Settings) -> None:
    """Other processes may have other settings, so the collector leaves its own here."""
    state.put(tx, _COLLECTOR, {"mode": mode, "calls_per_hour": settings.flickr_calls_per_hour})


def note_fatal(tx: Tx, cause: str) -> None:
    state.put(tx, _COLLECTOR, state.get(tx, _COLLECTOR) | {"fatal": cause})


def health(tx: Tx) -> Health:
    if not (collector := state.get(tx, _COLLECTOR)):
        return Health("off")
    followed = cursors.every(tx)
    trouble = next((f"{each.subject}: {each.trouble}" for each in followed.values() if each.trouble), None)
    per_hour = collector["calls_per_hour"] if collector["mode"] == "api" else None
    backfilling = {key for key, purpose in cursors.queued(tx) if purpose == cursors.Purpose.BACKFILL}
    return Health(
        state="stopped" if not leases.is_held(tx, LEASE) else "failing" if heartbeats.overdue(tx, now()) else "running",
        mode=collector["mode"],
        limits=LIMITS.get(collector["mode"]),
        last_success=cursors.last_success(followed.values()),
        trouble=collector.get("fatal") or trouble,
        calls_left=per_hour and call_budget.left(tx, per_hour),
        calls_per_hour=per_hour,
        backfills=sorted({each.subject for key, each in followed.items() if key in backfilling}),
        gap_count=gaps.count(tx),
        gaps=[gap._asdict() for gap in gaps.latest(tx, GAPS_LISTED)],
    )
