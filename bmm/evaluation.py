"""Scores for classification and calibration. scikit-learn is loaded on first use."""

from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from bmm.posts import NONE


@dataclass(frozen=True)
class EventScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Scores:
    """`per_event` holds the events that occur in the truth, and `macro_f1` is their mean (0 if there are none).

    `NONE` is not among them, though mistaking it for an event, or an event for it, lowers that event's score.
    `confusion[truth][predicted]` is a count, and holds only the pairs that occur.
    """

    accuracy: float
    macro_f1: float
    per_event: dict[str, EventScore]
    confusion: dict[str, dict[str, int]]


def classification_scores(truth: Sequence[str], predicted: Sequence[str]) -> Scores:
    """
    >>> scores = classification_scores(["fire", "fire", "none", "none"], ["fire", "fire", "fire", "none"])
    >>> scores.accuracy, scores.macro_f1
    (0.75, 0.8)
    """
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    check_lengths(truth, predicted)
    events = sorted(set(map(str, truth)) - {NONE})
    found = np.array(precision_recall_fscore_support(truth, predicted, labels=events, zero_division=0))
    per_event = {
        event: EventScore(p, r, f1, int(n)) for event, p, r, f1, n in zip(events, *found.tolist(), strict=True)
    }
    confusion: dict[str, dict[str, int]] = {}
    for (label, guess), count in sorted(Counter(zip(truth, predicted, strict=True)).items()):
        confusion.setdefault(str(label), {})[str(guess)] = count
    macro_f1 = fmean([score.f1 for score in per_event.values()] or [0])
    return Scores(float(accuracy_score(truth, predicted)), macro_f1, per_event, confusion)


def expected_calibration_error(
    confidence: Sequence[float] | np.ndarray, correct: Sequence[bool] | np.ndarray, n_bins: int = 10
) -> float:
    """The gap between the decisions' probabilities and their accuracy, averaged over bins of equal width."""
    check_lengths(confidence, correct)
    probabilities = np.asarray(confidence, float)
    bins = np.minimum((probabilities * n_bins).astype(int), n_bins - 1)
    return float(np.abs(np.bincount(bins, probabilities - np.asarray(correct))).sum() / len(bins))


def check_lengths(first: Sized, second: Sized) -> None:
    if len(first) != len(second) or not len(first):
        raise ValueError(f"scoring needs two lists of one length, not empty; these have {len(first)} and {len(second)}")
