"""A stream's time in bins, and what happens in them: the courses of events and the bursts of words."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from bmm.clocks import HOUR
from bmm.kernels.compiling import kernel

FINE, COARSE = (HOUR, 1000), (6 * HOUR, 120)
"""A bin's width, and the most bins. A longer stream gets wider bins that hold about as many posts each."""
BANDWIDTH, TAIL = 3 * HOUR, 2.5
"""A post's weight falls with this power of the time. The heavy tail lets an event go on after a quiet night."""
BURST_STRENGTH, BURST_EXCESS = 8.0, 0.7
"""A burst has this log-likelihood ratio, and this share of the word's uses in it are above its usual rate."""


@dataclass(frozen=True)
class Bins:
    """`edges` has the start of each bin that holds a post, and `of_post` each post's bin."""

    edges: np.ndarray
    of_post: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, width: float, most: int) -> Self:
        starts = np.sort(times[~np.isnan(times)] // width * width)
        edges = np.unique(starts)
        if len(edges) > most:
            edges = np.unique(starts[np.arange(most) * len(starts) // most])
        return cls(edges, bins_of(times, edges))

    @cached_property
    def tally(self) -> sparse.csr_array:
        """(bins, posts), which sums the rows of a matrix by bin. Posts without a time are left out."""
        n_posts = len(self.of_post)
        entries = np.ones(n_posts, np.float32), (self.of_post, np.arange(n_posts))
        return sparse.csr_array(entries, shape=(len(self.edges) + 1, n_posts))[:-1]

    @cached_property
    def smoother(self) -> np.ndarray:
        """(bins, bins): how much each counts towards the rate in another."""
        return (1 + np.abs(self.edges[:, None] - self.edges) / BANDWIDTH) ** -TAIL


def bins_of(times: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A time outside the bins gets the nearest one. No time gets a bin of its own, after the others."""
    return np.where(np.isnan(times), len(edges), np.maximum(np.searchsorted(edges, times, "right") - 1, 0))


class Bursts(NamedTuple):
    """Each word's strongest burst: its log-likelihood ratio or 0, the share of its uses that are excess, its bins."""

    strength: np.ndarray
    excess: np.ndarray
    first: np.ndarray
    end: np.ndarray


def find_bursts(uses: sparse.csr_array, sizes: np.ndarray) -> Bursts:
    """Kulldorff's scan statistic, for `uses` (bins, words) among `sizes` posts a bin.

    A word is measured by its share of the stream, so a busy hour is no burst.
    """
    by_word = sparse.csc_array(uses)
    arrays = by_word.indptr.astype(np.int64), by_word.indices.astype(np.int64), by_word.data.astype(float)
    strength, excess, first, end = _scan(*arrays, np.append(0, sizes.cumsum(dtype=float)))
    return Bursts(strength * ((strength > BURST_STRENGTH) & (excess > BURST_EXCESS)), excess, first, end)


@kernel
def _scan(starts: np.ndarray, bins: np.ndarray, uses: np.ndarray, posts_before: np.ndarray) -> np.ndarray:
    """Tries every window that starts and ends with a use of the word."""
    found = np.zeros((4, len(starts) - 1))
    for word in range(len(starts) - 1):
        total = uses[starts[word] : starts[word + 1]].sum()
        for first in range(starts[word], starts[word + 1]):
            inside = 0.0
            for last in range(first, starts[word + 1]):
                inside += uses[last]
                share = (posts_before[bins[last] + 1] - posts_before[bins[first]]) / posts_before[-1]
                if inside > 2 and inside > share * total and share < 1:
                    outside = max(total - inside, 1e-9)
                    strength = inside * np.log(inside / (share * total)) + outside * np.log(
                        outside / ((1 - share) * total)
                    )
                    if strength > found[0, word]:
                        excess = 1 - (outside + 0.5) / (1 - share) * share / inside
                        found[:, word] = strength, excess, float(bins[first]), bins[last] + 1.0
    return found
