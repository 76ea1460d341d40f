"""Fits the default preset's topic term: its classes, its modalities and their weights."""

import numpy as np

from bmm.boosting import BMMSLDA, thin
from bmm.classifier.corpus import spellings
from bmm.classifier.pool import Pool
from bmm.classifier.topic_term import TopicTerm
from bmm.classifier.validation import deal
from bmm.topics.corpus import UNLABELLED

MAX_TOPIC_WORDS = 30_000
MOST_RIVALS, SMALLEST_RIVAL = 6, 30
"""The largest rivals are classes of their own, and the others are part of `none`."""
VISUAL_WORD_WEIGHTS = 0.1, 1.0
"""What a visual word may count beside a text word in the topics. It counts nothing unless a trial says so."""
FEWEST_IN_A_TRIAL, MOST_IN_A_TRIAL = 500, 5000


class TopicLearner:
    """Fits topic terms to these rows of the pool, under several labellings. `periods` are the starts of time bins."""

    def __init__(
        self, pool: Pool, rows: np.ndarray, codes: np.ndarray, periods: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.pool, self.batch, self.periods = pool, pool.batch.take(rows), periods if len(periods) > 1 else periods[:0]
        uses = self.batch.corpus.posts_per_word
        commonest = np.argsort(-uses, kind="stable")[: min(MAX_TOPIC_WORDS, np.count_nonzero(uses))]
        self.stems = [self.batch.corpus.words[column] for column in commonest]
        self.spelled = spellings(self.batch.posts, self.stems)
        self.names = np.flatnonzero((pool.names[commonest] == 1) & (uses[commonest] > 1))
        sizes = np.bincount(codes[codes > pool.none])
        self.rivals = [
            code for code in np.argsort(-sizes, kind="stable")[:MOST_RIVALS] if sizes[code] >= SMALLEST_RIVAL
        ]
        self.visual_weight = self._try_visual_weights(np.minimum(codes, pool.none), pool.strong[rows], rng)

    def fit(self, codes: np.ndarray, n_rounds: int, rng: np.random.Generator) -> TopicTerm:
        codes = np.where(np.isin(codes, self.rivals), codes, np.minimum(codes, self.pool.none))
        return self._fit(codes, n_rounds, self.visual_weight, rng)

    def _fit(self, codes: np.ndarray, n_rounds: int, visual_weight: float, rng: np.random.Generator) -> TopicTerm:
        weights = [1, visual_weight, len(self.names) > 0, len(self.periods) > 0]
        ensemble = BMMSLDA(
            n_rounds=n_rounds,
            samples_per_class=1000,
            max_sample=8000,
            max_pool=15_000,
            modality_weights=[float(weight) for weight in weights if weight],
            n_iter_no_change=2,
            random_state=int(rng.integers(2**32)),
        )
        definitions = dict(enumerate(self.pool.keywords.definitions))
        keywords = [
            [stem for query in definitions[code].parsed for stem in query.stems] if code in definitions else []
            for code in np.unique(codes[codes != UNLABELLED])
        ]
        n_visual_words = self.pool.n_visual_words if visual_weight else 0
        term = TopicTerm(ensemble, self.stems, self.spelled, n_visual_words, self.names, self.periods)
        return term.fit(self.batch, codes, keywords)

    def _try_visual_weights(self, codes: np.ndarray, strong: np.ndarray, rng: np.random.Generator) -> float:
        """Fit a round with each weight. It must beat text alone by more than chance, on held-out labelled photos."""
        batch = self.batch
        if not batch.corpus.has_words[codes != UNLABELLED].any():
            return 1.0
        photos = strong & batch.corpus.has_words & [image is not None for image in batch.images]
        rows = thin(np.where(photos, codes, UNLABELLED), MOST_IN_A_TRIAL, rng)
        if len(rows) < FEWEST_IN_A_TRIAL:
            return 0.0
        held = deal(batch.take(rows).posts, codes[rows], rng) == 0
        if held.all():
            return 0.0
        taught, judged = np.full_like(codes, UNLABELLED), rows[held]
        taught[rows[~held]] = codes[rows[~held]]

        def right(weight: float) -> np.ndarray:
            votes = self._fit(taught, 1, weight, rng).votes(batch.take(judged), self.pool.none + 1)
            return votes.argmax(axis=1) == codes[judged]

        usual = right(0.0)
        gains = {0.0: 0.0}
        for weight in VISUAL_WORD_WEIGHTS:
            found = right(weight)
            gains[weight] = found.sum() - usual.sum() - 2 * np.sqrt((found != usual).sum())  # McNemar's test
        return max(gains, key=gains.__getitem__)
