"""A stored model, answering in terms of today's events."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bmm.definitions import Definition, Limits
from bmm.posts import NONE, Post
from monitor.pipeline.definitions import limits_of
from monitor.store import NONE_ID, Catalogue, Database
from monitor.store.models import models

if TYPE_CHECKING:
    from bmm.classifier import EventClassifier

FEWEST_LABELS = 10
"""With so many labels, what a model knows of an event outlasts a change of its keywords."""

_NOTHING = Limits(closed_at=-math.inf)


def class_name(event_id: int) -> str:
    """Models know events by id, so that a rename needs no retrain."""
    return NONE if event_id == NONE_ID else str(event_id)


def event_id(class_name: str) -> int:
    return NONE_ID if class_name == NONE else int(class_name)


@dataclass(frozen=True)
class Predictor:
    model_id: int
    classifier: EventClassifier

    @classmethod
    def load(cls, db: Database, model_id: int) -> Predictor:
        """Raises `ModelFileError` if the file is damaged."""
        with db.read() as tx:
            data = models.file_part(tx, model_id, "data")
        return cls.of_file(data, model_id)

    @classmethod
    def of_file(cls, data: bytes, model_id: int = 0) -> Predictor:
        from bmm.classifier import EventClassifier  # loads numba

        classifier = EventClassifier.load(io.BytesIO(data))
        classifier.predict_proba([Post(title="warm up")])  # loads the compiled kernels before anything waits for them
        return cls(model_id, classifier)

    def event_ids(self, catalogue: Catalogue) -> list[int]:
        """What it can answer: `none` first, then the events that it was trained on, with merges followed."""
        return sorted({NONE_ID, *(catalogue[event_id(name)].id for name in self.classifier.classes_)})

    def limits(self, catalogue: Catalogue) -> dict[str, Limits]:
        """Today's limits of each class. One that was learned from other keywords than today's takes nothing."""
        classifier, limits = self.classifier, {}
        for name in set(classifier.classes_) - {NONE}:
            learned = classifier.definitions_.get(name, Definition()).queries
            is_outdated = learned and catalogue.own(event_id(name)).query not in learned
            by_keywords = classifier.label_counts_.get(name, 0) < FEWEST_LABELS
            limits[name] = _NOTHING if is_outdated and by_keywords else limits_of(catalogue[event_id(name)])
        return limits

    def probabilities(self, posts: Sequence[Post], catalogue: Catalogue) -> NDArray[np.float64]:
        """A column for each of `event_ids`."""
        ids = self.event_ids(catalogue)
        shares = np.zeros((len(posts), len(ids)))
        if not posts:
            return shares
        found = self.classifier.predict_proba(posts, self.limits(catalogue))
        for name, column in zip(self.classifier.classes_, found.T, strict=True):
            shares[:, ids.index(catalogue[event_id(name)].id)] += column
        shares[:, 0] += 1 - shares.sum(axis=1)  # a model without `none` has nowhere to put what no event admits
        return shares

    def answers(self, posts: Sequence[Post], catalogue: Catalogue) -> list[tuple[int, float]]:
        """The likeliest event's id and probability for each post."""
        shares = self.probabilities(posts, catalogue)
        winners = np.array(self.event_ids(catalogue))[shares.argmax(axis=1)]
        return list(zip(winners.tolist(), shares.max(axis=1).clip(0, 1).round(4).tolist(), strict=True))
