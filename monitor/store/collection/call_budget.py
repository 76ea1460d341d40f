"""Flickr's hourly allowance of API calls, shared by every process.

It is spent in twelfths, so that a backfill cannot use up the hour at once and leave new photos waiting.
"""

from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import delete, func, insert, select

from monitor.clock import now
from monitor.store import state
from monitor.store.database import Tx
from monitor.store.schema.collection import api_calls

HOUR = timedelta(hours=1)
PERIODS = 12
PERIOD = HOUR / PERIODS + timedelta(seconds=1)  # a call reaches Flickr a little after it is counted
RECHECK_SHARE = 0.1

_LOCK = "flickr_budget_lock"
_PAUSE = "flickr_pause"


class Share(StrEnum):
    SEARCH = "search"
    RECHECK = "recheck"


def wait(tx: Tx, share: Share, calls_per_hour: int) -> float:
    """Seconds until the share has a call to spend."""
    per_period = calls_per_hour // PERIODS
    for_rechecks = round(per_period * RECHECK_SHARE)
    allowed = for_rechecks if share is Share.RECHECK else per_period - for_rechecks
    made = select(api_calls.c.made_at).where(api_calls.c.share == share.value).order_by(api_calls.c.made_at.desc())
    oldest_that_counts = tx.scalar(made.offset(allowed - 1).limit(1))
    free_at = (oldest_that_counts + PERIOD).timestamp() if oldest_that_counts else 0
    return max(0.0, max(free_at, _paused_until(tx)) - now().timestamp())


def spend(tx: Tx, share: Share, calls_per_hour: int) -> bool:
    """Count a call that is about to be made. False if none is free."""
    state.put(tx, _LOCK, True)  # one spender at a time
    if wait(tx, share, calls_per_hour):
        return False
    tx.execute(delete(api_calls).where(api_calls.c.made_at < now() - HOUR))
    tx.execute(insert(api_calls).values(made_at=now(), share=share.value))
    return True


def pause(tx: Tx, until: datetime) -> None:
    """Hold back every process's calls."""
    state.put(tx, _PAUSE, {"until": max(until.timestamp(), _paused_until(tx))})


def left(tx: Tx, calls_per_hour: int) -> int:
    return max(0, calls_per_hour - (tx.scalar(select(func.count()).where(api_calls.c.made_at >= now() - HOUR)) or 0))


def _paused_until(tx: Tx) -> float:
    return float((state.get(tx, _PAUSE) or {"until": 0})["until"])
