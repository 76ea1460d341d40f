"""Counts of documents in equal steps of time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from monitor.clock import now
from monitor.store import Tx
from monitor.store.events import timelines

HOUR, DAY = 3600, 86_400
STEPS = (HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 28 * DAY, 91 * DAY, 364 * DAY)
MOST_BARS = 96
FEWEST_BARS = 12
STRAY_SHARE = 0.03
"""A few wrong clocks or wrong results must not squeeze everything else into one bar."""
TREND = timedelta(days=7)


@dataclass(frozen=True)
class Timeline:
    start: int  # Unix seconds
    step: int
    counts: Sequence[int]
    strays: int = 0  # from long before or after the bars

    def edge(self, bar: int) -> datetime:
        """When that bar begins."""
        return _moment(self.start + bar * self.step)


def of_event(tx: Tx, event_id: int, since: datetime | None = None, until: datetime | None = None) -> Timeline | None:
    """From the hourly totals, so documents that have aged out still count. None if there are none."""
    if not (daily := timelines.counts(tx, event_id, DAY, since, until)):
        return None
    first, last = _without_strays(daily)
    if (step := _step(last - first)) >= DAY:
        return _binned(daily, first, last, step)
    start, end = _moment(first), _moment(last + DAY)
    hourly = timelines.counts(tx, event_id, HOUR, max(start, since or start), min(end, until or end))
    outside = [(at, number) for at, number in daily if not first <= at <= last]
    return of_counts(hourly + outside)


def of_period(tx: Tx, event_id: int, since: datetime, until: datetime) -> Timeline:
    """The whole period, quiet stretches included."""
    first, last = int(since.timestamp()), int(until.timestamp()) - 1
    step = _step(last - first)
    return _binned(timelines.counts(tx, event_id, step, since, until), first, last, step)


def trend(tx: Tx, event_id: int, last_hour: datetime) -> Timeline:
    """The past week; or, for an event that has gone quiet, the week around its busiest hour."""
    end = now() if now() - last_hour < TREND else min(now(), timelines.busiest_hour(tx, event_id) + 0.7 * TREND)
    return of_period(tx, event_id, end - TREND, end)


def of_counts(counted: Iterable[tuple[int, int]]) -> Timeline | None:
    """From (Unix seconds, documents).

    >>> line = of_counts([(0, 1), (10**9, 150), (10**9 + 7200, 50)])
    >>> line.strays, line.step, line.counts[-3:]
    (1, 3600, [150, 0, 50])
    """
    if not (ordered := sorted(counted)):
        return None
    first, last = _without_strays(ordered)
    return _binned(ordered, min(first, last - (FEWEST_BARS - 1) * HOUR), last, _step(last - first))


def _without_strays(ordered: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """The first and last time within reach of the bulk of the documents. What is recent is news, and never a stray."""
    running = list(accumulate(number for _, number in ordered))
    low, high = (ordered[bisect_left(running, share * running[-1])][0] for share in (STRAY_SHARE, 1 - STRAY_SHARE))
    reach, recent = max(2 * DAY, high - low), (now() - TREND).timestamp()
    kept = [at for at, _ in ordered if low - reach <= at <= high + reach or at >= recent]
    return kept[0], kept[-1]


def _moment(seconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def _step(span: int) -> int:
    return next((step for step in STEPS if span < step * MOST_BARS), STEPS[-1] * (1 + span // STEPS[-1] // MOST_BARS))


def _binned(counted: Iterable[tuple[int, int]], first: int, last: int, step: int) -> Timeline:
    start = first - first % step
    bars: Counter[int] = Counter()
    for at, number in counted:
        bars[(at - start) // step] += number
    counts = [bars[bar] for bar in range((last - start) // step + 1)]
    return Timeline(start, step, counts, bars.total() - sum(counts))
