"""Whether a document lies within an event's dates and place, and came before it was closed."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from bmm.posts import EARTH_RADIUS_KM, Post
from bmm.query import Query
from monitor.store import Event


def is_limited(event: Event) -> bool:
    return any(limit is not None for limit in (event.starts_at, event.ends_at, event.radius_km, event.closed_at))


def admits(event: Event, post: Post, received_at: datetime) -> bool:
    """Camera clocks are often wrong and uploads often late, so either time may put a post within the dates.

    Most posts have no position, so only one that is known to be elsewhere is outside the place.
    """
    if not is_limited(event):
        return True
    if event.closed_at and received_at > event.closed_at:
        return False
    times = [datetime.fromtimestamp(time, UTC) for time in (post.taken_at, post.uploaded_at) if time is not None]
    if not any((event.starts_at or time) <= time <= (event.ends_at or time) for time in times or [received_at]):
        return False
    if event.latitude is None or event.longitude is None or post.latitude is None or post.longitude is None:
        return True
    return _kilometres(event.latitude, event.longitude, post.latitude, post.longitude) <= (event.radius_km or 0)


def confine(
    shares: NDArray[np.float64], events: Sequence[Event], posts: Sequence[Post], received: Sequence[datetime]
) -> None:
    """Take from each event, in place, its share of the posts that it does not admit. Column 0 of `shares` is `none`.

    No model tells two floods of one city apart, so the share goes to an event with the same keywords that does
    admit the post, if there is one, and otherwise to `none`.
    """
    admitted = np.ones(shares.shape, bool)
    limited = [at for at, event in enumerate(events) if is_limited(event)]
    for at in limited:
        admitted[:, at] = [admits(events[at], post, time) for post, time in zip(posts, received, strict=True)]
    keywords = [event.query and set(Query.parse(event.query).stems) for event in events] if limited else []
    for at in limited:
        twins = [other for other, words in enumerate(keywords) if words and words == keywords[at]]
        for heir in (*twins, 0):
            passed = ~admitted[:, at] & admitted[:, heir]
            shares[passed, heir] += shares[passed, at]
            shares[passed, at] = 0


def _kilometres(*degrees: float) -> float:
    north_a, east_a, north_b, east_b = map(math.radians, degrees)
    across = math.cos(north_a) * math.cos(north_b) * math.sin((east_b - east_a) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(min(1.0, math.sqrt(math.sin((north_b - north_a) / 2) ** 2 + across)))
