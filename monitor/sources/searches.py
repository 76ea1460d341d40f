"""The Flickr searches that stand for an event's or a watch's query.

Flickr's text search wants every word, while two of an event's words make a hit and any one of a watch's does.
So one query becomes several searches.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

from bmm.posts import EARTH_RADIUS_KM
from bmm.query import TERMS_FOR_A_HIT, Query
from bmm.query import Term as QueryTerm
from bmm.text.tokens import tokens
from monitor.store import Event
from monitor.store.collection.watches import Watch

MAX_TAGS = 20
MOST_TERMS_IN_PAIRS = 4
"""With more terms there are too many pairs, and each term gets a search of its own."""


class Term(NamedTuple):
    spelled: str  # as it was typed, because Flickr cannot take stems
    joined: str  # as a tag


class Terms(NamedTuple):
    wanted: tuple[Term, ...]
    unwanted: tuple[Term, ...]


@dataclass(frozen=True)
class Search:
    """Photos with all of `terms`, or with any of `tags`; inside `box` if there is one."""

    terms: tuple[Term, ...] = ()
    excluded: tuple[Term, ...] = ()
    tags: tuple[str, ...] = ()
    box: str | None = None  # west,south,east,north

    def parameters(self) -> dict[str, str]:
        """For `flickr.photos.search`."""
        text = [*map(_quoted, self.terms), *(f"-{_quoted(term)}" for term in self.excluded)]
        given = {"text": " ".join(text), "tags": ",".join(self.tags), "tag_mode": self.tags and "any", "bbox": self.box}
        return {name: value for name, value in given.items() if value}

    def feed_parameters(self) -> dict[str, str] | None:
        """For the public feed, which knows only tags. None if this is a search for a place alone."""
        tags = self.tags or [term.joined for term in self.terms]
        return {"tags": ",".join(tags), "tagmode": "any" if self.tags else "all"} if tags else None


def for_event(event: Event) -> list[Search]:
    """Few photos have a position, so the place does not narrow the keywords. It adds the photos that lack them."""
    searches = [Search(box=box) for box in _boxes(event)]
    if event.query:
        query = _parse(event.query)
        size = min(TERMS_FOR_A_HIT, len(query.wanted)) if len(query.wanted) <= MOST_TERMS_IN_PAIRS else 1
        searches += [Search(terms, query.unwanted) for terms in combinations(query.wanted, size)]
        pairs = (first.joined + second.joined for first, second in permutations(query.wanted[:MOST_TERMS_IN_PAIRS], 2))
        searches += _by_tags([*_phrases_as_tags(query), *pairs])
    return searches


def for_watch(watch: Watch) -> list[Search]:
    query = _parse(watch.query) if watch.query else None
    searches = []
    for box in _boxes(watch) or [None]:
        if query:
            searches += [Search((term,), query.unwanted, box=box) for term in query.wanted]
            searches += _by_tags(_phrases_as_tags(query), box)
        else:
            searches.append(Search(box=box))
    return searches


@lru_cache(maxsize=4096)
def _parse(text: str) -> Terms:
    query, typed = Query.parse(text), tokens(text)
    return Terms(*(tuple(_as_typed(term, typed) for term in terms) for terms in (query.wanted, query.unwanted)))


def _as_typed(term: QueryTerm, typed: Sequence[str]) -> Term:
    """Find the run of the query's tokens that gave the term."""
    for start in range(len(typed)):
        for end in range(start + 1, len(typed) + 1):
            run = " ".join(typed[start:end])
            if (found := QueryTerm.of(run)) == term:
                return Term(run, term.joined)
            if not term.joined.startswith(found.joined):
                break
    return Term(term.joined, term.joined)


def _quoted(term: Term) -> str:
    return f'"{term.spelled}"' if " " in term.spelled else term.spelled


def _phrases_as_tags(query: Terms) -> list[str]:
    return [term.joined for term in query.wanted if " " in term.spelled]


def _by_tags(tags: Iterable[str], box: str | None = None) -> list[Search]:
    """Flickr runs a tag's words together, where a text search does not find them."""
    distinct = tuple(dict.fromkeys(tags))
    return [Search(tags=distinct[at : at + MAX_TAGS], box=box) for at in range(0, len(distinct), MAX_TAGS)]


def _boxes(place: Event | Watch) -> Sequence[str | None]:
    """The box around a circle, in two parts across the date line. Flickr's own radius ends at 32 km."""
    if place.latitude is None or place.longitude is None or place.radius_km is None:
        return []
    reach = place.radius_km / EARTH_RADIUS_KM
    south, north = place.latitude - math.degrees(reach), place.latitude + math.degrees(reach)
    if south <= -90 or north >= 90:
        spans = [(-180.0, 180.0)]
    else:
        width = math.degrees(math.asin(min(1.0, math.sin(reach) / math.cos(math.radians(place.latitude)))))
        west, east = ((place.longitude + side + 180) % 360 - 180 for side in (-width, width))
        spans = [(west, east)] if west <= east else [(west, 180.0), (-180.0, east)]
    return [f"{west:.5f},{max(south, -90):.5f},{east:.5f},{min(north, 90):.5f}" for west, east in spans]
