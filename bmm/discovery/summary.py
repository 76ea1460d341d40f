"""Describes a group of posts to a person: a name, when and where it was, and how many took part."""

import heapq
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bmm.clocks import clock_is_plausible, happened_at
from bmm.discovery.evidence import FILE_NAME, SHORTEST_PART
from bmm.posts import Post
from bmm.reposts import repost_groups
from bmm.text import fold, post_text
from bmm.text.tokens import token_words, tokens

NAME_WORDS, LEADERS = 3, 20
SAMPLES = 6
RARE = 0.02
"""A word in fewer posts than this is simply rare: being rarer still does not make it a better name."""
LONGEST_ENDING = 5
PLACE_DIGITS = 2
"""Places are rounded to about a kilometre."""


@dataclass(frozen=True)
class Summary:
    """`words` are the most distinctive ones. `samples` index typical posts, by different owners where possible."""

    words: list[str]
    start: float | None
    end: float | None
    place: tuple[float, float] | None
    voices: int
    samples: list[int]


def summarise(posts: Sequence[Post], usual: Mapping[str, float]) -> Summary:
    """`usual` gives the share of all posts that have a stem."""
    speakers = voices(posts)
    spellings = [_spellings(post) for post in posts]
    weights = {
        stem: count * math.log1p(1 / (usual.get(stem, 0) + RARE))
        for stem, count in _use_by_voices(spellings, speakers).items()
    }
    typical = [sum(map(weights.__getitem__, found)) / math.sqrt(len(found) + 1) for found in spellings]
    return Summary(
        _name(weights, spellings),
        *_span(posts),
        place(posts),
        len(set(speakers)),
        _samples(typical, speakers),
    )


def voices(posts: Sequence[Post]) -> list[str | int]:
    """Who speaks in each post: its owner, or without one, the first post that it is a copy of."""
    groups = iter(repost_groups([post for post in posts if not post.owner]).tolist())
    return [post.owner or next(groups) for post in posts]


def place(posts: Sequence[Post]) -> tuple[float, float] | None:
    """The median geotag. It is made of coordinates that occur, so the date line cannot put it across the globe."""
    tagged = [
        (post.latitude, post.longitude)
        for post in posts
        if post.latitude is not None and post.longitude is not None and (post.latitude or post.longitude)
    ]
    if not tagged:
        return None
    north, east = (statistics.median_low(axis) for axis in zip(*tagged, strict=True))
    return round(north, PLACE_DIGITS), round(east, PLACE_DIGITS)


def _spellings(post: Post) -> dict[str, str]:
    """The stems that could be in a name, each as this post wrote it."""
    return {
        stem: token.lower() if len(token) <= len(stem) + LONGEST_ENDING and fold(token)[:2] == stem[:2] else stem
        for token in tokens(post_text(post))
        for stem in (token_words(token)[:1] if token.isascii() else token_words(token))
        if not FILE_NAME.fullmatch(stem) and not any(map(str.isdigit, stem))
    }


def _use_by_voices(spellings: list[dict[str, str]], speakers: list[str | int]) -> dict[str, float]:
    """Each voice has one vote, which its posts share."""
    n_posts = Counter(speakers)
    use: dict[str, float] = defaultdict(float)
    for found, speaker in zip(spellings, speakers, strict=True):
        for stem in found:
            use[stem] += 1 / n_posts[speaker]
    return use


def _name(weights: dict[str, float], spellings: list[dict[str, str]]) -> list[str]:
    """The heaviest words. A run-together tag lends its weight to its parts, and is then not repeated."""
    leaders = heapq.nlargest(LEADERS, weights, key=lambda stem: round(weights[stem], 6))
    lent = {
        stem: sum(
            weights[whole] for whole in leaders if stem == whole or (len(stem) >= SHORTEST_PART and stem in whole)
        )
        for stem in leaders
    }
    chosen: list[str] = []
    for stem in sorted(leaders, key=lambda stem: -round(lent[stem], 6)):
        if len(chosen) < NAME_WORDS and not any(stem in other or other in stem for other in chosen):
            chosen.append(stem)
    return [statistics.mode(found[stem] for found in spellings if stem in found) for stem in chosen]


def _span(posts: Sequence[Post]) -> tuple[float | None, float | None]:
    """Camera times if most posts have one, and without the outer twentieths, where the wrong clocks are."""
    on_camera = [post for post in posts if clock_is_plausible(post)]
    known = map(happened_at, on_camera if len(on_camera) > len(posts) / 2 else posts)
    times = sorted(time for time in known if time is not None)
    return (times[len(times) // 20], times[-1 - len(times) // 20]) if times else (None, None)


def _samples(typical: list[float], speakers: list[str | int]) -> list[int]:
    turn: dict[int, int] = {}
    taken: Counter[str | int] = Counter()
    for row in sorted(range(len(typical)), key=lambda row: -typical[row]):
        turn[row] = taken[speakers[row]]
        taken[speakers[row]] += 1
    return sorted(turn, key=turn.__getitem__)[:SAMPLES]
