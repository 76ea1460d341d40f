"""The album term: a photo belongs with its owner's other shots of the same occasion.

The model keeps the time and position of photos whose event it knows, and a hash of their owner.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from hashlib import blake2b
from typing import Self

import numpy as np

from bmm.classifier.corpus import Batch
from bmm.clocks import DAY, HOUR, clock_is_plausible
from bmm.posts import EARTH_RADIUS_KM, Post
from bmm.topics.estimator import Arrays

TRUST, REACH = 0.97, 72 * HOUR
"""How sure a photo without words is to be of the nearest known shot's event, and the gap that halves that."""
CAPTIONED_TRUST, CAPTIONED_REACH = 0.85, 22 * HOUR
"""The same for a photo that has words. It outweighs them over a festival's night, but not from one day to the next."""
SAME_SPOT_KM, LONGEST_MOVE_KM = 1.0, 50.0
"""Time at one spot counts half, as over a festival's days. Beyond the second distance it is another occasion."""
SURE = 0.8
"""The probability from which a photo's own words and picture make it a known shot."""
PRIOR_PAIRS = 3

_MOST_PAIRS = 1000
_SHOT = [("owner", "u8"), ("taken", "f8"), ("uploaded", "f8"), ("latitude", "f4"), ("longitude", "f4")]


@dataclass(frozen=True)
class AlbumTerm:
    """`shots` is sorted by owner. Each has its class in `codes`, with no event last, and the `chances` of that.

    `agreement` is how far this stream's owners keep to one event on one occasion, from 0 to 1.
    """

    shots: np.ndarray
    codes: np.ndarray
    chances: np.ndarray
    agreement: np.ndarray

    @classmethod
    def fit(cls, posts: Sequence[Post], given: np.ndarray, probabilities: np.ndarray) -> "AlbumTerm":
        """Learn from photos that have an owner. Where `given`, a label or keywords decided the probabilities.

        The surest shots come first, and a later one is dropped if it is of the same occasion as an event's.
        """
        shots, none = _shots(posts), probabilities.shape[1] - 1
        codes, chances = probabilities.argmax(axis=1), probabilities.max(axis=1)
        kept, sure = given.copy(), ~given & (chances >= SURE)

        def term(rows: np.ndarray, agreement: float = 1.0) -> AlbumTerm:
            rows = np.flatnonzero(rows & np.isin(shots["owner"], shots["owner"][rows & (codes != none)]))
            rows = rows[np.argsort(shots["owner"][rows], kind="stable")]
            return cls(shots[rows], codes[rows], chances[rows], np.array(agreement))

        agreement = term(given | (sure & (codes != none)))._measure_agreement()
        for tier in sure & (codes != none), sure & (codes == none):
            _, gaps = term(kept & (codes != none))._nearest(shots[tier])
            kept[tier] = agreement * CAPTIONED_TRUST * _closeness(gaps, CAPTIONED_REACH) < 0.5
        return term(kept, agreement)

    def applied(self, batch: Batch, probabilities: np.ndarray) -> np.ndarray:
        """The probabilities (posts, events + 1), moved towards the class of each photo's nearest known shot."""
        if not len(self.shots) or not (rows := np.flatnonzero(in_albums(batch)).tolist()):
            return probabilities
        nearest, gaps = self._nearest(_shots([batch.posts[row] for row in rows]))
        codes, captioned = self.codes[nearest], batch.corpus.has_words[rows]
        pull = np.where(captioned, CAPTIONED_TRUST * _closeness(gaps, CAPTIONED_REACH), TRUST * _closeness(gaps, REACH))
        pull *= self.agreement * np.pad(batch.admitted, [(0, 0), (0, 1)], constant_values=True)[rows, codes]
        moved = probabilities.copy()
        moved[rows] *= 1 - pull[:, None]
        moved[rows, codes] += pull * self.chances[nearest]
        moved[rows, -1] += pull * (1 - self.chances[nearest])
        return moved

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)

    @cached_property
    def _owners(self) -> np.ndarray:
        return np.ascontiguousarray(self.shots["owner"])

    def _measure_agreement(self) -> float:
        """Cohen's kappa between known shots and their nearest others, as if `PRIOR_PAIRS` more had agreed."""
        rows = np.arange(len(self.shots))[:: 1 + len(self.shots) // _MOST_PAIRS]
        nearest, gaps = self._nearest(self.shots[rows], but=rows)
        ours, theirs = self.codes[rows][gaps < CAPTIONED_REACH], self.codes[nearest][gaps < CAPTIONED_REACH]
        by_chance = np.square(np.bincount(ours)).sum() / max(len(ours), 1)
        return max(0, ((ours == theirs).sum() - by_chance + PRIOR_PAIRS) / (len(ours) - by_chance + PRIOR_PAIRS))

    def _nearest(self, shots: np.ndarray, but: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each shot's nearest known one, and the gap: by the camera's clock if both have one, and else by upload."""
        nearest, gaps = np.zeros(len(shots), int), np.full(len(shots), np.inf)
        firsts, ends = (np.searchsorted(self._owners, shots["owner"], side) for side in ("left", "right"))
        for at in np.flatnonzero(firsts < ends).tolist():
            shot, known = shots[at], self.shots[firsts[at] : ends[at]]
            apart = np.abs(known["taken"] - shot["taken"])
            apart = np.where(np.isnan(apart), np.abs(known["uploaded"] - shot["uploaded"]), apart)
            east = (known["longitude"] - shot["longitude"] + np.pi) % (2 * np.pi) - np.pi
            moved = EARTH_RADIUS_KM * np.hypot(known["latitude"] - shot["latitude"], east * np.cos(shot["latitude"]))
            apart[moved < SAME_SPOT_KM] /= 2
            apart[np.isnan(apart) | (moved > LONGEST_MOVE_KM)] = np.inf
            if but is not None:
                apart[but[at] - firsts[at]] = np.inf
            nearest[at], gaps[at] = firsts[at] + apart.argmin(), apart.min()
        return nearest, gaps


def in_albums(batch: Batch) -> np.ndarray:
    """The posts that have an owner and are photos. An account's plain texts are about many things in one hour."""
    photos = [post.taken_at is not None or post.image_print is not None or bool(post.image) for post in batch.posts]
    return np.array([bool(post.owner) for post in batch.posts], bool) & (
        np.array(photos, bool) | ~batch.corpus.has_words
    )


def voices(posts: Sequence[Post], periods: np.ndarray) -> np.ndarray:
    """What each post counts if one owner's posts in a period count as one."""
    keys = [(post.owner, period) for post, period in zip(posts, periods.tolist(), strict=True)]
    sizes = Counter(keys)
    return np.array([1 / sizes[key] if key[0] else 1 for key in keys], np.float32)


def _shots(posts: Sequence[Post]) -> np.ndarray:
    shots = np.array(
        [(_hashed(post.owner), _taken(post), post.uploaded_at, post.latitude, post.longitude) for post in posts], _SHOT
    )
    for angle in "latitude", "longitude":
        shots[angle] = np.radians(shots[angle])
    return shots


def _hashed(owner: str | None) -> int:
    return int.from_bytes(blake2b(str(owner).encode(errors="replace"), digest_size=8).digest())


def _taken(post: Post) -> float | None:
    """A date without a time of day stands for its noon."""
    if post.taken_at is None or not clock_is_plausible(post):
        return None
    return post.taken_at + DAY / 2 * (post.taken_at % DAY == 0)


def _closeness(gaps: np.ndarray, reach: float) -> np.ndarray:
    return 0.5 ** np.square(gaps / reach)
