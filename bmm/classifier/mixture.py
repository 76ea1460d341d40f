"""The stream as a mixture: each post is background, a tracked event's or a rival's, by its words and its time.

This is naive Bayes, fitted by EM. A component has its own rate of each word, and its own share of the stream in each
hour. Only a word's excess over its rate in the background speaks for a component, so an everyday name says little.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from bmm.classifier import timeline
from bmm.classifier.corpus import Batch
from bmm.classifier.pool import Pool, membership
from bmm.kernels.compiling import kernel
from bmm.model_files import pack_words, unpack_words
from bmm.topics.corpus import UNLABELLED
from bmm.topics.estimator import Arrays

SMOOTHING = 1000.0
"""A component is taken to have seen as many words of other posts as of its own, and at most this many."""
SUBJECT_SHARE = 0.75
"""The part of those that comes from all the events together. Names come from the background alone."""
SUBJECT_WEIGHT = 0.5
"""What a word counts beside a name. Words of one subject come together, and are far from independent evidence."""
TIME_FLOOR = 0.02
"""The part of a component's posts that may come at any time."""
DOUBT = 1.0
"""Log-odds that a post must overcome: to hold none of an event's words speaks against it, which a sum leaves out."""
NO_WORDS = -8.0
"""The log-odds of a post without words, of which a mixture knows nothing."""
SEED_ODDS = 8.0
"""The log-odds that a keyword seed gains."""

_NEGLIGIBLE, _CERTAIN = 0.01, 30.0


@dataclass(frozen=True)
class Stream:
    """The posts that a mixture is fitted to. Words that only one post holds are left out.

    `rows` is (posts, words), of ones. `names`, `weights` and `codes` are as in `Pool`.
    `seeds` and `admitted` are (posts, events).
    """

    words: list[str]
    names: np.ndarray
    rows: sparse.csr_array
    times: np.ndarray
    weights: np.ndarray
    codes: np.ndarray
    seeds: np.ndarray
    admitted: np.ndarray

    @classmethod
    def of(cls, pool: Pool) -> Self:
        batch = pool.batch
        kept = np.flatnonzero(batch.corpus.posts_per_word > 1)
        words, rows = [batch.corpus.words[word] for word in kept], batch.corpus.rows[:, kept].sign()
        return cls(words, pool.names[kept], rows, batch.times, pool.weights, pool.codes, pool.seeds, batch.admitted)

    @property
    def n_events(self) -> int:
        return self.seeds.shape[1]

    @cached_property
    def columns(self) -> sparse.csc_array:
        return self.rows.tocsc()

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def uses(self) -> np.ndarray:
        """How many posts of the whole stream hold each word."""
        return self.weights @ self.rows

    @cached_property
    def hours(self) -> timeline.Bins:
        return timeline.Bins.of(self.times, *timeline.FINE)

    @cached_property
    def periods(self) -> timeline.Bins:
        return timeline.Bins.of(self.times, *timeline.COARSE)

    @cached_property
    def known(self) -> sparse.csr_array:
        """(posts, events): each post's share in the events by its label, or else by their keywords."""
        known = np.where((self.codes == UNLABELLED)[:, None], self.seeds, membership(self.codes, self.n_events))
        return sparse.csr_array(known / np.maximum(known.sum(axis=1, keepdims=True), 1), dtype=np.float32)

    def take(self, rows: np.ndarray) -> "Stream":
        by_post = self.rows, self.times, self.weights, self.codes, self.seeds, self.admitted
        return Stream(self.words, self.names, *(each[rows] for each in by_post))

    def posts_with(self, word: int) -> np.ndarray:
        return self.columns.indices[self.columns.indptr[word] : self.columns.indptr[word + 1]]


@dataclass(frozen=True)
class Mixture:
    """Log-odds against the background, for the tracked events and then the rivals.

    A word gives every component `shared` less `weights` × the component's `log_sizes`, and its row of `lifts` on top.
    `priors` is (hours + 1, components), and its last row is for posts without a time.
    """

    words: list[str]
    weights: np.ndarray
    shared: np.ndarray
    lifts: sparse.csr_array
    log_sizes: np.ndarray
    edges: np.ndarray
    priors: np.ndarray

    @classmethod
    def fit(cls, stream: Stream, shares: sparse.csr_array) -> Self:
        """The M-step, given each post's share in each component (posts, components).

        Every count loses one post. A post is then judged by the others alone, in training and when it is served later,
        and cannot confirm a guess about itself.
        """
        background = stream.weights * np.maximum(1 - shares.sum(axis=1), 0)
        counts, plain = sparse.csr_array(stream.rows.T @ shares), background @ stream.rows
        names = stream.names == 1
        everywhere = np.maximum(stream.uses - 1, 0.5) / max(stream.uses.sum(), 1)
        subject = np.maximum(counts.sum(axis=1) - 1, 0) * ~names
        subject *= everywhere[~names].sum() / max(subject.sum(), 1)
        everyday = np.minimum(everywhere, np.maximum(plain - 1, 1) / max(stream.uses.sum(), 1))
        base = np.where(names, everyday, SUBJECT_SHARE * subject + (1 - SUBJECT_SHARE) * everywhere)
        usual = (np.maximum(plain - 1, 0) + SMOOTHING * everywhere) / (plain.sum() + SMOOTHING)
        weights = (np.where(names, 1, SUBJECT_WEIGHT) * (stream.uses > 1)).astype(np.float32)
        sizes = counts.sum(axis=0)
        smoothing = np.clip(sizes, 1, SMOOTHING)
        log_sizes = np.log1p(sizes / smoothing)

        counts.data = np.maximum(counts.data - 1, 0)
        counts.eliminate_zeros()
        of_entry = np.repeat(np.arange(len(base)), np.diff(counts.indptr))
        counts.data = (weights[of_entry] * np.log1p(counts.data / (smoothing[counts.indices] * base[of_entry]))).astype(
            np.float32
        )
        shared = (weights * np.log(base / usual)).astype(np.float32)
        priors = _priors(stream, shares, background)
        return cls(stream.words, weights, shared, counts, log_sizes.astype(np.float32), stream.hours.edges, priors)

    def word_odds(self, rows: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
        """(posts, components). `columns` gives the place in `words` of each column of `rows`, or -1."""
        lifts = self.lifts.indptr.astype(np.int32), self.lifts.indices.astype(np.int32), self.lifts.data
        entries = rows.indptr.astype(np.int32), columns[rows.indices]
        return _word_odds(*entries, self.weights, self.shared, *lifts, self.log_sizes)

    def scores(self, batch: Batch) -> np.ndarray:
        """(posts, events): the log-odds against the background and the rivals."""
        odds = self.word_odds(batch.corpus.rows, batch.corpus.columns_in(self._column_of))
        odds += self.priors[timeline.bins_of(batch.times, self.edges)]
        events, rivals = odds[:, : batch.n_events], odds[:, batch.n_events :]
        top = rivals.max(axis=1, initial=0, keepdims=True)
        rest = top + np.log(np.exp(rivals - top).sum(axis=1, keepdims=True) + np.exp(-top))
        return np.where(batch.corpus.has_words[:, None], events - rest, NO_WORDS)

    def to_arrays(self) -> dict[str, np.ndarray]:
        lifts = {"lifts": self.lifts.data, "components": self.lifts.indices, "starts": self.lifts.indptr}
        plain = {name: getattr(self, name) for name in ("weights", "shared", "log_sizes", "edges", "priors")}
        return {"words": pack_words(self.words), **plain, **lifts}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        words, sizes = unpack_words(arrays["words"]), arrays["log_sizes"]
        weights, shared = (arrays[name].reshape(len(words)) for name in ("weights", "shared"))
        lifts = sparse.csr_array((arrays["lifts"], arrays["components"], arrays["starts"]), (len(words), len(sizes)))
        lifts.check_format(full_check=True)  # the kernel checks no bounds
        return cls(words, weights, shared, lifts, sizes, arrays["edges"], arrays["priors"])

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}


def em_step(stream: Stream, shares: sparse.csr_array) -> sparse.csr_array:
    """The posts' next shares."""
    mixture, n_events = Mixture.fit(stream, shares), stream.n_events
    odds = mixture.word_odds(stream.rows, np.arange(len(stream.words), dtype=np.int32))
    odds += mixture.priors[stream.hours.of_post]
    odds[:, :n_events] += np.where(
        stream.admitted & (stream.codes == UNLABELLED)[:, None], SEED_ODDS * stream.seeds, -np.inf
    )
    labelled = np.flatnonzero((stream.codes != UNLABELLED) & (stream.codes < n_events))
    odds[labelled] = -np.inf
    odds[labelled, stream.codes[labelled]] = _CERTAIN
    rows = np.flatnonzero((odds.max(axis=1) > np.log(_NEGLIGIBLE)) & (np.diff(stream.rows.indptr) > 0))
    found = softmax(np.pad(odds[rows], [(0, 0), (0, 1)]), axis=1)[:, :-1]
    at, components = np.nonzero(found > _NEGLIGIBLE)
    return sparse.csr_array((found[at, components], (rows[at], components)), shape=odds.shape)


def _priors(stream: Stream, shares: sparse.csr_array, background: np.ndarray) -> np.ndarray:
    """Before its words are read, no post is likelier an event's than background, however little of that there is."""
    hours, posts = stream.hours, sparse.hstack([shares, background[:, None]], format="csr")
    overall = (posts.sum(axis=0) + 0.1) / stream.weights.sum()
    near = hours.smoother @ (hours.tally @ posts).toarray()
    hourly = np.maximum(near - 1, 0) / np.maximum(near.sum(axis=1, keepdims=True), 1)
    logs = np.log(np.vstack([(1 - TIME_FLOOR) * hourly + TIME_FLOOR * overall, overall]))
    return (logs[:, :-1] - logs.max(axis=1, keepdims=True) - DOUBT).astype(np.float32)


@kernel
def _word_odds(
    row_starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    shared: np.ndarray,
    word_starts: np.ndarray,
    components: np.ndarray,
    lifts: np.ndarray,
    log_sizes: np.ndarray,
) -> np.ndarray:
    odds = np.zeros((len(row_starts) - 1, len(log_sizes)), np.float32)
    for row in range(len(odds)):
        common, length = np.float32(0), np.float32(0)
        for word in words[row_starts[row] : row_starts[row + 1]]:
            if word >= 0:
                common += shared[word]
                length += weights[word]
                for at in range(word_starts[word], word_starts[word + 1]):
                    odds[row, components[at]] += lifts[at]
        for component in range(len(log_sizes)):
            odds[row, component] += common - length * log_sizes[component]
    return odds
