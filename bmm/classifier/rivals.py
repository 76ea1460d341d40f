"""Finds the components of the mixture: the rest of each tracked event, and the untracked events that resemble one.

Each word that bursts, or that marks posts like a tracked event's, leads a cluster. Clusters that share their names and
their course over time are one event, and are joined. Those that have not joined a tracked event are its rivals.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bmm.classifier.kinship import FEWEST_POSTS, Profiles, join_kin
from bmm.classifier.mixture import Stream, em_step
from bmm.classifier.resemblance import Resemblance
from bmm.classifier.timeline import Bursts, find_bursts
from bmm.classifier.verdicts import Verdicts
from bmm.topics.corpus import UNLABELLED

CLUSTERS, CLUSTERS_PER_EVENT, MOST_CLUSTERS = 30, 2, 150
LIKE_SHARE = 0.3
"""A word marks look-alikes if this share of its posts resemble a tracked event's."""
VOUCHED_SHARE = 0.35
"""An event's sure posts vouch for a name if they hold it this often, beside all the posts that resemble the event."""
N_STEPS, JOINING_STEPS = 8, (0, 3)
"""Steps of EM, and those after which kin are joined."""


class Components(NamedTuple):
    """The tracked events, and then the rivals. `shares` is (posts, components), and `leads` has each one's words."""

    shares: sparse.csr_array
    leads: list[list[int]]


def find_components(stream: Stream, like: Resemblance, verdicts: Verdicts, voices: np.ndarray) -> Components:
    """`voices` is what each post counts towards a burst, so that an album counts once."""
    by_period = stream.periods.tally * voices
    bursts, onsets = (find_bursts(by_period @ each, by_period @ stream.weights) for each in (stream.rows, stream.known))
    events = _vouched(stream, like.overall, (stream.names > 0)[:, None] & ~verdicts.foreign & (onsets.strength == 0))
    leads, clusters = _propose(stream, events.sum(axis=1), like.in_subject.max(axis=1), bursts, verdicts, voices)
    shares = sparse.hstack([sparse.csr_array(events), clusters], format="csr")
    members = np.eye(shares.shape[1], dtype=bool)[stream.n_events :]  # (leads, components)
    for step in range(N_STEPS):
        shares = em_step(stream, shares)
        if step in JOINING_STEPS:
            own, foreign = ((members.T @ said[leads])[stream.n_events :] for said in (verdicts.own, verdicts.foreign))
            joined = join_kin(Profiles.of(stream, shares), own, foreign)
            shares, members = shares @ sparse.csr_array(joined, dtype=np.float32), members @ joined
    return Components(shares, [list(compress(leads, each)) for each in members.T])


def _vouched(stream: Stream, like: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """(posts, events): the known posts, and those like them that hold a name which they vouch for.

    `eligible` is (words, events). It is for events without a burst, whose course cannot tell their clusters apart.
    """
    known = sure = stream.known.toarray()
    like = np.where(
        known.any(axis=1, keepdims=True), known, like * stream.admitted * (stream.codes == UNLABELLED)[:, None]
    )
    words = np.flatnonzero(eligible.any(axis=1))
    names = stream.columns[:, words]
    rates = names.T @ like / np.maximum(like.sum(axis=0), 1)
    for _ in range(2):  # a third step would cross to other events by names they share, such as "Red Cross"
        own = eligible[words] & (names.T @ sure >= np.maximum(2, VOUCHED_SHARE * rates * sure.sum(axis=0)))
        sure = np.maximum(known, like * (names @ own > 0))
    return sure


def _propose(
    stream: Stream, taken: np.ndarray, like: np.ndarray, bursts: Bursts, verdicts: Verdicts, voices: np.ndarray
) -> tuple[list[int], sparse.csr_array]:
    """The leading words, strongest first, and their posts. A word whose posts are mostly taken leads nothing."""
    judged, alike = (verdicts.own | verdicts.foreign).any(axis=1), (like * (1 - taken) * voices) @ stream.rows
    alike *= alike >= np.maximum(FEWEST_POSTS - 1, LIKE_SHARE * (voices @ stream.rows))
    strength = np.maximum(bursts.strength, 2 * alike) * np.where(stream.names == 1, 1, 0.1)
    strength[verdicts.asked.any(axis=1)] = 0
    strength[judged] += strength.max(initial=0) + 1

    leads: list[int] = []
    clusters = [sparse.csc_array((len(like), 0), dtype=np.float32)]
    most = min(CLUSTERS + CLUSTERS_PER_EVENT * stream.n_events, MOST_CLUSTERS)
    for word in np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)].tolist():
        rows = stream.posts_with(word)
        periods = stream.periods.of_post[rows]
        excess = bursts.excess[word] * ((bursts.first[word] <= periods) & (periods < bursts.end[word]))
        share = np.maximum(like[rows], excess if bursts.strength[word] else judged[word])
        if judged[word] or share @ taken[rows] <= share.sum() / 2:
            share = share * (1 - taken[rows]).clip(0)
            taken[rows] += share
            leads.append(word)
            clusters.append(sparse.csc_array((share, rows, [0, len(rows)]), (len(like), 1), np.float32))
            if len(leads) == most:
                break
    return leads, sparse.hstack(clusters)
