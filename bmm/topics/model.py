"""mm-SLDA: topics shared by a document's modalities, learned together with a softmax over its classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from bmm.kernels.simd import width_for
from bmm.topics.corpus import UNLABELLED, Matrices, as_matrices, encode_labels
from bmm.topics.estimator import Arrays, Labels, TopicEstimator
from bmm.topics.inference import Inference
from bmm.topics.sampler import Chain
from bmm.topics.softmax import TOLERANCE, fit_softmax

TOPICS_PER_CLASS = 2
FEWEST_TOPICS, MOST_TOPICS = 32, 128
_EARLY_TOLERANCE = 1e-2  # before the last EM step the coefficients only steer the sampler
_ONE_ROUND = np.ones(1)

_thread_pools = cache(ThreadpoolController)


@dataclass(eq=False)
class MMSLDA(TopicEstimator):
    """Multi-modal supervised LDA. `TopicEstimator` describes the settings.

    After `fit`: `classes_`, `coef_` (classes, topics), `components_`, `n_topics_`, `topic_prior_`, `word_prior_`.

    >>> text = [[3, 1, 0, 0], [2, 2, 0, 0], [0, 0, 3, 1], [0, 0, 1, 3]]
    >>> image = [[2, 0], [1, 0], [0, 2], [0, 1]]
    >>> model = MMSLDA(n_topics=2).fit([text, image], ["flood", "flood", "fire", "fire"])
    >>> model.predict([[[0, 0, 0, 0]], [[3, 0]]]).tolist()
    ['flood']
    """

    def fit(self, X: Matrices, y: Labels | None = None, seed_words: Sequence[Sequence[int]] = ()) -> Self:
        """Learn from count matrices, one per modality.

        A document whose label is None shapes the topics only; with no labels at all this is multi-modal LDA.
        `seed_words[k]` lists columns of the first matrix that topic k should form around. With labels, topic k
        starts from the documents of `classes_[k]`.
        """
        matrices = as_matrices(X)
        classes, labels = encode_labels(y, matrices[0].shape[0])
        self._start()
        self.sizes_ = [matrix.shape[1] for matrix in matrices]
        self.n_topics_ = self.n_topics or topics_for(len(classes))
        seed_words = () if seed_words is None else seed_words
        if len(seed_words) > self.n_topics_ or any(not 0 <= w < self.sizes_[0] for ws in seed_words for w in ws):
            raise ValueError("seed_words takes at most one list a topic, of columns of the first matrix")
        rng = np.random.default_rng(self.random_state)
        priors = self.topic_prior, self.word_prior
        chain = Chain(matrices, labels, self.n_topics_, *priors, self._weights(), rng, seed_words)
        self.topic_prior_, self.word_prior_ = chain.topic_prior, chain.word_prior

        self.coef_ = np.zeros((len(classes), self.n_topics_))
        with _thread_pools().limit(limits=1, user_api="blas"):  # threads would make sums depend on the cores
            for step in range(self.n_em_steps):
                chain.sweep(self.coef_ if step else self.coef_[:0], self.n_sweeps)
                if step < self.n_em_steps - 1:
                    self._maximise(chain.document_counts(), labels, _EARLY_TOLERANCE)
            self.word_counts_ = chain.word_counts()
            inferred = self.refit and len(classes)
            counts = (
                self._build_inference().counts(matrices)[:, 0].astype(float) if inferred else chain.document_counts()
            )
            self._maximise(counts, labels, TOLERANCE)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Matrices) -> np.ndarray:
        return self._fitted().votes(X, _ONE_ROUND, hard=False)

    @property
    def components_(self) -> list[np.ndarray]:
        """Per modality, each topic's distribution over words, (topics, words): equations 7 and 8."""
        smoothed = self.word_counts_.T.toarray().astype(float) + self.word_prior_
        blocks = np.split(smoothed, np.cumsum(self.sizes_)[:-1], axis=1)
        return [block / block.sum(axis=1, keepdims=True) for block in blocks]

    def _maximise(self, counts: np.ndarray, labels: np.ndarray, tolerance: float) -> None:
        lengths = counts.sum(axis=1)
        usable = (labels != UNLABELLED) & (lengths > 0)
        if usable.any():
            shares = counts[usable] / lengths[usable, None]
            self.coef_ = fit_softmax(shares, labels[usable], self.coef_, self.penalty, tolerance)

    def _weights(self) -> np.ndarray:
        given = self.modality_weights
        weights = np.array([1] * len(self.sizes_) if given is None else given, np.float32)
        if weights.shape != (len(self.sizes_),) or not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise ValueError(f"modality_weights needs {len(self.sizes_)} values, none negative, not all 0: {given}")
        return weights

    def _build_inference(self) -> Inference:
        return joint_inference([self])

    def _learned(self) -> dict[str, np.ndarray]:
        counts = self.word_counts_
        return {
            "sizes": np.array(self.sizes_),
            "priors": np.array([self.topic_prior_, self.word_prior_]),
            "coefficients": self.coef_,
            "word_starts": counts.indptr,
            "word_topics": counts.indices,
            "word_counts": counts.data,
        }

    def _restore(self, arrays: Arrays) -> None:
        self.sizes_ = arrays["sizes"].tolist()
        self.topic_prior_, self.word_prior_ = arrays["priors"].tolist()
        self.n_topics_ = arrays["coefficients"].shape[1]
        self.coef_ = arrays["coefficients"].reshape(len(arrays["classes"]), self.n_topics_)
        counts = arrays["word_counts"], arrays["word_topics"], arrays["word_starts"]
        self.word_counts_ = sparse.csr_array(counts, shape=(sum(self.sizes_), self.n_topics_))
        self.word_counts_.check_format(full_check=True)  # the kernels check no bounds


def topics_for(n_classes: int) -> int:
    """Rounded up to fill the kernels' vectors, since the spare topics cost the sampler nothing."""
    return min(max(width_for(TOPICS_PER_CLASS * n_classes), FEWEST_TOPICS), MOST_TOPICS)


def joint_inference(models: Sequence[MMSLDA]) -> Inference:
    """Lay out models that share their settings, so that one kernel call serves them all."""
    first = models[0]
    learned = [model.word_counts_ for model in models], np.stack([model.coef_ for model in models])
    priors = np.array([(model.topic_prior_, model.word_prior_) for model in models])
    return Inference(*learned, priors, first.sizes_, first._weights(), first.n_inference_steps)
