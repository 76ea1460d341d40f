"""The order of work in a fit, for each preset."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import logit

from bmm.boosting import BMMSLDA, thin
from bmm.classifier.albums import AlbumTerm, in_albums, voices
from bmm.classifier.blend import Blend, HeldOut
from bmm.classifier.corpus import Corpus, spellings
from bmm.classifier.direct import DirectLearner
from bmm.classifier.mixture import Mixture, Stream
from bmm.classifier.names import Findings, NameTerm, describe
from bmm.classifier.pictures import PictureLearner
from bmm.classifier.pool import Pool
from bmm.classifier.resemblance import resemblance
from bmm.classifier.rivals import Components, find_components
from bmm.classifier.scorer import DefaultScorer, PaperScorer, score
from bmm.classifier.topic_learner import TopicLearner
from bmm.classifier.topic_term import TopicTerm
from bmm.classifier.validation import N_FOLDS, deal
from bmm.classifier.verdicts import Verdicts, corrected, of_definitions
from bmm.topics.corpus import UNLABELLED

Progress = Callable[[str, float], None]

PAPER_MIN_COUNT = 15
N_ROUNDS, N_ROUNDS_IN_A_FOLD = 12, 2
SURE = 0.8
"""A guess is an example for the other terms if the mixture is this sure that the post is, or is not, an event's."""
MAX_GUESSED = 20_000
MAX_VALIDATED = 12_000
"""Labelled posts that take part in cross-validation."""

_N_THREADS = 2


def train_paper(pool: Pool, seed: int, progress: Progress) -> PaperScorer:
    """BMM-SLDA as published, on the labelled posts and the seeds."""
    only_seed = np.where(pool.seeds.sum(axis=1) == 1, pool.seeds.argmax(axis=1), UNLABELLED)
    codes = np.where(pool.codes == UNLABELLED, only_seed, pool.codes)
    batch, codes = pool.batch.take(np.flatnonzero(codes != UNLABELLED)), codes[codes != UNLABELLED]
    if len(np.unique(codes)) < 2:
        raise ValueError("the preset 'paper' needs labels of two classes: two events, or an event and 'none'")
    corpus = Corpus.of(map(PaperScorer.read, batch.posts))
    stems = list(compress(corpus.words, corpus.rows.sum(axis=0) >= PAPER_MIN_COUNT))
    if not stems and not pool.n_visual_words:
        raise ValueError(f"the preset 'paper' reads only words that occur {PAPER_MIN_COUNT} times, and none does")
    term = TopicTerm(BMMSLDA.paper(random_state=seed), stems, spellings(batch.posts, stems), pool.n_visual_words)
    term.fit(replace(batch, corpus=corpus), codes, progress=lambda done: progress("Boosting", done))
    return PaperScorer({"topics": term})


def train_default(
    pool: Pool, wanted: Collection[str], seed: int, progress: Progress
) -> tuple[DefaultScorer, list[Findings]]:
    """Fit the mixture, teach its guesses to the other terms, and weigh all by cross-validation on a person's labels."""
    progress("Finding names and rivals", 0.2)
    trainer = _Trainer(pool, wanted, np.random.default_rng(seed))
    progress("Boosting", 0.5)
    with ThreadPoolExecutor(_N_THREADS) as threads:
        rng = np.random.default_rng([seed, N_FOLDS])
        terms = threads.submit(trainer.fit_terms, trainer.codes, np.ones(len(pool.codes), bool), N_ROUNDS, rng)
        findings = describe(trainer.stream, trainer.components, trainer.verdicts, pool.batch.posts)
        held_out = trainer.cross_validate(threads, seed)
    progress("Calibrating", 0.9)
    scorer = DefaultScorer(terms.result(), Blend.fit(held_out, pool.has_background))
    if "albums" in wanted and (photos := np.flatnonzero(in_albums(pool.batch))).size:
        scorer = replace(scorer, terms={**scorer.terms, "albums": _fit_albums(trainer.pool, photos, scorer)})
    return scorer, findings


def _sort_stream(pool: Pool, rng: np.random.Generator) -> tuple[Pool, Stream, Verdicts, Components]:
    """Find the components. If labels or positions show that an event has taken in another, find them once more."""
    stream = Stream.of(pool)
    counted, given = voices(pool.batch.posts, stream.periods.of_post), of_definitions(pool, stream)
    components = find_components(stream, resemblance(stream, rng), given, counted)
    verdicts = corrected(given, pool, stream, Mixture.fit(stream, components.shares).scores(pool.batch) > logit(SURE))
    if (verdicts.foreign != given.foreign).any():
        foreign = [list(compress(stream.words, each)) for each in verdicts.foreign.T]
        pool = replace(pool, keywords=replace(pool.keywords, foreign=foreign))
        stream = replace(stream, seeds=pool.seeds)
        components = find_components(stream, resemblance(stream, rng), verdicts, counted)
    return pool, stream, verdicts, components


def _fit_albums(pool: Pool, photos: np.ndarray, scorer: DefaultScorer) -> AlbumTerm:
    batch, codes = pool.batch.take(photos), pool.codes[photos]
    probabilities, labelled = scorer.probabilities(batch), codes != UNLABELLED
    probabilities[labelled] = np.eye(pool.none + 1)[codes[labelled]]
    probabilities[~labelled & ~batch.corpus.has_words & (probabilities.argmax(axis=1) == pool.none)] = 0  # unknown
    seeds = (pool.seeds[photos] & (probabilities[:, :-1] > 0.5)).any(axis=1)
    return AlbumTerm.fit(batch.posts, labelled | seeds, probabilities)


class _Trainer:
    """What all the fits on one pool share.

    `rows` are the pool's posts that the direct, topic and picture terms learn from, and `batch` holds them.
    `codes` has their labels or guesses, in which a rival's code comes after that of `none`.
    """

    def __init__(self, pool: Pool, wanted: Collection[str], rng: np.random.Generator) -> None:
        pictured = [image is not None and len(image.words) > 0 for image in pool.batch.images]
        if not (pool.batch.corpus.has_words | pictured)[(pool.codes != UNLABELLED) | pool.hits.any(axis=1)].any():
            raise ValueError("there is nothing to learn from: no labelled post has a word or a readable image")
        self.wanted = wanted
        self.pool, self.stream, self.verdicts, self.components = _sort_stream(pool, rng)
        pool, stream = self.pool, self.stream

        codes, unlabelled = self._guesses(), pool.codes == UNLABELLED
        guessed = thin(np.where(unlabelled, codes, UNLABELLED), MAX_GUESSED, rng)
        self.rows = np.sort(np.append(np.flatnonzero(~unlabelled), guessed))
        self.batch, self.codes = pool.batch.take(self.rows), codes[self.rows]
        # Limits may decide between two events that a post's keywords fit. Its words then tell against neither.
        self.spared = (pool.hits & unlabelled[:, None])[self.rows] & (self.codes < pool.none)[:, None]
        self.direct = DirectLearner(self.batch.corpus)
        self.pictures = PictureLearner(self.batch.images, pool.n_visual_words, self._plain(self.codes), pool.none, rng)
        self.topics = (
            TopicLearner(pool, self.rows, self.codes, stream.periods.edges, rng) if "topics" in wanted else None
        )

    def fit_terms(self, codes: np.ndarray, seen: np.ndarray, n_rounds: int, rng: np.random.Generator) -> dict[str, Any]:
        """`seen` marks the posts of the whole pool that the mixture may count."""
        stream, shares = self.stream.take(np.flatnonzero(seen)), self.components.shares[seen]
        fits: dict[str, Callable[[], Any]] = {
            "keywords": lambda: self.pool.keywords,
            "mixture": lambda: Mixture.fit(stream, shares),
            "names": lambda: NameTerm.fit(stream, shares, self.verdicts),
            "direct": lambda: self.direct.fit(codes, self.spared, rng),
            "topics": lambda: self.topics and self.topics.fit(codes, n_rounds, rng),
            "pictures": lambda: self.pictures.fit(self._plain(codes), rng),
        }
        return {name: term for name, fit in fits.items() if name in self.wanted and (term := fit())}

    def cross_validate(self, threads: ThreadPoolExecutor, seed: int) -> HeldOut:
        """Each fold also lacks a third of the events, whose posts then show how an unknown event scores."""
        rng, n_events = np.random.default_rng([seed, N_FOLDS + 1]), self.pool.none
        used = thin(self.codes, MAX_VALIDATED, rng)
        judged = used[self.pool.strong[self.rows[used]]]
        folds = deal(self.batch.take(judged).posts, self.codes[judged], rng)
        left_out_in = rng.permutation(n_events) % N_FOLDS if n_events >= N_FOLDS else np.full(n_events, -1)

        def run(fold: int) -> HeldOut | None:
            codes, rows = np.full_like(self.codes, UNLABELLED), judged[folds == fold]
            codes[used] = self.codes[used]
            codes[rows] = codes[np.isin(codes, np.flatnonzero(left_out_in == fold))] = UNLABELLED
            if not len(rows) or len(np.unique(codes[(codes != UNLABELLED) & self.batch.corpus.has_words])) < 2:
                return None
            present, truth = np.isin(np.arange(n_events), codes), self.pool.codes[self.rows[rows]]
            seen = self.components.shares[:, :n_events] @ ~present < 0.5
            seen[self.rows[rows]] = False
            terms = self.fit_terms(codes, seen, N_ROUNDS_IN_A_FOLD, np.random.default_rng([seed, fold]))
            scores = score(terms, self.batch.take(rows))
            scores.possible[:, ~present] = False
            return HeldOut(scores, truth, ~np.append(present, True)[truth])

        return HeldOut.joined(list(filter(None, threads.map(run, range(N_FOLDS)))), n_events)

    def _guesses(self) -> np.ndarray:
        """A code for every post that is not in doubt. The guesses serve one fit only."""
        pool, shares = self.pool, self.components.shares
        best, most = shares.argmax(axis=1), shares.max(axis=1).toarray()
        no_event = shares[:, : pool.none].sum(axis=1) <= 1 - SURE
        rival = np.where(no_event & (most > 0.5), best + 1, pool.none)
        guesses = np.select([no_event, (best < pool.none) & (most >= SURE)], [rival, best], UNLABELLED)
        guesses[~pool.batch.corpus.has_words] = UNLABELLED
        guesses = np.where(pool.seeds.sum(axis=1) == 1, pool.seeds.argmax(axis=1), guesses)
        return np.select([pool.codes == UNLABELLED, pool.codes == pool.none], [guesses, rival], pool.codes)

    def _plain(self, codes: np.ndarray) -> np.ndarray:
        return np.minimum(codes, self.pool.none)
