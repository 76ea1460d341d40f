"""The direct term: a score for each event, straight from a post's words and their n-grams."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bmm.classifier.corpus import Corpus, only
from bmm.classifier.decoys import Casing, make_decoys
from bmm.classifier.margins import fit_margins
from bmm.classifier.ngrams import choose_features, word_features
from bmm.classifier.pool import Pool, membership
from bmm.kernels.compiling import kernel
from bmm.topics.corpus import UNLABELLED

N_EPOCHS = 6
INTERCEPT = -1.6
"""The score of a post without evidence. It lies beyond the margin, so a word may count without being enough."""
MAX_BALANCE = 5.0
"""A small event's posts cost more to miss, by the square root of its smallness and at most this many times."""
HIDDEN_COST = 0.1
"""Keyword hits come again without their keywords, at this cost, so that the model learns the context too."""


@dataclass(frozen=True)
class DirectTerm:
    """`weights` is (features, events), for the feature hashes in `known`."""

    known: np.ndarray
    weights: np.ndarray
    usual_size: np.ndarray

    def scores(self, corpus: Corpus) -> np.ndarray:
        """(posts, events)"""
        sums = corpus.rows @ (word_features(corpus.words, self.known) @ self.weights)
        return INTERCEPT + sums * _scales(corpus.rows.indptr, corpus.rows.data, float(self.usual_size))[:, None]


class DirectLearner:
    """Fits direct terms to one corpus, under as many labellings as self-training and validation need."""

    def __init__(self, pool: Pool, corpus: Corpus, casing: Casing) -> None:
        self.pool, self.corpus, self.casing = pool, corpus, casing
        self.known = choose_features(corpus)
        self.features = word_features(corpus.words, self.known)
        self.usual_size = max(float(np.square(corpus.rows.data).sum()), 1) / max(corpus.has_words.sum(), 1)
        self.rows = self._scaled(corpus.rows)
        self.keywords = np.zeros((pool.none, len(corpus.words)), bool)
        column_of = {word: column for column, word in enumerate(corpus.words)}
        for event, query in pool.queries.items():
            self.keywords[event, [column_of[stem] for stem in query.stems if stem in column_of]] = True

    def fit(self, codes: np.ndarray, rng: np.random.Generator) -> DirectTerm:
        """Learn from the posts that have a code, and from decoys and keyword-free copies of them, and from queries."""
        labelled = np.flatnonzero(codes != UNLABELLED)
        real, members = self.corpus.rows[labelled], membership(codes[labelled], self.pool.none)
        decoys, decoy_weights = make_decoys(real, members, self.casing, rng)
        hits = (np.isin(self.pool.codes, list(self.pool.queries)) & ~self.pool.strong)[labelled]
        hidden, queries = only(real[hits], self.keywords.sum(axis=0) == 0), sparse.csr_array(self.keywords, dtype="f")
        rows = self._scaled(sparse.vstack([real, decoys, hidden, queries], format="csr"))

        sizes = np.maximum(members.sum(axis=0), 1)
        balance = np.sqrt(sizes.mean() / sizes).clip(1 / MAX_BALANCE, MAX_BALANCE).astype(np.float32)
        sample_weight = [np.where(members, balance, -1), decoy_weights * balance, members[hits] * HIDDEN_COST]
        sample_weight.append(np.diag(self.keywords.any(axis=1) & members.any(axis=0)))  # a query is a post of its event
        weights = fit_margins(rows, self.features, np.vstack(sample_weight, dtype=np.float32), INTERCEPT, N_EPOCHS, rng)
        return DirectTerm(self.known, weights, np.array(self.usual_size))

    def _scaled(self, rows: sparse.csr_array) -> sparse.csr_array:
        return sparse.diags_array(_scales(rows.indptr, rows.data, self.usual_size)) @ rows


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
