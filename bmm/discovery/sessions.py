"""Sessions: one owner's photos close in time, which nearly always show one event.

Later steps count a session as one voice, so that five hundred photos of one wedding weigh no more than one post.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bmm.clocks import HOUR
from bmm.discovery.evidence import Evidence
from bmm.discovery.groups import centres, components, quantiles, row_numbers, sums, unit_rows, with_values

LONGEST_PAUSE = 6 * HOUR
LONGEST_MOVE_KM = 50.0
SAME_CAPTION = 0.3
"""Without a taken time, posts of one owner must have this cosine: an agency posts about many things in an hour."""


@dataclass(frozen=True)
class Sessions:
    """`of_post` gives each post's session; the rest has a row per session, as `Evidence` has per post, in time order.

    `words` holds the share of a session's posts that have each word.
    """

    of_post: np.ndarray
    size: np.ndarray
    words: sparse.csr_array
    owner: np.ndarray
    start: np.ndarray
    time: np.ndarray
    end: np.ndarray
    uploaded: np.ndarray
    on_camera: np.ndarray
    position: np.ndarray

    @classmethod
    def of(cls, posts: Evidence) -> Sessions:
        session = components(len(posts), *np.hstack([_shot_together(posts), _posted_together(posts)]))
        # Numbered in time order, the sessions that get compared lie close together in memory.
        session = np.argsort(np.argsort(quantiles(session, posts.time, 0.5)[0], kind="stable"))[session]
        size = np.bincount(session)
        counts = sums(session, posts.words)
        owner = np.empty(len(size), np.int64)
        owner[session] = posts.owner
        start, time, end = quantiles(session, posts.time, 0.05, 0.5, 0.95)
        return cls(
            of_post=session,
            size=size,
            words=with_values(counts, counts.data / size[row_numbers(counts)]),
            owner=owner,
            start=start,
            time=time,
            end=end,
            uploaded=quantiles(session, posts.uploaded, 0.5)[0],
            on_camera=np.bincount(session, posts.on_camera) > size / 2,
            position=centres(session, posts.position)[0],
        )

    def __len__(self) -> int:
        return len(self.size)


def _shot_together(posts: Evidence) -> np.ndarray:
    """Even a wrong clock keeps a session together. But a reset one repeats its hours, so it counts within an upload."""
    wrong = _has_clock(posts) & ~posts.on_camera
    upload = components(len(posts), *_successive(posts, posts.owner, posts.uploaded, wrong))
    return np.hstack(
        [_successive(posts, posts.owner, posts.taken, posts.on_camera), _successive(posts, upload, posts.taken, wrong)]
    )


def _posted_together(posts: Evidence) -> np.ndarray:
    a, b = pairs = _successive(posts, posts.owner, posts.uploaded, ~_has_clock(posts))
    first, second = unit_rows(posts.words[a]), unit_rows(posts.words[b])
    wordless = (np.diff(first.indptr) == 0) | (np.diff(second.indptr) == 0)
    return pairs[:, wordless | (first.multiply(second).sum(axis=1) >= SAME_CAPTION)]


def _has_clock(posts: Evidence) -> np.ndarray:
    return ~np.isnan(posts.taken) & (posts.taken != posts.uploaded)


def _successive(posts: Evidence, key: np.ndarray, time: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(2, n): owned posts with one key that follow each other without a long pause or a long move."""
    rows = np.flatnonzero(among & (posts.owner >= 0))
    rows = rows[np.lexsort((time[rows], key[rows]))]
    a, b = pairs = np.vstack([rows[:-1], rows[1:]])
    moved = np.linalg.norm(posts.position[a] - posts.position[b], axis=1) > LONGEST_MOVE_KM
    return pairs[:, (key[a] == key[b]) & (time[b] - time[a] <= LONGEST_PAUSE) & ~moved]
