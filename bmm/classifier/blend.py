"""Turns the terms' scores into probabilities, with weights that held-out labels correct."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from bmm.classifier.pool import membership

Mix = Mapping[str, float]
"""An event's logit is the sum of the terms' scores times these weights, plus the "intercept". That of none is 0."""


class Scores(NamedTuple):
    """What each term says, (posts, events). "pictures" has NaN rows for posts without an image.

    `possible` is (posts, events), and false where an event does not admit a post or the model cannot predict it.
    """

    terms: dict[str, np.ndarray]
    has_words: np.ndarray
    possible: np.ndarray

    @property
    def pictured(self) -> np.ndarray:
        return ~np.isnan(self.terms["pictures"][:, 0]) if "pictures" in self.terms else np.zeros_like(self.has_words)

    def take(self, rows: np.ndarray) -> "Scores":
        return Scores(
            {name: each[rows] for name, each in self.terms.items()}, self.has_words[rows], self.possible[rows]
        )

    def logits(self, mix: Mix) -> np.ndarray:
        """(posts, events)"""
        weighted = (mix[name] * scores for name, scores in self.terms.items() if mix.get(name))
        return sum(weighted, np.where(self.possible, mix["intercept"], -np.inf))


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """(posts, events + 1), with no event last."""
    every = np.column_stack([logits, np.zeros(len(logits))])
    every -= every.max(axis=1, keepdims=True)
    return every - np.log(np.exp(every).sum(axis=1, keepdims=True))


# Where each mix starts, and the standard deviation within which labels may move each of its values.
TEXT = {"keywords": 12.0, "mixture": 0.25, "names": 1.5, "direct": 2.2, "topics": 0.8, "intercept": 0.4}
TEXT_PRIOR_SCALE = {"keywords": 6.0, "mixture": 0.1, "names": 0.5, "direct": 1.0, "topics": 0.3, "intercept": 0.3}
PICTURE, PICTURE_PRIOR_SCALE = {"pictures": 3.0, "intercept": 0.0}, {"pictures": 2.0, "intercept": 1.5}
BESIDE_WORDS, BESIDE_WORDS_PRIOR_SCALE = 1.8, {"pictures": 1.8, "intercept": 1.2}
PICTURE_SKILL, PICTURE_EVIDENCE = 0.62, 3.0
"""Beside words, pictures count only if they have this skill alone, or raise the held-out log-likelihood so much."""
INTERCEPT_PRIOR_SCALE_WITHOUT_BACKGROUND = 3.0
DRIFT = {"mixture": 4.0, "direct": 0.4}
"""An event's words move on, so its future posts will score about this much less than its held-out ones."""
STRANGERS, STRANGERS_WITHOUT_BACKGROUND = 0.6, 0.004
"""The weight of the posts of left-out events, beside a weight of 1 for those of the tracked ones."""
OUTLIERS = 0.002
"""The chance of a label that no mix explains. It keeps a few corrected mistakes from blunting every event."""

_PRIOR_FREEDOM = 30  # its tails let many labels overrule the starting values altogether


@dataclass(frozen=True)
class HeldOut:
    """Scores of labelled posts by models that did not see them. A stranger's whole event was kept from its model."""

    scores: Scores
    codes: np.ndarray
    strangers: np.ndarray

    @classmethod
    def joined(cls, folds: Sequence["HeldOut"], n_events: int) -> Self:
        """A fold may lack the picture term, if its images show only one class."""
        nothing = Scores({}, np.empty(0, bool), np.empty((0, n_events), bool))
        folds = [cls(nothing, np.empty(0, int), np.empty(0, bool)), *folds]
        parts = [fold.scores for fold in folds]
        terms = {
            name: np.concatenate([each.terms.get(name, np.full(each.possible.shape, np.nan)) for each in parts])
            for name in dict.fromkeys(name for each in parts for name in each.terms)
        }
        has_words, possible = (
            np.concatenate([each.has_words for each in parts]),
            np.vstack([each.possible for each in parts]),
        )
        codes, strangers = (
            np.concatenate([fold.codes for fold in folds]),
            np.concatenate([fold.strangers for fold in folds]),
        )
        return cls(Scores(terms, has_words, possible), codes, strangers)


@dataclass(frozen=True)
class Blend:
    """One mix for each kind of post: words only, words and a picture, and a picture only."""

    text: Mix
    both: Mix
    picture: Mix

    def probabilities(self, scores: Scores, pictured_events: np.ndarray | bool) -> np.ndarray:
        """(posts, events + 1), with no event last. A picture says nothing about an event that never had one."""
        logits, pictured = scores.logits(self.text), scores.pictured
        if pictured.any():
            for mix, rows in (self.both, pictured & scores.has_words), (self.picture, pictured & ~scores.has_words):
                logits[rows] = np.where(pictured_events, scores.take(rows).logits(mix), logits[rows])
        return np.exp(log_probabilities(logits))

    @classmethod
    def fit(cls, held_out: HeldOut, has_background: bool) -> Self:
        """Without labels the mixes stay where they start, and a picture counts only where there are no words.

        If the pool has unlabelled posts but no label says `none`, the labels cannot tell how sure to be of an event.
        If it has neither, the stream is taken to hold little but the tracked events.
        """
        scores, pictured = held_out.scores, held_out.scores.pictured
        says_none = held_out.codes == scores.possible.shape[1]

        def fitted(start: Mix, prior_scale: Mix, rows: np.ndarray) -> _Fit:
            if not has_background:
                prior_scale = {**prior_scale, "intercept": INTERCEPT_PRIOR_SCALE_WITHOUT_BACKGROUND}
            elif not says_none[rows].any():
                prior_scale = {name: scale for name, scale in prior_scale.items() if name == "pictures"}
            return _most_likely(start, prior_scale, held_out, rows, has_background)

        text = fitted(TEXT, TEXT_PRIOR_SCALE, scores.has_words).mix
        if not pictured.any():
            return cls(text, text, PICTURE)
        picture = fitted(PICTURE, PICTURE_PRIOR_SCALE, pictured).mix
        # Where the words are nearly always right the labels say little about the picture, but its own skill does.
        skilful = _picture_skill(held_out, pictured & ~says_none & ~held_out.strangers) > PICTURE_SKILL
        rows = scores.has_words & pictured
        both = fitted({**text, "pictures": BESIDE_WORDS * skilful}, BESIDE_WORDS_PRIOR_SCALE, rows)
        blind = fitted(text, {"intercept": BESIDE_WORDS_PRIOR_SCALE["intercept"]}, rows)
        helps = both.mix["pictures"] > 0 and (skilful or both.evidence - blind.evidence > PICTURE_EVIDENCE)
        return cls(text, both.mix if helps else text, picture)


def _picture_skill(held_out: HeldOut, rows: np.ndarray) -> float:
    """How well pictures alone tell the events apart, each event counting alike: 0 is chance and 1 is perfect."""
    scores = held_out.scores.take(rows)
    truth, guesses = held_out.codes[rows], scores.logits(PICTURE).argmax(axis=1)
    recalls = [np.mean(guesses[truth == event] == event) for event in np.unique(truth)]
    return float(sum(recalls) - 1) / (len(recalls) - 1) if len(recalls) > 1 else 0.0


class _Fit(NamedTuple):
    mix: Mix
    evidence: float


def _most_likely(start: Mix, prior_scale: Mix, held_out: HeldOut, rows: np.ndarray, has_background: bool) -> _Fit:
    """The mix with the highest log-posterior, given these held-out rows and a Student prior round `start`."""
    scores, strangers = held_out.scores.take(rows), held_out.strangers[rows]
    none, free = scores.possible.shape[1], [name for name in prior_scale if name in {*scores.terms, "intercept"}]
    truth = np.where(strangers, none, held_out.codes[rows])
    members = membership(truth, none)
    if not members.any() or not free:
        return _Fit(start, 0)
    stranger_weight, drift = (STRANGERS, DRIFT) if has_background else (STRANGERS_WITHOUT_BACKGROUND, {})
    for name in drift.keys() & scores.terms.keys():
        scores.terms[name] -= drift[name] * (truth != none)[:, None]
    weights = np.where(strangers, stranger_weight * members.sum() / max(strangers.sum(), 1), 1)
    scores.possible[members] = True  # a label stands over an event's limits
    slopes = [prior_scale[name] * scores.terms.get(name, 1) for name in free]

    def mix_at(steps: np.ndarray) -> Mix:
        return {
            **start,
            **{name: start[name] + step * prior_scale[name] for name, step in zip(free, steps.tolist(), strict=True)},
        }

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        found = np.exp(log_probabilities(scores.logits(mix_at(steps))))
        explained = found[np.arange(len(truth)), truth]
        errors = (weights * explained / (explained + OUTLIERS))[:, None] * (found[:, :-1] - members)
        surprise = _PRIOR_FREEDOM / 2 * np.log1p(steps**2 / _PRIOR_FREEDOM).sum()
        gradient = steps / (1 + steps**2 / _PRIOR_FREEDOM) + [(errors * slope).sum() for slope in slopes]
        return float(surprise - weights @ np.log(explained + OUTLIERS)), gradient

    bounds = [(None if name == "intercept" else -start[name] / prior_scale[name], None) for name in free]
    best = minimize(loss, np.zeros(len(free)), jac=True, method="L-BFGS-B", bounds=bounds)
    return _Fit(mix_at(best.x), -best.fun)
