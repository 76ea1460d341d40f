"""BMM-SLDA: mm-SLDA models learned on boosting-weighted samples and combined by SAMME (equations 2 to 5)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np

from bmm.model_files import nested, part
from bmm.topics.corpus import UNLABELLED, Matrices, as_matrices, encode_labels
from bmm.topics.estimator import Arrays, Labels, TopicEstimator
from bmm.topics.inference import Inference
from bmm.topics.model import MMSLDA, joint_inference

_ROUND_WEIGHTS = "says"  # their name in model files
_FEWEST_TO_VALIDATE, _VALIDATED_SHARE = 1000, 0.1
_LEAST_GAIN = 0.002  # in accuracy


@dataclass(eq=False)
class BMMSLDA(TopicEstimator):
    """A boosted ensemble of `MMSLDA` models. `TopicEstimator` describes the settings of each.

    n_rounds: models in the ensemble.
    samples_per_class: documents of each class that a round learns from.
    vote: "soft" averages the rounds' probabilities; "hard" counts their choices, as in equation 5.
    max_weight: no document weighs more than this many times the lightest, so wrong labels cannot take over.
    max_sample: labelled documents in a round, however many classes there are.
    max_unlabelled: unlabelled documents that join each round's topics.
    max_pool: labelled documents that are weighted and scored; a larger pool is thinned, its large classes first.
    None lifts any of the four limits.
    n_iter_no_change: stop once so many rounds have not made the vote more accurate on a tenth of the pool, which is
        held out. None runs all rounds, and so does a pool of fewer than 1,000 documents.

    After `fit`: `classes_`, `estimators_`, `estimator_weights_` (α) and `round_errors_` (ε).

    >>> counts = [[3, 1, 0, 0], [2, 2, 0, 0], [0, 0, 3, 1], [0, 0, 1, 3]]
    >>> model = BMMSLDA(n_topics=2, n_rounds=3).fit([counts], ["flood", "flood", "fire", "fire"])
    >>> model.predict([[[0, 0, 1, 0]]]).tolist(), model.round_errors_
    (['fire'], [0.0, 0.0, 0.0])
    """

    n_topics: int | None = None
    n_em_steps: int = 3  # the vote averages away what a short chain leaves to chance
    n_sweeps: int = 4
    n_rounds: int = 12
    samples_per_class: int = 500
    vote: Literal["soft", "hard"] = "soft"
    max_weight: float | None = 10.0
    max_sample: int | None = 7_000
    max_unlabelled: int | None = 3_000
    max_pool: int | None = 60_000
    n_iter_no_change: int | None = None

    @classmethod
    def paper(cls, **settings: Any) -> Self:
        """The method as published: 20 topics, λ = 1 on the mean loss, a hard vote and no limits."""
        limits = dict.fromkeys(["max_weight", "max_sample", "max_pool"])
        published = {"n_topics": 20, "n_em_steps": 5, "n_sweeps": 10, "penalty": None, "refit": False, "vote": "hard"}
        return cls(**{**published, **limits, **settings})

    def fit(
        self,
        X: Matrices,
        y: Labels,
        seed_words: Sequence[Sequence[int]] = (),
        progress: Callable[[float], None] | None = None,
    ) -> Self:
        """As `MMSLDA.fit`. `progress` is told the share of the rounds that is done."""
        matrices = as_matrices(X)
        classes, labels = encode_labels(y, matrices[0].shape[0])
        if not len(classes):
            raise ValueError("boosting needs labelled documents, and every label is None")
        if self.vote not in ("soft", "hard"):
            raise ValueError(f"vote must be 'soft' or 'hard', not {self.vote!r}")
        self._start()
        rng = np.random.default_rng(self.random_state)
        pool = thin(labels, self.max_pool, rng)
        pool_matrices, truth = [matrix[pool] for matrix in matrices], labels[pool]
        has_words: np.ndarray = np.any([np.ravel(matrix.sum(axis=1)) for matrix in matrices], axis=0)
        if not has_words[pool].any():
            raise ValueError("no labelled document holds a word")
        unlabelled = np.flatnonzero((labels == UNLABELLED) & has_words)
        quota = max(min(self.samples_per_class, (self.max_sample or len(labels) * len(classes)) // len(classes)), 1)

        self.estimators_: list[MMSLDA] = []
        self.round_errors_: list[float] = []
        round_weights = []
        # An empty document is wrong whatever is learned, so it gets no weight to attract more with.
        weights = has_words[pool].astype(float)
        held = self._held_out(truth, rng) & has_words[pool]
        weights[held], votes, accuracies = 0, np.zeros((held.sum(), len(classes))), []
        for done in range(1, self.n_rounds + 1):
            drawn = pool[~held][draw(truth[~held], weights[~held], quota, rng)]
            rows = np.append(drawn, rng.permutation(unlabelled)[: self.max_unlabelled])
            sample_labels = np.where(labels[rows] == UNLABELLED, None, labels[rows].astype(object))
            model = self._member(rng).fit([matrix[rows] for matrix in matrices], sample_labels, seed_words)
            chances = model.predict_proba(pool_matrices)
            wrong = chances.argmax(axis=1) != truth
            model.classes_, model._inference = classes, None  # names for its codes; its tables are not needed again
            error, round_weight, weights = reweigh(weights, wrong, len(classes), self.max_weight)
            self.estimators_.append(model)
            self.round_errors_.append(error)
            round_weights.append(round_weight)
            if progress:
                progress(done / self.n_rounds)
            if self.n_iter_no_change and held.any():
                votes = votes + round_weight * chances[held]
                accuracies.append(np.mean(votes.argmax(axis=1) == truth[held]))
                earlier = accuracies[: -self.n_iter_no_change]
                if earlier and max(accuracies) < max(earlier) + _LEAST_GAIN:
                    break
        self.estimator_weights_ = np.array(round_weights) if any(round_weights) else np.ones(len(round_weights))
        self.classes_ = classes
        return self

    def predict_proba(self, X: Matrices) -> np.ndarray:
        return self._fitted().votes(X, self.estimator_weights_, self.vote == "hard")

    def staged_predict_proba(self, X: Matrices) -> Iterator[np.ndarray]:
        """What `predict_proba` would give after each round."""
        self._require_fit()
        votes, total_weight = 0.0, 0.0
        for model, round_weight in zip(self.estimators_, self.estimator_weights_, strict=True):
            own = joint_inference([model]).votes(X, np.ones(1), self.vote == "hard")
            votes, total_weight = votes + round_weight * own, total_weight + round_weight
            yield votes / total_weight if total_weight else own

    def staged_score(self, X: Matrices, y: Labels) -> Iterator[float]:
        """The accuracy after each round."""
        for votes in self.staged_predict_proba(X):
            yield float(np.mean(self.classes_[votes.argmax(axis=1)] == np.asarray(y)))

    def _held_out(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The documents that early stopping judges by. A small class can spare none."""
        held = np.zeros(len(truth), bool)
        if self.n_iter_no_change and self.n_rounds > self.n_iter_no_change and len(truth) >= _FEWEST_TO_VALIDATE:
            for rows in _by_class(truth, rng.random(len(truth))):
                held[rows[: int(_VALIDATED_SHARE * len(rows))]] = True
        return held

    def _member(self, rng: np.random.Generator) -> MMSLDA:
        settings = {setting.name: getattr(self, setting.name) for setting in fields(MMSLDA)}
        return MMSLDA(**settings).set_params(random_state=int(rng.integers(2**32)))

    def _build_inference(self) -> Inference:
        return joint_inference(self.estimators_)

    def _learned(self) -> dict[str, np.ndarray]:
        arrays = {_ROUND_WEIGHTS: self.estimator_weights_, "errors": np.array(self.round_errors_)}
        for number, model in enumerate(self.estimators_):
            arrays |= nested(str(number), model.to_arrays())
        return arrays

    def _restore(self, arrays: Arrays) -> None:
        self.estimator_weights_, self.round_errors_ = arrays[_ROUND_WEIGHTS], arrays["errors"].tolist()
        self.estimators_ = [
            MMSLDA.from_arrays(part(str(number), arrays)) for number in range(len(arrays[_ROUND_WEIGHTS]))
        ]
        if len({(*model.sizes_, *model.coef_.shape) for model in self.estimators_}) != 1:
            raise ValueError("its rounds differ in shape")


def reweigh(
    weights: np.ndarray, wrong: np.ndarray, n_classes: int, max_weight: float | None = None
) -> tuple[float, float, np.ndarray]:
    """A round's error ε, its weight α, and the documents' next weights: equations 2 to 4.

    A faultless round counts as half a document wrong, which keeps its weight finite. A round that is no better than
    chance gets no round weight, and the weights start afresh.
    """
    active = weights > 0
    error = float(weights[wrong].sum() / weights.sum())
    if error >= 1 - 1 / n_classes:
        return error, 0.0, active.astype(float)
    floored = error or 0.5 / (active.sum() + 1)
    round_weight = float(np.log((1 - floored) / floored) + np.log(n_classes - 1))
    weights = weights * np.exp(round_weight * wrong)
    if max_weight is not None:
        weights = np.minimum(weights, max_weight * weights[active].min())
    return error, round_weight, weights / weights.sum()


def draw(labels: np.ndarray, weights: np.ndarray, quota: int, rng: np.random.Generator) -> np.ndarray:
    """Rows for one round: `quota` of each class, drawn by weight without replacement.

    A class smaller than its quota comes whole. So that its weights still matter, its documents that weigh more
    than its mean come twice, as far as the quota allows.
    """
    with np.errstate(divide="ignore"):
        arrival = rng.exponential(size=len(labels)) / weights  # the first to arrive are a weighted sample
    chosen = []
    for rows in _by_class(labels, arrival):
        heavy = rows[weights[rows] > weights[rows].mean() * (1 + 1e-9)]
        chosen.append(np.append(rows, heavy)[:quota])
    return np.concatenate(chosen)


def thin(labels: np.ndarray, limit: int | None, rng: np.random.Generator) -> np.ndarray:
    """At most `limit` labelled rows, or one a class: small classes whole, and an equal random share of the others."""
    labelled = np.flatnonzero(labels != UNLABELLED)
    if limit is None or len(labelled) <= limit:
        return labelled
    classes = sorted(_by_class(labels[labelled], rng.random(len(labelled))), key=len)
    kept = []
    for done, rows in enumerate(classes):
        kept.append(rows[: max(limit // (len(classes) - done), 1)])
        limit -= len(kept[-1])
    return labelled[np.sort(np.concatenate(kept))]


def _by_class(labels: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    """The rows of each class, in the order of their keys."""
    return np.split(np.lexsort((keys, labels)), np.bincount(labels).cumsum()[:-1])
