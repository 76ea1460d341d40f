"""Turns the terms' scores into probabilities, with weights that held-out labels correct."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

NO_SCORE = -20.0
"""The score of an event that a model cannot predict."""


class Scores(NamedTuple):
    """What each term says, (posts, events). `pictures` has NaN rows for posts without an image."""

    direct: np.ndarray
    topics: np.ndarray
    pictures: np.ndarray
    has_words: np.ndarray

    def take(self, rows: np.ndarray) -> "Scores":
        return Scores(*(part[rows] for part in self))


class Mix(NamedTuple):
    """An event's logit is `sharpness` × (the weighted scores − `threshold`), and that of no event is 0."""

    sharpness: float
    threshold: float
    direct: float
    topics: float
    pictures: float

    def logits(self, scores: Scores) -> np.ndarray:
        """(posts, events)"""
        # A majority of the vote is full support. More would only favour look-alike events, which share the topics.
        mixed = self.direct * scores.direct + self.topics * (np.minimum(2 * scores.topics, 1) - 0.5)
        if self.pictures:
            mixed += self.pictures * scores.pictures
        return self.sharpness * (mixed - self.threshold)


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """(posts, events + 1), with no event last."""
    every = np.column_stack([logits, np.zeros(len(logits))])
    every -= every.max(axis=1, keepdims=True)
    return every - np.log(np.exp(every).sum(axis=1, keepdims=True))


# Where each mix starts, and the standard deviation within which labels may move each of its values.
TEXT, TEXT_PRIOR_SCALE = Mix(6, -0.65, 1, 0.5, 0), Mix(1, 0.02, 0, 0.05, 0)
PICTURE, PICTURE_PRIOR_SCALE = Mix(3, 0, 0, 0, 1), Mix(2, 0.5, 0, 0, 0)
BOTH_PRIOR_SCALE = Mix(1, 0.2, 0, 0, 0.3)
PICTURE_SKILL, PICTURE_EVIDENCE = 0.62, 3.0
"""Beside words, pictures count only if they have this skill alone, or raise the held-out log-likelihood so much."""
SKILFUL_PICTURE = 0.3
POSTS_FOR_TOPICS = 1000
"""Topics need many posts. In a pool of this size their vote starts at half its weight."""
THRESHOLD_PRIOR_SCALE_WITHOUT_BACKGROUND = 0.5
DRIFT = 0.4
"""An event's words move on, so its future posts will score about this much less than its held-out ones."""
STRANGERS, STRANGERS_WITHOUT_BACKGROUND = 0.6, 0.004
"""The weight of the posts of left-out events, beside a weight of 1 for those of the tracked ones."""

_BLUNTEST = 0.1
_PRIOR_FREEDOM = 30  # its tails let many labels overrule the starting values altogether


@dataclass(frozen=True)
class HeldOut:
    """Scores of labelled posts by models that did not see them. A stranger's whole event was kept from its model."""

    scores: Scores
    codes: np.ndarray
    strangers: np.ndarray


@dataclass(frozen=True)
class Blend:
    """One mix for each kind of post: words only, words and a picture, and a picture only."""

    text: Mix
    both: Mix
    picture: Mix

    def probabilities(self, scores: Scores, pictured_events: np.ndarray | bool) -> np.ndarray:
        """(posts, events + 1), with no event last. A picture says nothing about an event that never had one."""
        logits = self.text.logits(scores)
        pictured = ~np.isnan(scores.pictures[:, 0])
        if pictured.any():
            for mix, rows in (self.both, pictured & scores.has_words), (self.picture, pictured & ~scores.has_words):
                logits[rows] = np.where(pictured_events, mix.logits(scores.take(rows)), logits[rows])
        return np.exp(log_probabilities(logits))

    @classmethod
    def fit(cls, held_out: HeldOut, n_posts: int, has_background: bool) -> "Blend":
        """Without labels the mixes stay where they start, and a picture counts only where there are no words.

        If the pool has unlabelled posts but no label says `none`, the labels cannot tell where the threshold
        belongs. If it has neither, the stream is taken to hold little but the tracked events.
        """
        scores = held_out.scores
        pictured = ~np.isnan(scores.pictures[:, 0])
        says_none = held_out.codes == scores.direct.shape[1]

        def fitted(start: Mix, prior_scale: Mix, rows: np.ndarray) -> _Fit:
            if not has_background:
                prior_scale = prior_scale._replace(threshold=THRESHOLD_PRIOR_SCALE_WITHOUT_BACKGROUND)
            elif not says_none[rows].any():
                prior_scale = prior_scale._replace(threshold=0)
            return _most_likely(start, prior_scale, held_out, rows, has_background)

        trust = n_posts / (n_posts + POSTS_FOR_TOPICS)
        text = fitted(TEXT._replace(topics=TEXT.topics * trust), TEXT_PRIOR_SCALE, scores.has_words).mix
        picture = fitted(PICTURE, PICTURE_PRIOR_SCALE, pictured).mix
        # Where the words are nearly always right the labels say little about the picture, but its own skill does.
        skilful = _picture_skill(held_out, pictured & ~says_none & ~held_out.strangers) > PICTURE_SKILL
        both = fitted(text._replace(pictures=SKILFUL_PICTURE * skilful), BOTH_PRIOR_SCALE, scores.has_words & pictured)
        blind = fitted(text, BOTH_PRIOR_SCALE._replace(pictures=0), scores.has_words & pictured)
        helps = both.mix.pictures > 0 and (skilful or both.evidence - blind.evidence > PICTURE_EVIDENCE)
        return cls(text, both.mix if helps else text, picture)


def _picture_skill(held_out: HeldOut, rows: np.ndarray) -> float:
    """How well pictures alone tell the events apart, each event counting alike: 0 is chance and 1 is perfect."""
    truth, guesses = held_out.codes[rows], held_out.scores.pictures[rows].argmax(axis=1)
    recalls = [np.mean(guesses[truth == event] == event) for event in np.unique(truth)]
    return float(sum(recalls) - 1) / (len(recalls) - 1) if len(recalls) > 1 else 0.0


class _Fit(NamedTuple):
    mix: Mix
    evidence: float


def _most_likely(start: Mix, prior_scale: Mix, held_out: HeldOut, rows: np.ndarray, has_background: bool) -> _Fit:
    """The mix with the highest log-posterior, given these held-out rows and a Student prior round `start`."""
    scores, strangers = held_out.scores.take(rows), held_out.strangers[rows]
    none = scores.direct.shape[1]
    truth = np.where(strangers, none, held_out.codes[rows])
    if not (truth != none).any():
        return _Fit(start, 0)
    stranger_weight, drift = (STRANGERS, DRIFT) if has_background else (STRANGERS_WITHOUT_BACKGROUND, 0)
    scores = scores._replace(direct=scores.direct - drift * (truth != none)[:, None])
    weights = np.where(strangers, stranger_weight * (truth != none).sum() / max(strangers.sum(), 1), 1)
    free = np.flatnonzero(prior_scale)

    def mix_at(steps: np.ndarray) -> Mix:
        values = np.array(start, float)
        values[free] += steps * np.array(prior_scale)[free]
        return Mix(max(float(values[0]), _BLUNTEST), *values[1:].tolist())

    def loss(steps: np.ndarray) -> float:
        found = log_probabilities(mix_at(steps).logits(scores))[np.arange(len(truth)), truth]
        surprise = _PRIOR_FREEDOM / 2 * np.log1p(steps**2 / _PRIOR_FREEDOM).sum()
        return float((surprise - (weights * found).sum()) / len(truth))

    best = minimize(loss, np.zeros(len(free)), method="BFGS", options={"eps": 1e-3, "maxiter": 30})
    return _Fit(mix_at(best.x), -best.fun * len(truth))
