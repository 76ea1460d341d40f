"""Grows events: each bare post moves to the event, or the background, that best explains its words, time and place."""

from typing import NamedTuple

import numpy as np

from bmm.clocks import DAY
from bmm.discovery.affinity import PLACE_SLACK_KM, kilometres, nearness
from bmm.discovery.groups import centres, quantiles, row_numbers, strongest, sums
from bmm.discovery.sessions import Sessions
from bmm.kernels.compiling import kernel

ROUNDS = 3
NEIGHBOURS = 20
"""This many sessions before a post, and as many after, vote for the events that are going on..."""
HORIZON = 7 * DAY
"""...and they count half at this distance."""
STRAY = 0.05
"""The vote that the background, and a post's present event, have without any neighbour."""
LATE, LATE_HORIZON = 0.5, 30 * DAY
"""The vote of an event whose commonest word the post has, though it is no longer going on."""
FAR_AWAY = 0.05
"""What is left of an event's votes for a post that was made far from it."""
WORD_TRUST = 0.6
"""The words of a post are not independent, so their evidence is discounted."""


class _Model(NamedTuple):
    """A row per label, where 0 is the background: word counts as a CSR matrix, their sum, and its time and place.

    `leading` is a label's commonest word, and `lacking` the log of the chance that a member is without it.
    By word, `shares` is its part of all words, and `led` the largest event that it leads, or 0.
    """

    indptr: np.ndarray
    indices: np.ndarray
    counts: np.ndarray
    totals: np.ndarray
    time: np.ndarray
    position: np.ndarray
    place_spread: np.ndarray
    leading: np.ndarray
    lacking: np.ndarray
    shares: np.ndarray
    led: np.ndarray


def grown(sessions: Sessions, events: np.ndarray) -> np.ndarray:
    """`events` after some rounds of naive Bayes, each of which leaves the post itself out. -1 is the background."""
    movable = np.flatnonzero((sessions.size == 1) & ~sessions.on_camera)
    indptr, indices = sessions.words.indptr.astype(np.int64), sessions.words.indices.astype(np.int64)
    labels = events + 1
    for _ in range(ROUNDS if len(movable) else 0):
        labels = _likeliest(
            labels, movable, sessions.time, sessions.position, indptr, indices, _model(sessions, labels)
        )
    return labels - 1


def _model(sessions: Sessions, labels: np.ndarray) -> _Model:
    counts, size = sums(labels, sessions.words.sign()).sorted_indices(), np.bincount(labels)
    top = strongest(counts, 1)
    leading = np.full(len(size), -1)
    leading[row_numbers(top)] = top.indices
    # Naive Bayes overlooks a missing word. Counting it keeps bystanders out, but without any it only splits events.
    lacking = min(1, 2 * size[0] / len(labels)) * np.log((size - top.sum(axis=1) + 0.5) / (size + 1))
    led = np.zeros(counts.shape[1] + 1, np.int64)
    by_size = np.argsort(size[1:], kind="stable") + 1
    led[leading[by_size]] = by_size
    return _Model(
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.int64),
        counts.data,
        counts.sum(axis=1),
        quantiles(labels, sessions.time, 0.5)[0],
        *centres(labels, sessions.position),
        leading,
        lacking,
        counts.sum(axis=0) / max(sessions.words.nnz, 1),
        led,
    )


@kernel
def _likeliest(
    labels: np.ndarray,
    movable: np.ndarray,
    time: np.ndarray,
    position: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    model: _Model,
) -> np.ndarray:
    result = labels.copy()
    votes = np.zeros(len(model.totals))
    for row in movable:
        words = indices[indptr[row] : indptr[row + 1]]
        first, last = max(0, row - NEIGHBOURS), min(len(labels), row + NEIGHBOURS + 1)
        for label in model.led[words]:
            votes[label] = LATE * np.fmax(nearness(model.time[label] - time[row], LATE_HORIZON), 0)
        votes[labels[row]] += STRAY
        votes[0] = STRAY
        for other in range(first, last):
            if other != row:
                votes[labels[other]] += np.fmax(nearness(time[other] - time[row], HORIZON), 0)
        best = -np.inf
        for label in np.concatenate((np.zeros(1, np.int64), labels[first:last], model.led[words])):
            if votes[label] > 0:
                km = kilometres(position, row, model.position, label)
                if label and not np.isnan(km):
                    votes[label] *= max(nearness(km, PLACE_SLACK_KM + 4 * model.place_spread[label]), FAR_AWAY)
                score = np.log(votes[label]) + _log_likelihood(words, model, label, int(label == labels[row]))
                votes[label] = 0
                if score > best:
                    result[row], best = label, score
    return result


@kernel(inline="always")
def _log_likelihood(words: np.ndarray, model: _Model, label: int, own: int) -> float:
    """Under the label's words less the post's `own` use of them, with Witten-Bell smoothing towards everyone's."""
    start = model.indptr[label]
    known = model.indices[start : model.indptr[label + 1]]
    novelty = len(known) + 1
    total, missing = 0.0, model.lacking[label]
    for word in words:
        at = np.searchsorted(known, word)
        count = model.counts[start + at] - own if at < len(known) and known[at] == word else 0.0
        total += np.log((count + novelty * model.shares[word]) / (model.totals[label] - own * len(words) + novelty))
        if word == model.leading[label]:
            missing = 0.0
    return WORD_TRUST * total + missing
