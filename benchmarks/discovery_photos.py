"""Synthetic photo collections with known events, as untidy as Flickr's.

Events have several owners and share venues, towns and everyday words. Owners attend many events, put their own tags
on everything, upload late, leave out places and captions, and have clocks in the wrong zone, the wrong year or unset.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

from bmm.clocks import DAY, HOUR
from bmm.posts import NONE, Post

START = 1.3e9
PHOTOS_A_DAY = 200
TOWNS, VENUES_A_TOWN, OWNERS_A_TOWN = 30, 8, 150
KINDS = [
    ("concert live music gig", 1),
    ("concert band rock stage", 1),
    ("festival music summer", 3),
    ("conference talk", 2),
]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


@dataclass(frozen=True)
class _Owner:
    name: str
    tags: list[str]
    clock: str
    offset: float
    geotags: bool


def synthetic_photos(n: int, *, background: float = 0.1, seed: int = 0) -> Iterator[tuple[Post, str]]:
    """`n` photos with their events. More photos span more days, so the crowding stays the same."""
    return itertools.islice(_World(random.Random(seed), n / PHOTOS_A_DAY).photos(background), n)


class _World:
    def __init__(self, rng: random.Random, days: float) -> None:
        self.rng, self.days = rng, days
        self.everyday = [self.word() for _ in range(5000)]
        self.towns = [(self.word(), rng.uniform(-50, 60), rng.uniform(-180, 179)) for _ in range(TOWNS)]
        self.venues = [
            [(self.word(), north + rng.uniform(0, 0.1), east + rng.uniform(0, 0.1)) for _ in range(VENUES_A_TOWN)]
            for _, north, east in self.towns
        ]
        self.owners = [[self.owner() for _ in range(OWNERS_A_TOWN)] for _ in self.towns]

    def word(self) -> str:
        return "".join(self.rng.choices(_SYLLABLES, k=4))

    def small_talk(self, n: int) -> list[str]:
        return [self.everyday[int(len(self.everyday) ** self.rng.random()) - 1] for _ in range(n)]

    def owner(self) -> _Owner:
        rng = self.rng
        clock = rng.choices(["right", "zone", "year", "unset", "none"], [70, 15, 5, 4, 6])[0]
        offset = {"zone": rng.randint(-9, 9) * HOUR, "year": rng.choice([-730, -365, 365]) * DAY}.get(clock, 0)
        tags = [self.word(), *self.small_talk(rng.randint(0, 3))] if rng.random() < 0.5 else []
        return _Owner(self.word(), tags, clock, offset, rng.random() < 0.45)

    def photos(self, background: float) -> Iterator[tuple[Post, str]]:
        rng, made = self.rng, 0
        booked: set[tuple[object, int]] = set()
        for number in itertools.count():
            town, day = rng.randrange(TOWNS), int(rng.uniform(0, self.days))
            venue, (kind, days) = rng.choice(self.venues[town]), rng.choices(KINDS, [4, 4, 1, 1])[0]
            owners = rng.sample(self.owners[town], min(int(rng.paretovariate(1.3)), 40))
            needs = {(who, day + more) for who in [venue, *(owner.name for owner in owners)] for more in range(days)}
            if needs & booked:
                continue
            booked |= needs
            name, start = [self.word(), self.word()], START + day * DAY + rng.uniform(12, 20) * HOUR
            for owner in owners:
                tags = [word for word in name if rng.random() < 0.8]
                tags += [word for word in [venue[0], self.towns[town][0], *kind.split()] if rng.random() < 0.5]
                for post in self.visit(owner, tags, start, days, venue[1:]):
                    made += 1
                    yield post, f"event-{number}"
            while made * background >= 1 - background > 0:
                made -= (1 - background) / background
                yield self.snapshot(), NONE

    def visit(self, owner: _Owner, tags: list[str], start: float, days: int, at: tuple[float, ...]) -> Iterator[Post]:
        rng = self.rng
        uploaded = start + days * DAY - 12 * HOUR + rng.lognormvariate(0, 1.3) * DAY
        tags = [*tags, *owner.tags, *self.small_talk(rng.randint(0, 3))] if rng.random() < 0.95 else []
        offset = 946_684_800 - start if owner.clock == "unset" else owner.offset
        for frame in range(1 + int(rng.lognormvariate(1.6, 1))):
            taken = start + rng.randrange(days) * DAY + rng.uniform(0, 3 if days == 1 else 8) * HOUR
            post = Post(
                title=" ".join(self.small_talk(2)) if rng.random() < 0.5 else f"IMG_{rng.randrange(10_000):04}",
                tags=tags,
                owner=owner.name,
                taken_at=None if owner.clock == "none" else taken + offset,
                uploaded_at=uploaded + 20 * frame,
            )
            if owner.geotags:
                post.latitude, post.longitude = (degrees + rng.gauss(0, 0.0005) for degrees in at)
            yield post

    def snapshot(self) -> Post:
        taken = START + self.rng.uniform(0, self.days) * DAY
        return Post(
            title=" ".join(self.small_talk(3)),
            tags=[self.rng.choice(self.towns)[0], *self.small_talk(2)],
            owner=self.word(),
            taken_at=taken,
            uploaded_at=taken + self.rng.lognormvariate(0, 1.3) * DAY,
        )
