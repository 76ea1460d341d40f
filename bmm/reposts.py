"""Finds reposts: posts with nearly the same words, or nearly the same picture.

Likely pairs are neighbours in a few sorted orders, never all pairs, and each is then checked exactly.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from zlib import crc32

import numpy as np

from bmm.posts import Post
from bmm.text import post_text, words

MIN_WORDS = 4
"""Shorter texts, such as "Sunset" or "IMG 0520", agree by chance."""
MIN_OVERLAP = 0.75
"""Shared words over all words of the two texts."""
MAX_PRINT_DISTANCE = 6
BATCH_GAP_SECONDS = 24 * 3600

_BANDS, _HASHES_PER_BAND = 16, 3  # texts at the least overlap share a band 9,998 times in 10,000
_MIN_AGREEMENT = 0.5  # of all hashes; far enough below the least overlap to lose almost nothing
_PRINT_NEIGHBOURS = 24


def repost_groups(posts: Sequence[Post]) -> np.ndarray:
    """For each post, the index of the first post in its group; a post that is no repost has its own.

    Two pictures that differ are not reposts, whatever their text: an album often has one caption for all.

    >>> texts = ["Ferry service halted by harbour flood", "My cat", "RT ferry service halted by harbour flood!"]
    >>> repost_groups([Post(title=text) for text in texts]).tolist()
    [0, 1, 0]
    """
    return _copies(posts, judged_by_picture=np.array([post.image_print is not None for post in posts], bool))


def validation_groups(posts: Sequence[Post]) -> np.ndarray:
    """Groups that a split must not divide: the same words, the same picture, or one owner's batch.

    A batch runs until its owner pauses for a day. Groups are numbered as by `repost_groups`.
    """
    groups = _copies(posts, judged_by_picture=np.zeros(len(posts), bool))
    owned = sorted(
        (post.owner, post.uploaded_at or post.taken_at or 0, i) for i, post in enumerate(posts) if post.owner
    )
    pairs = [(a[2], b[2]) for a, b in pairwise(owned) if a[0] == b[0] and b[1] - a[1] <= BATCH_GAP_SECONDS]
    return _joined(groups, *np.array(pairs, int).reshape(-1, 2).T)


def _copies(posts: Sequence[Post], judged_by_picture: np.ndarray) -> np.ndarray:
    groups = np.arange(len(posts))
    for left, right in _similar_prints(posts):
        groups = _joined(groups, left, right)
    texts = _Texts(posts)
    for left, right in texts.likely_pairs():
        open_question = (groups[left] != groups[right]) & ~(judged_by_picture[left] & judged_by_picture[right])
        left, right = left[open_question], right[open_question]
        same = np.array([texts.overlap(a, b) >= MIN_OVERLAP for a, b in zip(left, right, strict=True)], bool)
        groups = _joined(groups, left[same], right[same])
    return groups


class _Texts:
    """Each post's set of words, as hashes in one flat array."""

    def __init__(self, posts: Sequence[Post]) -> None:
        self.hashes, self.starts = array("I"), [0]
        for post in posts:
            distinct = set(words(post_text(post)))
            if len(distinct) >= MIN_WORDS:
                self.hashes.extend([crc32(word.encode()) for word in distinct])
            self.starts.append(len(self.hashes))

    def overlap(self, a: int, b: int) -> float:
        first, second = (self.hashes[self.starts[row] : self.starts[row + 1]] for row in (a, b))
        shared = len(set(first).intersection(second))
        return shared / (len(first) + len(second) - shared)

    def likely_pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """MinHash: pairs that are neighbours within a band, and that agree on many other hashes too."""
        rows = np.flatnonzero(np.diff(self.starts))
        if len(rows) < 2:
            return
        hashes, starts = np.asarray(self.hashes), np.array(self.starts)[rows]
        multipliers = np.random.default_rng(0).integers(2**32, size=_BANDS * _HASHES_PER_BAND, dtype=np.uint32) | 1
        minima = np.column_stack([np.minimum.reduceat(hashes * multiplier, starts) for multiplier in multipliers])
        keys = minima.reshape(len(rows), _BANDS, _HASHES_PER_BAND).sum(axis=2, dtype=np.uint32).T
        for band, key in enumerate(keys):
            # Within a crowded band, another band's key brings the closest texts together.
            order = np.argsort(key.astype(np.uint64) << 32 | keys[band - 1], kind="stable")
            at = np.flatnonzero(key[order[1:]] == key[order[:-1]])
            left, right = order[at], order[at + 1]
            likely = (minima[left] == minima[right]).mean(axis=1) >= _MIN_AGREEMENT
            yield rows[left[likely]], rows[right[likely]]


def _similar_prints(posts: Sequence[Post]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Six differing bits leave two of a print's eight bytes alike, so sorting by each pair of bytes finds them."""
    rows = np.flatnonzero([post.image_print is not None for post in posts])
    if len(rows) < 2:
        return
    every = np.array([posts[row].image_print for row in rows.tolist()], np.int64).view(np.uint64)
    prints, first, inverse = np.unique(every, return_index=True, return_inverse=True)
    holders = rows[first]
    yield rows, holders[inverse]
    for high, low in combinations(prints.view(np.uint8).reshape(-1, 8).T, 2):
        key = high.astype(np.uint16) << 8 | low
        order = np.argsort(key, kind="stable")
        key, ordered = key[order], prints[order]
        for gap in range(1, _PRINT_NEIGHBOURS + 1):
            if not (key[gap:] == key[:-gap]).any():
                break
            at = np.flatnonzero(np.bitwise_count(ordered[gap:] ^ ordered[:-gap]) <= MAX_PRINT_DISTANCE)
            yield holders[order[at]], holders[order[at + gap]]


def _joined(groups: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Union-find on whole arrays: hang each group under the least that it touches, flatten, and repeat."""
    while (apart := groups[left] != groups[right]).any():
        left, right = groups[left[apart]], groups[right[apart]]
        np.minimum.at(groups, np.maximum(left, right), np.minimum(left, right))
        while ((above := groups[groups]) != groups).any():
            groups = above
    return groups
