"""How alike two groups of sessions are, and each group's most alike neighbour."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bmm.clocks import DAY, HOUR
from bmm.discovery.groups import centres, quantiles, row_numbers, strongest, sums, unit_rows
from bmm.discovery.sessions import Sessions
from bmm.kernels.compiling import kernel

PROFILE_WORDS = 60
INDEXED_WORDS = 6
NEIGHBOURS = 5
"""How many of the next groups in each list of the index a group is compared with."""
SIZE_STEP = 6
"""Groups of 1, 6, 36... sessions and more get an index of their own, or small ones would hide large ones."""

CAMERA_SLACK = 10 * HOUR
UPLOAD_SLACK = 1.5 * DAY
"""How far from the event a camera's time (which has no zone), or an upload time, may lie."""
WRONG_CLOCK = 0.45
"""What being uploaded together is worth, next to being taken together."""
PLACE_SLACK_KM = 5.0
ELSEWHERE = 0.35
"""No distance discounts more than this on the word of one geotag: it may be wrong, or of someone far away."""
SAME_SPOT_KM, SAME_MOMENT, SAME_SPOT = 0.25, 0.9, 0.3
"""Being on one spot at one time is worth this much cosine."""

CROWD, CERTAINTY_POWER = 60, 0.35
"""Crowds of posts know their time better, and share few words by chance. This joins an event's languages."""
AFTERMATH = 14 * DAY
"""Crowds with nearly the same words are one story for about this long."""


class Profiles(NamedTuple):
    """A row per group. Words are a CSR matrix of unit rows; times and places are medians, with their spread."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    owner: np.ndarray
    time: np.ndarray
    time_spread: np.ndarray
    uploaded: np.ndarray
    position: np.ndarray
    place_spread: np.ndarray
    geotags: np.ndarray
    certainty: np.ndarray


def best_neighbours(sessions: Sessions, vectors: sparse.csr_array, groups: np.ndarray, least: float) -> np.ndarray:
    """Each group's most alike neighbour, or the group itself if none has an affinity over `least`.

    Neighbours are next to each other in time among the groups with the same word, owner or place, so the cost is
    linear in the number of groups.
    """
    words = strongest(sums(groups, vectors), PROFILE_WORDS)
    profiles = _profiles(sessions, groups, unit_rows(words).sorted_indices())
    size = np.bincount(groups)
    neighbour, affinity = np.arange(len(size)), np.full(len(size), least)
    for members, keys in _lists(profiles, words):
        smallest = 1
        while len(members) > 1:
            _compare_successive(profiles, members, keys, least, neighbour, affinity)
            smallest *= SIZE_STEP
            large = size[members] >= smallest
            members, keys = members[large], keys[large]
    return neighbour


def _profiles(sessions: Sessions, groups: np.ndarray, words: sparse.csr_array) -> Profiles:
    early, time, late = quantiles(groups, sessions.time, 0.15, 0.5, 0.85)
    slack = np.where(sessions.on_camera, CAMERA_SLACK, UPLOAD_SLACK) + (sessions.end - sessions.start) / 2
    first_owner, last_owner = quantiles(groups, sessions.owner.astype(float), 0, 1)
    certainty = np.bincount(groups, ~sessions.on_camera).clip(1, CROWD) ** CERTAINTY_POWER
    return Profiles(
        words.indptr.astype(np.int64),
        words.indices.astype(np.int64),
        words.data,
        np.where(first_owner == last_owner, first_owner, -1).astype(np.int64),
        time,
        quantiles(groups, slack, 0.5)[0] / certainty + (late - early) / 2,
        quantiles(groups, sessions.uploaded, 0.5)[0],
        *centres(groups, sessions.position),
        np.bincount(groups, ~np.isnan(sessions.position[:, 0])),
        certainty,
    )


def _lists(profiles: Profiles, words: sparse.csr_array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The index: groups with their keys, sorted by key and then by time."""
    shared = words.copy()
    shared.data[np.bincount(words.indices)[words.indices] < 2] = 0
    shared.eliminate_zeros()
    shared = strongest(shared, INDEXED_WORDS)
    owned, placed = np.flatnonzero(profiles.owner >= 0), np.flatnonzero(~np.isnan(profiles.place_spread))
    cells = np.rint(profiles.position[placed] / PLACE_SLACK_KM).astype(np.int64) @ [1 << 24, 1 << 12, 1]
    members = np.concatenate([row_numbers(shared), owned, placed])
    keys = np.concatenate([shared.indices.astype(np.int64) * 3, profiles.owner[owned] * 3 + 1, cells * 3 + 2])
    same_clock = np.array_equal(profiles.time, profiles.uploaded, equal_nan=True)
    for time in [profiles.time] if same_clock else [profiles.time, profiles.uploaded]:
        order = np.lexsort((time[members], keys))
        yield members[order], keys[order]


@kernel
def _compare_successive(
    profiles: Profiles, members: np.ndarray, keys: np.ndarray, least: float, neighbour: np.ndarray, affinity: np.ndarray
) -> None:
    for here in range(len(members)):
        for there in range(here + 1, min(here + 1 + NEIGHBOURS, len(members))):
            if keys[there] != keys[here]:
                break
            a, b = members[here], members[there]
            score = _affinity(profiles, a, b, least)
            if score > affinity[a]:
                neighbour[a], affinity[a] = b, score
            if score > affinity[b]:
                neighbour[b], affinity[b] = a, score


@kernel(inline="always")
def _affinity(p: Profiles, a: int, b: int, least: float) -> float:
    """Shared words, discounted by distance in time and place; 0 where that cannot come to `least`.

    What is unknown (NaN) counts neither for nor against.
    """
    certainty = min(p.certainty[a], p.certainty[b])
    taken = nearness(p.time[a] - p.time[b], p.time_spread[a] + p.time_spread[b])
    uploaded = nearness(p.uploaded[a] - p.uploaded[b], 2 * UPLOAD_SLACK)
    when = 1.0 if np.isnan(taken) else np.fmax(certainty * taken, WRONG_CLOCK * uploaded)
    aftermath = (max(p.certainty[a], p.certainty[b]) - 1) / 2 * nearness(p.time[a] - p.time[b], AFTERMATH)
    if np.fmax(when, aftermath) < least:
        return 0.0

    text = dot(p.indices, p.weights, p.indptr[a], p.indptr[a + 1], p.indptr[b], p.indptr[b + 1])
    km = kilometres(p.position, a, p.position, b)
    if p.owner[a] == p.owner[b] >= 0:
        text = text**3  # An owner puts the same name, camera and town on everything.
    elif km < SAME_SPOT_KM and taken > SAME_MOMENT:
        text += SAME_SPOT
    near = nearness(km, PLACE_SLACK_KM + 2 * (p.place_spread[a] + p.place_spread[b]))
    where = 1.0 if np.isnan(near) else max(near, ELSEWHERE / min(p.geotags[a], p.geotags[b]))
    return text * np.fmax(when, text * aftermath) * where


@kernel(inline="always")
def kilometres(points: np.ndarray, a: int, others: np.ndarray, b: int) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (points[a, axis] - others[b, axis]) ** 2
    return np.sqrt(squared)


@kernel
def nearness(distance: float, scale: float) -> float:
    """1 at no distance and a half at `scale`, with a long tail."""
    return 1 / (1 + (distance / scale) ** 2)


@kernel
def dot(indices: np.ndarray, weights: np.ndarray, a: int, a_end: int, b: int, b_end: int) -> float:
    """The product of two rows of a CSR matrix with sorted indices, each given by its bounds."""
    total = 0.0
    while a < a_end and b < b_end:
        if indices[a] == indices[b]:
            total += weights[a] * weights[b]
        a, b = a + (indices[a] <= indices[b]), b + (indices[b] <= indices[a])
    return total
