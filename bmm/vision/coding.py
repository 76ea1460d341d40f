"""Dictionaries learned by k-means, and the soft and hard codes that they give.

The kernels skip zeros, of which a patch's code is mostly made. They call no BLAS, so threads can run them side by
side without oversubscribing the cores.
"""

import numpy as np
from scipy import sparse

from bmm.kernels.compiling import kernel

N_NEIGHBOURS = 5
SHARPNESS = 10.0
"""β of localized soft assignment (Liu, Wang and Liu), for unit descriptors."""

_KMEANS_STEPS = 5


class Dictionary:
    """Centres in a space of non-negative descriptors. `columns` holds one a column: (dimensions, centres)."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = np.ascontiguousarray(columns, np.float32)
        squares = np.square(self.columns).sum(axis=0)
        self._offsets = (squares.max() - squares) / 2

    def __len__(self) -> int:
        return self.columns.shape[1]

    @classmethod
    def learn(cls, points: np.ndarray, size: int, random: np.random.Generator) -> "Dictionary":
        """A few steps of k-means, from `size` distinct points or as many as there are, and one centre at least."""
        if not len(points):
            return cls(np.zeros((points.shape[1], 1)))
        distinct = np.unique(points[random.permutation(len(points))[: 2 * size]], axis=0)
        centres = random.permutation(distinct)[:size]
        for _ in range(_KMEANS_STEPS):
            nearest = cls(centres.T).nearest(points)
            members = sparse.csr_array(
                (np.ones(len(points), np.float32), (nearest, np.arange(len(points)))), (len(centres), len(points))
            )
            sizes = members.sum(axis=1)[:, None]
            np.divide(members @ points, sizes, out=centres, where=sizes > 0)
        return cls(centres.T)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """Hard assignment: the index of the centre nearest to each row of `points`."""
        return _neighbours(points, self.columns, self._offsets, 1)[0][:, 0]

    def pooled_codes(self, points: np.ndarray, patches: np.ndarray) -> np.ndarray:
        """Soft-assign each point to its nearest centres, and keep the greatest weights of each patch.

        `patches` gives each point's patch. The result has a unit row for each patch that has a point, in order.
        """
        neighbours, closeness = _neighbours(points, self.columns, self._offsets, min(N_NEIGHBOURS, len(self)))
        codes = _max_pool(neighbours, closeness, patches, len(self))
        lengths = np.linalg.norm(codes, axis=1)
        return codes[lengths > 0] / lengths[lengths > 0, None]


@kernel
def _neighbours(points: np.ndarray, columns: np.ndarray, offsets: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `k` nearest centres, nearest first, and its closeness to them: a constant − distance² / 2."""
    neighbours = np.empty((len(points), k), np.int32)
    closeness = np.empty((len(points), k), np.float32)
    scores = np.empty((2, len(offsets)), np.float32)
    for point in range(len(points)):
        if point % 2 == 0:
            _score_pair(points[point], points[min(point + 1, len(points) - 1)], columns, offsets, scores)
        own = scores[point % 2]
        for rank in range(k):
            centre = _greatest(own)
            neighbours[point, rank], closeness[point, rank] = centre, own[centre]
            own[centre] = -1
    return neighbours, closeness


@kernel(fastmath=True)
def _score_pair(x: np.ndarray, y: np.ndarray, columns: np.ndarray, offsets: np.ndarray, scores: np.ndarray) -> None:
    """`scores[:] = [x, y] @ columns + offsets`. Memory sets the pace, hence two points and four dimensions a pass."""
    used = np.empty(len(x), np.int64)
    n_used = 0
    for dimension in range(len(x)):
        used[n_used] = dimension
        n_used += x[dimension] + y[dimension] > 0
    for j in range(len(offsets)):
        scores[0, j] = scores[1, j] = offsets[j]
    for i in range(0, n_used - 3, 4):
        a, b, c, d = used[i], used[i + 1], used[i + 2], used[i + 3]
        xa, xb, xc, xd, ya, yb, yc, yd = x[a], x[b], x[c], x[d], y[a], y[b], y[c], y[d]
        for j in range(len(offsets)):
            at_a, at_b, at_c, at_d = columns[a, j], columns[b, j], columns[c, j], columns[d, j]
            scores[0, j] += xa * at_a + xb * at_b + xc * at_c + xd * at_d
            scores[1, j] += ya * at_a + yb * at_b + yc * at_c + yd * at_d
    for a in used[n_used - n_used % 4 : n_used]:
        xa, ya = x[a], y[a]
        for j in range(len(offsets)):
            scores[0, j] += xa * columns[a, j]
            scores[1, j] += ya * columns[a, j]


@kernel
def _greatest(scores: np.ndarray) -> int:
    """`argmax`, in two loops that are vectorised. They compare bits, as floats from zero up sort like integers."""
    bits = scores.view(np.int32)
    greatest, first = bits[0], np.int32(len(bits))
    for i in range(len(bits)):
        greatest = max(greatest, bits[i])
    for i in range(len(bits)):
        first = min(first, np.int32(i if bits[i] == greatest else len(bits)))
    return int(first)


@kernel
def _max_pool(neighbours: np.ndarray, closeness: np.ndarray, patches: np.ndarray, n_centres: int) -> np.ndarray:
    codes = np.zeros((patches.max() + 1 if len(patches) else 0, n_centres), np.float32)
    weights = np.empty(neighbours.shape[1], np.float32)
    for point, patch in enumerate(patches):
        for rank in range(len(weights)):
            weights[rank] = np.exp(np.float32(2 * SHARPNESS) * (closeness[point, rank] - closeness[point, 0]))
        total = weights.sum()
        for rank in range(len(weights)):
            centre = neighbours[point, rank]
            codes[patch, centre] = max(codes[patch, centre], weights[rank] / total)
    return codes
