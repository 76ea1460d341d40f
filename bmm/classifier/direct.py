"""The direct term: a score for each event, straight from a post's words and their n-grams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from bmm.classifier.corpus import Batch, Corpus
from bmm.classifier.margins import fit_margins
from bmm.classifier.ngrams import choose_features, word_features
from bmm.classifier.pool import membership
from bmm.kernels.compiling import kernel
from bmm.topics.corpus import UNLABELLED
from bmm.topics.estimator import Arrays

N_EPOCHS = 6
INTERCEPT = -1.6
"""The score of a post without evidence. It lies beyond the margin, so a word may count without being enough."""
MAX_BALANCE = 5.0
"""A small event's posts cost more to miss, by the square root of its smallness and at most this many times."""


@dataclass(frozen=True)
class DirectTerm:
    """`weights` is (features, events), for the feature hashes in `known`."""

    known: np.ndarray
    weights: np.ndarray
    usual_size: np.ndarray

    def scores(self, batch: Batch) -> np.ndarray:
        """(posts, events)"""
        corpus = batch.corpus
        sums = corpus.rows @ (word_features(corpus.words, self.known) @ self.weights)
        return INTERCEPT + sums * _scales(corpus.rows.indptr, corpus.rows.data, float(self.usual_size))[:, None]

    def to_arrays(self) -> dict[str, np.ndarray]:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)


class DirectLearner:
    """Fits direct terms to one corpus, under as many labellings as validation needs."""

    def __init__(self, corpus: Corpus) -> None:
        self.known = choose_features(corpus)
        self.features = word_features(corpus.words, self.known)
        self.usual_size = max(float(np.square(corpus.rows.data).sum()), 1) / max(corpus.has_words.sum(), 1)
        self.rows = sparse.diags_array(_scales(corpus.rows.indptr, corpus.rows.data, self.usual_size)) @ corpus.rows
        self.has_words = corpus.has_words

    def fit(self, codes: np.ndarray, spared: np.ndarray, rng: np.random.Generator) -> DirectTerm:
        """`spared` is (posts, events): the posts that are no example against an event, whatever their code."""
        members = membership(codes, spared.shape[1])
        sizes = np.maximum(members.sum(axis=0), 1)
        balance = np.sqrt(sizes.mean() / sizes).clip(1 / MAX_BALANCE, MAX_BALANCE).astype(np.float32)
        sample_weight = np.where(members, balance, spared - np.float32(1))
        sample_weight[(codes == UNLABELLED) | ~self.has_words] = 0
        weights = fit_margins(self.rows, self.features, sample_weight, INTERCEPT, N_EPOCHS, rng)
        return DirectTerm(self.known, weights, np.array(self.usual_size))


@kernel
def _scales(starts: np.ndarray, amounts: np.ndarray, usual_size: float) -> np.ndarray:
    """A post of the usual size becomes a unit vector, and others go half of the way: a long post says more.

    Below half the usual size it shrinks no further, so that a bare title can still reach the threshold.
    """
    scales = np.empty(len(starts) - 1, np.float32)
    for row in range(len(scales)):
        size = max(np.square(amounts[starts[row] : starts[row + 1]]).sum(), 1)
        scales[row] = (4 * size * min(usual_size, 2 * size)) ** -0.25
    return scales
