"""The sampler against the posterior itself, on a corpus small enough to list every state."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, log_softmax, softmax

from bmm.topics.corpus import UNLABELLED, as_matrices
from bmm.topics.sampler import Chain
from tests.support.counts import planted

TEXT = [[2, 0, 0], [0, 1, 0], [0, 0, 0], [1, 0, 0]]
IMAGE = [[1, 0], [1, 0], [0, 0], [0, 0]]
LABELS = np.array([0, 2, 1, UNLABELLED], np.int32)
COEFFICIENTS = np.array([[2.0, -1.0], [0.5, 0.5], [-2.0, 1.5]])
TOPIC_PRIOR, WORD_PRIOR = 0.7, 0.4


def posterior(tokens, coefficients):
    """The collapsed joint of the generative model, for each assignment of two topics to the tokens."""
    states = list(product(range(2), repeat=len(tokens)))
    logs = []
    for state in states:
        in_document, of_word = np.zeros((4, 2)), [np.zeros((3, 2)), np.zeros((2, 2))]
        for (document, modality, word), topic in zip(tokens, state, strict=True):
            in_document[document, topic] += 1
            of_word[modality][word, topic] += 1
        log = gammaln(in_document + TOPIC_PRIOR).sum()
        for counts in of_word:
            log += gammaln(counts + WORD_PRIOR).sum() - gammaln((counts + WORD_PRIOR).sum(axis=0)).sum()
        for counts, label in zip(in_document, LABELS, strict=True):
            if len(coefficients) and label != UNLABELLED and counts.any():
                log += log_softmax(coefficients @ counts / counts.sum())[label]
        logs.append(log)
    return dict(zip(states, softmax(logs), strict=True))


def distance(first, second):
    return sum(abs(first[state] - second[state]) for state in second) / 2


@pytest.mark.parametrize("supervised", [True, False])
def test_long_run_frequencies_match_the_enumerated_posterior(supervised):
    right, wrong = (COEFFICIENTS, COEFFICIENTS[:0]) if supervised else (COEFFICIENTS[:0], COEFFICIENTS)
    rng = np.random.default_rng(0)
    chain = Chain(as_matrices([TEXT, IMAGE]), LABELS, 2, TOPIC_PRIOR, WORD_PRIOR, np.ones(2, np.float32), rng)
    tokens = [
        (document, modality, word)
        for document in chain.order
        for modality, matrix in enumerate([TEXT, IMAGE])
        for word, count in enumerate(matrix[document])
        for _ in range(count)
    ]
    seen, n = Counter(), 30_000
    for _ in range(n):
        chain.sweep(right)
        seen[tuple(chain.topics.tolist())] += 1 / n

    assert distance(seen, posterior(tokens, right)) < 0.025
    assert distance(seen, posterior(tokens, wrong)) > 0.3


@pytest.mark.parametrize("n_topics", [1, 16, 20, 70])
@pytest.mark.parametrize("strength", [1, 10_000])
def test_the_counts_stay_those_of_the_assignments(n_topics, strength):
    X, y = planted(60)
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(60) < 40, y, UNLABELLED).astype(np.int32)
    chain = Chain(X, labels, n_topics, None, None, np.array([1, 0.25], np.float32), rng)
    chain.sweep(strength * rng.normal(size=(3, n_topics)), n_sweeps=5)

    word_counts = chain.word_counts().toarray()
    assert word_counts.sum(axis=1).tolist() == [*X[0].sum(axis=0), *X[1].sum(axis=0)]
    assert word_counts.sum(axis=0).tolist() == np.bincount(chain.topics, minlength=n_topics).tolist()
    assert chain.document_counts().sum(axis=1) == pytest.approx(12 + 20 / 4)
    assert chain.document_counts().sum(axis=0) == pytest.approx(word_counts[:30].sum(0) + word_counts[30:].sum(0) / 4)


@pytest.mark.parametrize("n_topics", [20, 70])
def test_every_lane_of_a_wide_vector_is_drawn_at_its_own_rate(n_topics):
    """A corpus of one token has a posterior that is just its label's probability in each topic."""
    rng = np.random.default_rng(0)
    coefficients = rng.normal(size=(3, n_topics))
    chain = Chain(as_matrices([[[1]]]), np.array([1], np.int32), n_topics, 1, 1, np.ones(1, np.float32), rng)
    seen = np.zeros(n_topics)
    for _ in range(10_000):
        chain.sweep(coefficients)
        seen[chain.topics[0]] += 1
    expected = softmax(coefficients, axis=0)[1]
    assert np.abs(seen / seen.sum() - expected / expected.sum()).sum() / 2 < 0.045
