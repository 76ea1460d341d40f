"""What an analyst says about an event: its keywords, its limits, and names that are or are not its own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from bmm.posts import EARTH_RADIUS_KM, Post
from bmm.query import Query, Searchable

_CLOSED = 10_000  # more than any query has terms


@dataclass(frozen=True)
class Limits:
    """An event's dates and place, and when it was closed. Times are Unix seconds. Without any, it is false."""

    starts_at: float | None = None
    ends_at: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    radius_km: float | None = None
    closed_at: float | None = None

    def __bool__(self) -> bool:
        return any(limit is not None for limit in vars(self).values())

    def admit(self, post: Post) -> bool:
        """Camera clocks are often wrong and uploads often late, so either time may put a post within the dates.

        Most posts have no position, so only one that is known to be elsewhere is outside the place.

        >>> calgary = Limits(latitude=51.0, longitude=-114.1, radius_km=50)
        >>> calgary.admit(Post()), calgary.admit(Post(latitude=14.6, longitude=121.0))
        (True, False)
        """
        if self.closed_at is not None and post.received_at is not None and post.received_at > self.closed_at:
            return False
        times = [time for time in (post.taken_at, post.uploaded_at) if time is not None]
        within = any(map(self._within_dates, times)) if times else self._within_dates(post.received_at)
        return within and self.is_near(post) is not False

    def is_near(self, post: Post) -> bool | None:
        """None unless both the event and the post have a position."""
        if self.latitude is None or self.longitude is None or post.latitude is None or post.longitude is None:
            return None
        return _kilometres(self.latitude, self.longitude, post.latitude, post.longitude) <= (self.radius_km or 0)

    def _within_dates(self, time: float | None) -> bool:
        start, end = self.starts_at, self.ends_at
        return time is None or ((start is None or start <= time) and (end is None or time <= end))


@dataclass(frozen=True)
class Definition:
    """An event has several `queries` if others were merged into it.

    Posts that cluster round one of `names` are the event's. A post with one of `struck` is another event's,
    unless it also holds a name from a query.
    """

    queries: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    names: Sequence[str] = ()
    struck: Sequence[str] = ()

    @classmethod
    def of(cls, given: "str | Self") -> Self:
        return cls((given,)) if isinstance(given, str) else given

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return cls(
            tuple(fields["queries"]), Limits(**fields["limits"]), tuple(fields["names"]), tuple(fields["struck"])
        )

    @cached_property
    def parsed(self) -> list[Query]:
        return [Query.parse(query) for query in self.queries]

    def claim(self, strength: Any) -> Any:
        """A closed event keeps its past. Otherwise a hit goes where it has most terms, and then to a limited event."""
        return _CLOSED * (self.limits.closed_at is not None) + 2 * strength + bool(self.limits)


def keyword_hits(posts: Sequence[Post], definitions: Mapping[str, str | Definition]) -> list[str | None]:
    """For each post, the event that admits it and whose query it matches best; None if there is none, or a tie.

    A post must hold two of a query's terms, or its only one. Its result does not depend on the other posts.

    >>> keyword_hits([Post(tags=["calgaryflood"]), Post(title="A flood")], {"alberta": "calgary flood"})
    ['alberta', None]
    """
    events = {event: Definition.of(given) for event, given in definitions.items()}
    asking = {event: definition for event, definition in events.items() if definition.parsed}
    return [_best_event(post, asking) if asking else None for post in posts]


def _best_event(post: Post, definitions: Mapping[str, Definition]) -> str | None:
    text, claims = Searchable.of(post), {}
    for event, definition in definitions.items():
        strength = max(query.strength(text) for query in definition.parsed)
        if strength and definition.limits.admit(post):
            claims[event] = definition.claim(strength)
    best = [event for event, claim in claims.items() if claim == max(claims.values())]
    return best[0] if len(best) == 1 else None


def _kilometres(*degrees: float) -> float:
    north_a, east_a, north_b, east_b = map(math.radians, degrees)
    across = math.cos(north_a) * math.cos(north_b) * math.sin((east_b - east_a) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(min(1.0, math.sqrt(math.sin((north_b - north_a) / 2) ** 2 + across)))
