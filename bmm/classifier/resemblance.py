"""Which posts resemble a tracked event, by self-training. They are its own posts, and those of its look-alikes.

Each half of the other posts is judged by a linear SVM that learned from the other half, so a guess cannot confirm
itself. They start as faint negatives, since most of a stream belongs to no event.
"""

from typing import NamedTuple

import numpy as np

from bmm.classifier.corpus import Corpus
from bmm.classifier.direct import DirectLearner
from bmm.classifier.margins import fit_margins
from bmm.classifier.mixture import Stream
from bmm.classifier.pool import membership

NEGATIVE_COSTS = 0.0, 0.15
"""In each round, what the sample weight of a post that resembles nothing has beyond the event's share of the stream."""
GUESS_COST = 0.5
ACCEPT, REJECT = 0.55, 0.4
"""A post resembles its best event fully above the first score, and not at all below the second. The margin is at 2."""
SUBJECT = 0.3
"""A post has an event's subject if its words other than names score this much."""
MAX_NEGATIVES = 16_000

_INTERCEPT, _N_EPOCHS = -1.0, 4


class Resemblance(NamedTuple):
    """Each is (posts, events), from 0 to 1. A holiday in Mexico may resemble its earthquake, but not in subject."""

    overall: np.ndarray
    in_subject: np.ndarray


def resemblance(stream: Stream, rng: np.random.Generator) -> Resemblance:
    """A post resembles one event at most."""
    found = Resemblance(stream.known.toarray(), stream.known.toarray())
    known, others = found.overall > 0, np.flatnonzero(~found.overall.any(axis=1))
    if not len(others) or not stream.words:
        return found
    learner, chance = DirectLearner(Corpus(stream.words, stream.rows)), min(1, MAX_NEGATIVES / len(others))
    sample_weight = np.where(known, 1, -1).astype(np.float32)
    like, scores, plain = np.zeros((3, len(others), stream.n_events), np.float32)
    for negative_cost in NEGATIVE_COSTS:
        cost = np.minimum(((known.sum(axis=0) + like.sum(axis=0)) / len(others) + negative_cost) / chance, 1)
        guessed = np.select([like == 1, like > 0], [GUESS_COST, 0], -cost)
        guessed[~like.any(axis=1) & (rng.random(len(others)) > chance)] = 0
        half = rng.integers(2, size=len(others)).astype(bool)
        for judged in half, ~half:
            sample_weight[others] = guessed * ~judged[:, None]
            weights = fit_margins(learner.rows, learner.features, sample_weight, _INTERCEPT, _N_EPOCHS, rng)
            rows, by_word = learner.rows[others[judged]], learner.features @ weights
            scores[judged], plain[judged] = rows @ by_word, rows @ (by_word * (stream.names < 1)[:, None])
        like = membership(scores.argmax(axis=1), stream.n_events) * ((scores - REJECT) / (ACCEPT - REJECT)).clip(0, 1)
    found.overall[others], found.in_subject[others] = like, like * (plain > SUBJECT)
    return found
