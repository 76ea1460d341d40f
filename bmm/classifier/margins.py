"""One-against-the-rest linear SVMs with a squared hinge, by dual coordinate descent.

Training refits these a dozen times. So sixteen events are solved in one pass over the posts, a SIMD lane each, and
a post's features are never written out: it points to its words, and they point to their features.
"""

import numpy as np
from scipy import sparse

from bmm.kernels.compiling import kernel
from bmm.kernels.simd import Lanes, lanes_for, load, padded, store, zeros

_WIDTH = 16


def fit_margins(
    rows: sparse.csr_array,
    features: sparse.csr_array,
    sample_weight: np.ndarray,
    intercept: float,
    n_epochs: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Weights (features, events) for which `intercept + rows @ features @ weights` is 1 or more for an event's rows,
    and -1 or less for the others. The intercept is not learned, so what was never seen is no event.

    `sample_weight` is (rows, events). Its sign says whether a row belongs to the event, its size is the cost of missing
    that by the margin, and 0 leaves the row out for that event.
    """
    arrays = [array for matrix in (rows, features) for array in _arrays(matrix)]
    active = np.flatnonzero(sample_weight.any(axis=1))
    lengths = _squared_lengths(*arrays, active, features.shape[1])
    order = np.concatenate([rng.permutation(active) for _ in range(n_epochs)])
    weights = np.empty((features.shape[1], sample_weight.shape[1]), np.float32)
    for first in range(0, sample_weight.shape[1], _WIDTH):
        block = np.ascontiguousarray(sample_weight[:, first : first + _WIDTH], np.float32)
        found = padded((features.shape[1],), _WIDTH)
        _descend(lanes_for(_WIDTH), *arrays, lengths, block, order, found, intercept)
        weights[:, first : first + _WIDTH] = found[:, : block.shape[1]]
    return weights


def _arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Always the same types, so that the kernels are compiled once. Unsigned indices need no check for sign."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), np.asarray(matrix.data, np.float32)


@kernel
def _squared_lengths(
    row_starts: np.ndarray,
    words: np.ndarray,
    amounts: np.ndarray,
    word_starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    active: np.ndarray,
    n_features: int,
) -> np.ndarray:
    lengths = np.zeros(len(row_starts) - 1, np.float32)
    sums, last_row = np.zeros(n_features, np.float32), np.full(n_features, -1, np.int32)
    for row in active:
        length = 0.0
        for entry in range(row_starts[row], row_starts[row + 1]):
            for at in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                feature, added = features[at], amounts[entry] * values[at]
                before = sums[feature] * np.float32(last_row[feature] == row)
                length += added * (added + 2 * before)
                sums[feature], last_row[feature] = before + added, row
        lengths[row] = length
    return lengths


@kernel
def _descend(
    lanes: Lanes,
    row_starts: np.ndarray,
    words: np.ndarray,
    amounts: np.ndarray,
    word_starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    lengths: np.ndarray,
    sample_weight: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    intercept: float,
) -> None:
    duals = np.zeros_like(sample_weight)
    scores, steps = np.zeros((1, _WIDTH), np.float32), np.zeros((1, _WIDTH), np.float32)
    for row in order:
        of_row = zeros(lanes)
        for entry in range(row_starts[row], row_starts[row + 1]):
            of_word = zeros(lanes)
            for at in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                of_word += load(lanes, weights, features[at]) * values[at]
            of_row += of_word * amounts[entry]
        store(scores, 0, of_row)

        for event in range(sample_weight.shape[1]):
            steps[0, event] = 0
            if sample_weight[row, event]:
                sign, slack, dual = (
                    np.sign(sample_weight[row, event]),
                    0.5 / abs(sample_weight[row, event]),
                    duals[row, event],
                )
                slope = sign * (scores[0, event] + intercept) - 1 + slack * dual
                duals[row, event] = max(dual - slope / (lengths[row] + slack), 0)
                steps[0, event] = sign * (duals[row, event] - dual)

        step = load(lanes, steps, 0)
        for entry in range(row_starts[row], row_starts[row + 1]):
            of_word = step * amounts[entry]
            for at in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                store(weights, features[at], load(lanes, weights, features[at]) + of_word * values[at])
