"""The E-step: collapsed Gibbs sampling of every token's topic, given the class coefficients (equation 6)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bmm.kernels.compiling import kernel
from bmm.kernels.simd import Lanes, lanes_for, load, one_hot, padded, pick, prefetch, store, total, zeros
from bmm.topics.corpus import UNLABELLED, Bags, Matrices, as_bags

UNASSIGNED = -1
SEED_SHARE = 0.01
"""A topic's seed words together get a prior as heavy as this share of the modality's tokens per topic."""
TOPIC_PRIOR_MASS, WORD_PRIOR_MASS = 6.0, 10.0
"""The default priors, summed over the topics. A word's never exceeds the mean word's count, which it would drown."""
MAX_TOKENS = 2**28
_FEWEST_SHARES = 20  # with fewer topics, each one's prior would outweigh a short post
_MAX_GAP = 50.0  # a class this far behind has no probability left, and beyond it float32 would overflow
_LOOKAHEAD = 4  # tokens between fetching a word's counts and using them


class Chain:
    """A Markov chain over the topics of all tokens in a corpus.

    Tokens lie by document, then by modality. Documents are ordered by length, so that neighbours share the table
    of `_sweep`. Only the words that occur have a row of counts.
    """

    def __init__(
        self,
        matrices: Matrices,
        labels: np.ndarray,
        n_topics: int,
        topic_prior: float | None,
        word_prior: float | None,
        modality_weights: np.ndarray,
        rng: np.random.Generator,
        seed_words: Sequence[Sequence[int]] = (),
    ) -> None:
        self.n_topics, self.weights, self.rng = n_topics, modality_weights, rng
        self.sizes = np.array([matrix.shape[1] for matrix in matrices])
        bags = as_bags(matrices)
        if (bags.counts % 1).any():
            raise ValueError("training needs whole word counts, not weights such as TF-IDF")
        if not 0 < bags.counts.sum(dtype=float) <= MAX_TOKENS:
            raise ValueError(f"training needs 1 to {MAX_TOKENS:,} words in all, but X holds {bags.counts.sum():,.0f}")
        n_tokens = np.diff(np.append(0, bags.counts.cumsum(dtype=np.int64))[bags.starts]).T
        lengths = n_tokens @ modality_weights.astype(float)
        self.order = np.lexsort((rng.random(len(labels)), lengths))
        self.lengths, self.labels = lengths[self.order], labels[self.order]
        self.starts = np.append(0, n_tokens[self.order].cumsum())

        occurs = np.zeros(self.sizes.sum(), bool)
        occurs[bags.words] = True
        occurs[[word for words in seed_words for word in words]] = True
        self.vocabulary = np.flatnonzero(occurs)
        row_of = (occurs.cumsum() - 1).astype(np.int32)
        self.words = _tokens(bags, self.order, row_of, self.starts[-1])

        shares = max(n_topics, _FEWEST_SHARES)
        self.topic_prior = topic_prior or TOPIC_PRIOR_MASS / shares
        tokens_per_word = float(self.starts[-1] / len(self.vocabulary))
        self.word_prior = word_prior or min(tokens_per_word, WORD_PRIOR_MASS) / shares
        self.document_topic = padded((len(labels),), n_topics)
        self.word_topic = padded((len(self.vocabulary),), n_topics)
        self.totals = np.zeros((len(matrices), self.word_topic.shape[1]))
        self.totals += (self.word_prior * np.maximum(self.sizes, 1))[:, None]
        for topic, words in enumerate(seed_words):
            if len(words):
                prior = np.ceil(SEED_SHARE * n_tokens[:, 0].sum() / n_topics / len(words))
                self.word_topic[row_of[np.unique(words)], topic] = prior
                self.totals[0, topic] += prior * len(np.unique(words))
        self.topics = self._first_topics(n_tokens.sum(axis=1)[self.order])
        _count(self.starts, self.words, self.topics, self.weights, self.document_topic, self.word_topic, self.totals)

    def _first_topics(self, n_tokens: np.ndarray) -> np.ndarray:
        """Each class has topics of its own, k = class modulo the classes. Its tokens start there, saving burn-in.

        Other tokens start unassigned: the first sweep draws them given all that is assigned by then.
        """
        n_classes = max(self.labels.max() + 1, 1)
        choices = np.maximum((self.n_topics - self.labels + n_classes - 1) // n_classes, 1)
        labels, choices = np.repeat(self.labels, n_tokens), np.repeat(choices.astype(np.float32), n_tokens)
        chosen = (self.rng.random(len(labels), np.float32) * choices).astype(np.int32)
        topics = (labels + n_classes * chosen) % self.n_topics
        return np.where(labels == UNLABELLED, UNASSIGNED, topics).astype(np.int16)

    def sweep(self, coefficients: np.ndarray, n_sweeps: int = 1) -> None:
        """Resample every token `n_sweeps` times. `coefficients` is (classes, topics); with no rows, this is LDA."""
        gaps = padded((len(coefficients),), self.n_topics)
        if len(coefficients):  # the softmax is blind to a shift of all classes alike
            gaps[:, : self.n_topics] = np.maximum(coefficients - coefficients.max(axis=0), -_MAX_GAP)
        corpus = self.starts, self.words, self.labels, self.lengths, self.weights
        state = self.topics, self.document_topic, self.word_topic, self.totals
        topic_prior = padded((1,), self.n_topics)  # zero in the padding, which is therefore never drawn
        topic_prior[0, : self.n_topics] = self.topic_prior
        priors = self.n_topics, topic_prior, np.float32(self.word_prior)
        factors = padded((len(self.sizes) * len(gaps),), self.n_topics)
        for seed in self.rng.integers(2**64, size=n_sweeps, dtype=np.uint64):
            _sweep(lanes_for(self.n_topics), *corpus, *state, *priors, gaps, factors, seed)

    def document_counts(self) -> np.ndarray:
        """(documents, topics), in the corpus's own order, with each token at its modality's weight."""
        counts = np.empty((len(self.order), self.n_topics))
        counts[self.order] = np.maximum(self.document_topic[:, : self.n_topics], 0)
        return counts

    def word_counts(self) -> sparse.csr_array:
        """(words of all modalities, topics), with the seed words' priors."""
        rows, topics = np.nonzero(self.word_topic)
        places = self.vocabulary[rows].astype(np.int32), topics.astype(np.int32)
        return sparse.csr_array((self.word_topic[rows, topics], places), shape=(self.sizes.sum(), self.n_topics))


@kernel
def _tokens(bags: Bags, order: np.ndarray, row_of: np.ndarray, n_tokens: int) -> np.ndarray:
    tokens = np.zeros(n_tokens + _LOOKAHEAD, np.int32)
    token = 0
    for document in order:
        for modality in range(len(bags.starts)):
            for entry in range(bags.starts[modality, document], bags.starts[modality, document + 1]):
                for _ in range(int(bags.counts[entry])):
                    tokens[token] = row_of[bags.words[entry]]
                    token += 1
    return tokens


@kernel
def _count(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    weights: np.ndarray,
    document_topic: np.ndarray,
    word_topic: np.ndarray,
    totals: np.ndarray,
) -> None:
    for run in range(len(starts) - 1):
        document, modality = divmod(run, len(weights))
        for token in range(starts[run], starts[run + 1]):
            if topics[token] != UNASSIGNED:
                document_topic[document, topics[token]] += weights[modality]
                word_topic[words[token], topics[token]] += 1
                totals[modality, topics[token]] += 1


@kernel(inline="always")
def _uniform(state: np.uint64) -> tuple[np.uint64, np.float32]:
    """SplitMix64: the next state, and a number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.float32(bits >> np.uint64(40)) * np.float32(2.0**-24)


@kernel
def _tabulate(factors: np.ndarray, gaps: np.ndarray, weights: np.ndarray, length: float, n_topics: int) -> None:
    for row in range(len(factors)):
        modality, label = divmod(row, len(gaps))
        for topic in range(factors.shape[1]):
            share = np.float32(min(weights[modality] / length, 1.0))
            factors[row, topic] = np.exp(gaps[label, topic] * share) if topic < n_topics else 1


@kernel
def _sweep(
    lanes: Lanes,
    starts: np.ndarray,
    words: np.ndarray,
    labels: np.ndarray,
    lengths: np.ndarray,
    weights: np.ndarray,
    topics: np.ndarray,
    document_topic: np.ndarray,
    word_topic: np.ndarray,
    totals: np.ndarray,
    n_topics: int,
    topic_prior: np.ndarray,
    word_prior: np.float32,
    gaps: np.ndarray,
    factors: np.ndarray,
    random: np.uint64,
) -> None:
    """One pass over all tokens.

    The label's factor in equation 6 needs no `exp` per token. `odds[c]` holds exp(η_c·z̄) for the document, and
    `factors[c, k]` holds exp(η_ck / N), by which one token in topic k multiplies it. With the token taken out, the
    label's probability if it goes to k is proportional to `factors[label, k] / Σ_c odds[c] · factors[c, k]`.
    """
    n_classes = len(gaps)
    odds = np.empty(n_classes, np.float32)
    scratch = np.empty(totals.shape[1], np.float32)
    alpha = load(lanes, topic_prior, 0)
    tabulated = 0.0
    for document in range(len(labels)):
        in_document = load(lanes, document_topic, document)
        label, length = labels[document], lengths[document]
        supervised = n_classes > 0 and label != UNLABELLED and length > 0
        if supervised:
            if length != tabulated:
                _tabulate(factors, gaps, weights, length, n_topics)
                tabulated = length
            for c in range(n_classes):
                odds[c] = np.exp(total(load(lanes, gaps, c) * in_document) / np.float32(length))

        for modality in range(len(weights)):
            weight, table, run = weights[modality], modality * n_classes, document * len(weights) + modality
            for topic in range(len(scratch)):  # totals are float64, to stay exact past 2**24 tokens
                scratch[topic] = totals[modality, topic]
            in_modality, change = load(lanes, scratch, 0), zeros(lanes)
            for token in range(starts[run], starts[run + 1]):
                prefetch(lanes, word_topic, words[token + _LOOKAHEAD])
                word, old = words[token], topics[token]
                leaving = one_hot(lanes, old)
                of_word = load(lanes, word_topic, word) - leaving
                in_document -= leaving * weight
                change -= leaving
                chances = (in_document + alpha) * (of_word + word_prior) / (in_modality + change)
                if supervised:
                    normaliser = zeros(lanes)
                    for c in range(n_classes):
                        odds[c] /= factors[table + c, old]
                        normaliser += load(lanes, factors, table + c) * odds[c]
                    chances = chances * load(lanes, factors, table + label) / normaliser

                random, uniform = _uniform(random)
                new = min(pick(chances, uniform), n_topics - 1)
                topics[token] = new
                arriving = one_hot(lanes, new)
                store(word_topic, word, of_word + arriving)
                in_document += arriving * weight
                change += arriving
                if supervised:
                    for c in range(n_classes):
                        odds[c] *= factors[table + c, new]
            store(scratch, 0, change)
            for topic in range(len(scratch)):
                totals[modality, topic] += scratch[topic]
        store(document_topic, document, in_document)
