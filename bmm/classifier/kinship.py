"""Whether two clusters of posts are one event: by the names that they share, their subject and their course."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from bmm.classifier.mixture import Stream

FEWEST_POSTS = 3
SHARED_NAMES, COURSE_COST, SUBJECT_COST = 0.007, 8.0, 3.0
"""Two clusters join if they share more names a post than this, times e to each cost × how much that applies.

The first applies as far as the time tells them apart. The second applies as far as their other words agree, since
events of one kind mention each other, while one event's posts in two languages share little but a name.
"""
TOLD_WITHOUT_TIMES = 0.2
"""What the time is taken to tell about clusters that have none, or that only keep pace with the stream."""

_RARE = 0.005  # a share of a cluster's posts


@dataclass
class Profiles:
    """What clusters are compared by.

    `counts` is (words, clusters) for the words in `columns`, which some cluster uses above their `usual` rate a post.
    `courses` is (periods, clusters), and `pace` is each period's share of the stream.
    """

    columns: np.ndarray
    names: np.ndarray
    usual: np.ndarray
    counts: np.ndarray
    courses: np.ndarray
    pace: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, stream: Stream, shares: sparse.csr_array) -> "Profiles":
        background = stream.weights * np.maximum(1 - shares.sum(axis=1), 0)
        usual = background @ stream.rows / max(background.sum(), 1)
        counts, sizes = sparse.coo_array(stream.rows.T @ shares), shares.sum(axis=0) + 1e-6
        marked = np.unique(counts.row[_excess(counts.data, sizes[counts.col], usual[counts.row]) > _RARE])
        courses = (stream.periods.tally @ shares).toarray()
        pace = stream.periods.tally @ stream.weights
        pace /= max(pace.sum(), 1)
        return cls(marked, stream.names[marked], usual[marked], counts.tocsr()[marked].toarray(), courses, pace, sizes)

    @cached_property
    def excess(self) -> np.ndarray:
        """(words, clusters): the share of a cluster's posts that hold the word, beyond what chance would give."""
        return _excess(self.counts, self.sizes, self.usual[:, None])

    def absorb(self, cluster: int, other: int) -> None:
        for table in self.counts, self.courses, self.sizes:
            table[..., cluster] += table[..., other]
        self.excess[:, cluster] = _excess(self.counts[:, cluster], self.sizes[cluster], self.usual)

    def kinship(self, cluster: int) -> np.ndarray:
        """Above zero for the clusters that are the same event as this one."""
        own = np.flatnonzero(self.excess[:, cluster] * self.names)
        shared = self.names[own] @ np.minimum(self.excess[own], self.excess[own, cluster, None])
        costs = COURSE_COST * self._time_tells(cluster) + SUBJECT_COST * self.subject_likeness(cluster)
        return np.log((shared + _RARE) / SHARED_NAMES) - costs

    def subject_likeness(self, cluster: int) -> np.ndarray:
        """The Bhattacharyya coefficient of the words that are no names, with each cluster."""
        own = np.flatnonzero(self.excess[:, cluster] * (self.names < 1))
        totals = (self.names < 1) @ self.excess + 1e-9
        return np.sqrt(self.excess[own, cluster]) @ np.sqrt(self.excess[own]) / np.sqrt(totals * totals[cluster])

    def _time_tells(self, cluster: int) -> np.ndarray:
        """How much a post's time says about which of two clusters it is in: their mutual information, from 0 to 1."""
        theirs = self.courses.astype(float) + 1e-6
        ours = theirs[:, cluster, None]
        both, our_size, their_size = ours + theirs, ours.sum() + 1e-6, theirs.sum(axis=0) + 1e-6
        our_part = our_size / (our_size + their_size)
        told = (xlogy(ours, ours / (both * our_part)) + xlogy(theirs, theirs / (both * (1 - our_part)))).sum(axis=0)
        by_chance = np.minimum(both * np.minimum(our_part, 1 - our_part), 1).sum(axis=0) / 2
        found = np.maximum(told - by_chance, 0) / -(xlogy(our_size, our_part) + xlogy(their_size, 1 - our_part))
        steady = np.square(np.sqrt(self.pace) @ np.sqrt(theirs / their_size))  # 1 if it keeps pace with the stream
        steady[their_size < self.sizes / 2] = 1
        return np.maximum(found, TOLD_WITHOUT_TIMES * np.maximum(steady, steady[cluster]))


def _excess(counts: np.ndarray, sizes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return np.maximum((counts - 1) / sizes - 2 * usual, 0)


def join_kin(profiles: Profiles, own: np.ndarray, foreign: np.ndarray) -> np.ndarray:
    """(clusters, components), by joining the closest kin first. Two tracked events are never joined.

    `own` and `foreign` are (proposed clusters, events), and overrule the kinship.
    """
    n_events, n_clusters = own.shape[1], len(profiles.sizes)
    home, foreign = np.arange(n_clusters), np.vstack([~np.eye(n_events, dtype=bool), foreign])
    active = (profiles.sizes >= FEWEST_POSTS) | (home < n_events)
    kinship = np.full((n_clusters, n_clusters), -np.inf)

    def measure(cluster: int) -> None:
        kinship[cluster] = kinship[:, cluster] = np.where(active, profiles.kinship(cluster), -np.inf)
        kinship[:, :n_events][foreign] = kinship[:n_events][foreign.T] = kinship[cluster, cluster] = -np.inf

    def join(cluster: int, other: int) -> None:
        profiles.absorb(cluster, other)
        home[home == other], active[other] = cluster, False
        foreign[cluster] |= foreign[other] & (cluster >= n_events)
        kinship[other] = kinship[:, other] = -np.inf
        measure(cluster)

    for cluster in np.flatnonzero(active[n_events:]) + n_events:
        measure(cluster)
    for proposed in np.flatnonzero(own.any(axis=1)):
        join(own[proposed].argmax(), n_events + proposed)
    while kinship.max() > 0:
        join(*sorted(divmod(int(kinship.argmax()), n_clusters)))
    return home[:, None] == np.flatnonzero(active)
