"""Searches the stored documents for events.

Only a pool of bounded size is ranked and clustered. A store that fits is the pool; otherwise the pool is drawn from
the full-text index: the newest hits, documents with the words that set the hits apart, the hits' neighbours in
order of arrival (an owner's batch arrives together), and an even sample that shows what is ordinary.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from bmm.posts import Post
from bmm.query import Query
from monitor.discovery.candidates import moment, track
from monitor.errors import UserError
from monitor.events import definitions
from monitor.pipeline.definitions import limits_of
from monitor.pipeline.posts import text_post
from monitor.store import NONE_ID, Catalogue, Database, Event, Stored, Tx
from monitor.store.discovery import samples
from monitor.store.documents import documents

if TYPE_CHECKING:
    from bmm.discovery.found import Found

QUICK_POOL, FULL_POOL = 1000, 20_000
"""For a page, and for the command line."""
HITS, SAMPLE, NEIGHBOURS = 0.4, 0.15, 0.15
"""Shares of a drawn pool. The rest goes to the expanded query, and what that leaves to more neighbours."""
DESCRIBED_BY = 40
"""A group's name and place come from this many of its hits, spread evenly."""
MOST_STEMS = 8
"""Only so many of a query's words are looked up one by one."""


class Method(StrEnum):
    DEFAULT = "default"
    TOPIC = "topic"
    KEYWORD = "keyword"


class Hit(NamedTuple):
    document: Stored
    score: float


@dataclass(frozen=True)
class Group:
    """An event that a search found. `hits` come best first."""

    name: str
    hits: list[Hit]
    owners: int
    starts_at: datetime | None
    ends_at: datetime | None
    latitude: float | None
    longitude: float | None
    samples: list[Stored]


@dataclass(frozen=True)
class Findings:
    """`events` come largest first; `others` match, but belong to none of them. `partial`: more documents match."""

    events: list[Group]
    others: list[Hit]
    partial: bool

    @property
    def pks(self) -> list[int]:
        return [hit.document.pk for hits in [*(event.hits for event in self.events), self.others] for hit in hits]


def search(
    db: Database,
    text: str,
    *,
    method: Method = Method.DEFAULT,
    pages: Sequence[str] = (),
    pool: int = QUICK_POOL,
    **limits: Any,
) -> Findings:
    """`limits` are an event's: `starts_at`, `ends_at`, `latitude`, `longitude` and `radius_km`."""
    details = definitions.checked(limits | {"query": text})
    if not details["query"]:
        raise UserError("Give some words to search for.")
    query = Query.parse(details["query"])
    with db.read() as tx:
        within = replace(Catalogue(tx)[NONE_ID], **details)
        drawn, partial = _draw(tx, query, within, pool)
        usual = samples.usual_words(tx)
    admit = limits_of(within).admit
    admitted = [(row, post) for row, post in drawn if admit(post)]
    found = _run(method, [post for _, post in admitted], query, pages)

    grouped: dict[int, list[Hit]] = defaultdict(list)
    for index, score, event in zip(*(column.tolist() for column in found), strict=True):
        grouped[event].append(Hit(admitted[index][0], score))
    others = grouped.pop(-1, [])
    return Findings([_group(hits, usual) for hits in sorted(grouped.values(), key=len, reverse=True)], others, partial)


def adopt(db: Database, name: str, text: str, pks: Iterable[int], actor: str, **limits: Any) -> Event:
    """Track what a search found: an event with the search's query and limits, and these documents as weak labels."""
    return track(db, name, set(pks), actor, query=text, **limits)


def _run(method: Method, posts: Sequence[Post], query: Query, pages: Sequence[str]) -> Found:
    if method == Method.KEYWORD:
        from bmm.discovery.keyword_method import keyword_search

        return keyword_search(posts, query)
    if method == Method.TOPIC:
        from bmm.discovery.topic_method import topic_search

        try:
            return topic_search(posts, query, pages)
        except ValueError as error:
            raise UserError(f"Cannot search: {error}.") from None
    from bmm.discovery.search import search

    return search(posts, query)


def _draw(tx: Tx, query: Query, within: Event, size: int) -> tuple[list[tuple[Stored, Post]], bool]:
    """The pool, and whether it leaves out documents that have all of the query's words."""
    from bmm.discovery.retrieval import expansion_words

    keys = samples.key_range(tx)
    if len(keys) <= size:
        return _read(tx, keys), False
    quota = int(HITS * size)
    hits = samples.mentioning(tx, query.stems, within, quota + 1, every=True)
    partial = len(hits) > quota
    if not partial and len(stems := query.stems[:MOST_STEMS]) > 1:
        each = (quota - len(hits)) // (2 * len(stems)) + 1
        hits += [pk for stem in stems for pk in samples.mentioning(tx, [stem], within, each)]
    if not hits:
        return [], False
    chosen = {*hits, *samples.spread(tx, int(SAMPLE * size))}
    pool = _read(tx, chosen)
    added = [word for word in expansion_words([post for _, post in pool], query) if word not in query.stems]
    room = int((1 - NEIGHBOURS) * size) - len(chosen)
    more = set([pk for pk in samples.mentioning(tx, added, within, size) if pk not in chosen][: max(room, 0)])
    for distance in range(1, size):
        if (room := size - len(chosen) - len(more)) <= 0:
            break
        near = dict.fromkeys(pk + side for pk in hits for side in (distance, -distance))
        more.update([pk for pk in near if pk in keys and pk not in chosen and pk not in more][:room])
    return pool + _read(tx, more), partial


def _read(tx: Tx, pks: Iterable[int]) -> list[tuple[Stored, Post]]:
    return [(row, text_post(row)) for row in documents.fetch(tx, list(pks)) if not row.withdrawn_at]


def _group(hits: list[Hit], usual: dict[str, float]) -> Group:
    from bmm.discovery.summary import summarise, voices

    posts = [text_post(hit.document) for hit in hits]
    step = len(posts) // DESCRIBED_BY + 1
    summary = summarise(posts[::step], usual)
    latitude, longitude = summary.place or (None, None)
    return Group(
        " ".join(summary.words),
        hits,
        summary.voices if step == 1 else len(set(voices(posts))),
        moment(summary.start),
        moment(summary.end),
        latitude,
        longitude,
        [hits[index * step].document for index in summary.samples],
    )
