"""Topics and class votes for new documents, under any number of fitted models at once.

A token is shared among the topics by its expected assignment, in a few fixed-point steps, rather than sampled.
So a document always gets the same result, whatever batch it comes in.
"""

from collections.abc import Sequence

import numpy as np

from bmm.kernels.compiling import kernel
from bmm.kernels.simd import Lanes, lanes_for, load, padded, prefetch, store, total, zeros
from bmm.topics.corpus import Bags, Matrices, as_bags, as_matrices

_CHUNK = 512  # documents whose topic counts are held at once while voting
_UNSEEN = -1


class Inference:
    """Fitted models with the same settings and vocabularies, laid out for the kernels.

    `word_counts` holds each model's sparse (words, topics) counts, `coefficients` is (models, classes, topics), and
    `priors` is (models, 2): on topics, then on words.
    A word has a row of probabilities only for the models that saw it; the others ignore it.
    """

    def __init__(
        self,
        word_counts: Sequence,
        coefficients: np.ndarray,
        priors: np.ndarray,
        sizes: Sequence[int],
        modality_weights: np.ndarray,
        n_steps: int,
    ) -> None:
        self.n_models, self.n_classes, self.n_topics = coefficients.shape
        self.sizes, self.weights, self.n_steps = list(sizes), modality_weights, n_steps
        self.lanes, self.topic_priors = lanes_for(self.n_topics), priors[:, 0].astype(np.float32)
        self.coefficients = padded(coefficients.shape[:2], self.n_topics)
        self.coefficients[..., : self.n_topics] = coefficients

        seen = np.column_stack([np.diff(counts.indptr) > 0 for counts in word_counts])
        self.rows = np.where(seen, seen.cumsum(dtype=np.int32).reshape(seen.shape) - 1, np.int32(_UNSEEN))
        self.table = padded((int(seen.sum()),), self.n_topics)
        edges = np.cumsum([0, *sizes])
        for model, counts in enumerate(word_counts):
            arrays = counts.indptr, counts.indices, counts.data
            _fill(self.table, self.rows, model, edges, *arrays, self.n_topics, priors[model, 1])

    def counts(self, X: Matrices) -> np.ndarray:
        """(documents, models, topics): the expected tokens in each topic."""
        bags = as_bags(as_matrices(X, self.sizes))
        return self._counts(bags, 0, bags.starts.shape[1] - 1)[..., : self.n_topics]

    def proportions(self, X: Matrices) -> np.ndarray:
        """(documents, models, topics): equation 9."""
        counts = self.counts(X) + self.topic_priors[:, None]
        return counts / counts.sum(axis=2, keepdims=True)

    def votes(self, X: Matrices, round_weights: np.ndarray, hard: bool) -> np.ndarray:
        """(documents, classes): each model's probabilities, or its choice if `hard`, averaged by round weight."""
        if not self.n_classes:
            raise ValueError("the model was fitted without labels, so it has topics but no classes")
        bags = as_bags(as_matrices(X, self.sizes))
        votes = np.zeros((bags.starts.shape[1] - 1, self.n_classes))
        for first in range(0, len(votes), _CHUNK):
            chunk = votes[first : first + _CHUNK]
            _vote(self.lanes, self._counts(bags, first, len(chunk)), self.coefficients, round_weights, hard, chunk)
        return votes

    def _counts(self, bags: Bags, first: int, n_documents: int) -> np.ndarray:
        counts = np.empty((n_documents, self.n_models, self.table.shape[1]), np.float32)
        _infer(self.lanes, *bags, first, self.weights, self.rows, self.table, self.topic_priors, self.n_steps, counts)
        return counts


@kernel
def _fill(
    table: np.ndarray,
    rows: np.ndarray,
    model: int,
    edges: np.ndarray,
    starts: np.ndarray,
    topics: np.ndarray,
    counts: np.ndarray,
    n_topics: int,
    word_prior: float,
) -> None:
    """Write one model's rows of the table: equations 7 and 8."""
    for modality in range(len(edges) - 1):
        first, last = edges[modality], edges[modality + 1]
        totals = np.full(n_topics, word_prior * (last - first))
        for entry in range(starts[first], starts[last]):
            totals[topics[entry]] += counts[entry]
        floor = word_prior / totals
        for word in range(first, last):
            row = rows[word, model]
            if row != _UNSEEN:
                for topic in range(n_topics):
                    table[row, topic] = floor[topic]
                for entry in range(starts[word], starts[word + 1]):
                    table[row, topics[entry]] += counts[entry] / totals[topics[entry]]


@kernel
def _infer(
    lanes: Lanes,
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    first: int,
    weights: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    topic_priors: np.ndarray,
    n_steps: int,
    out: np.ndarray,
) -> None:
    """Fill `out` (documents, models, width) with the expected tokens per topic, from document `first` on."""
    n_documents, n_models = out.shape[:2]
    known, amounts = np.empty(0, np.int32), np.empty(0, np.float32)
    for document in range(first, first + n_documents):
        n_entries = 0
        for modality in range(len(weights)):
            n_entries += starts[modality, document + 1] - starts[modality, document]
        if n_entries > len(known):
            known, amounts = np.empty(2 * n_entries, np.int32), np.empty(2 * n_entries, np.float32)
        for model in range(n_models):
            n_known = 0
            for modality in range(len(weights)):
                for entry in range(starts[modality, document], starts[modality, document + 1]):
                    row = rows[words[entry], model]
                    prefetch(lanes, table, row)
                    known[n_known], amounts[n_known] = row, counts[entry] * weights[modality]
                    n_known += row != _UNSEEN

            expected = zeros(lanes)
            for _ in range(n_steps):
                mixture, update = expected + topic_priors[model], zeros(lanes)
                for i in range(n_known):
                    of_word = load(lanes, table, known[i])
                    update += of_word * (amounts[i] / total(of_word * mixture))
                expected = mixture * update
            store(out, (document - first) * n_models + model, expected)


@kernel
def _vote(
    lanes: Lanes, counts: np.ndarray, coefficients: np.ndarray, round_weights: np.ndarray, hard: bool, out: np.ndarray
) -> None:
    """Equations 1 and 5. A model that knows none of a document's words gives every class the same."""
    n_models, n_classes = coefficients.shape[:2]
    scores = np.empty(n_classes, np.float32)
    total_weight = 0.0
    for model in range(n_models):
        total_weight += round_weights[model]
    for document in range(len(out)):
        for model in range(n_models):
            in_document = load(lanes, counts, document * n_models + model)
            shares = in_document / max(total(in_document), np.float32(1e-30))
            best, mass = np.float32(-np.inf), 0.0
            for c in range(n_classes):
                scores[c] = total(load(lanes, coefficients, model * n_classes + c) * shares)
                best = max(best, scores[c])
            for c in range(n_classes):
                scores[c] = np.float32(scores[c] == best) if hard else np.exp(scores[c] - best)
                mass += scores[c]
            scale = round_weights[model] / total_weight / mass
            for c in range(n_classes):
                out[document, c] += scores[c] * scale
