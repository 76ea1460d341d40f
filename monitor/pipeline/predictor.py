"""A stored model, answering in terms of today's events."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bmm.posts import NONE, Post
from monitor.pipeline import admission
from monitor.store import NONE_ID, Catalogue, Database
from monitor.store.models import models

if TYPE_CHECKING:
    from bmm.classifier import EventClassifier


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

    def probabilities(
        self, posts: Sequence[Post], catalogue: Catalogue, received: Sequence[datetime] | None = None
    ) -> NDArray[np.float64]:
        """A column for each of `event_ids`.

        Given when the posts were received, an event has no share of a post that it does not admit.
        """
        ids = self.event_ids(catalogue)
        shares = np.zeros((len(posts), len(ids)))
        if not posts:
            return shares
        for name, column in zip(self.classifier.classes_, self.classifier.predict_proba(posts).T, strict=True):
            shares[:, ids.index(catalogue[event_id(name)].id)] += column
        if received:
            admission.confine(shares, [catalogue[each] for each in ids], posts, received)
        return shares

    def answers(
        self, posts: Sequence[Post], catalogue: Catalogue, received: Sequence[datetime] | None = None
    ) -> list[tuple[int, float]]:
        """The likeliest event's id and probability for each post."""
        shares = self.probabilities(posts, catalogue, received)
        winners = np.array(self.event_ids(catalogue))[shares.argmax(axis=1)]
        return list(zip(winners.tolist(), shares.max(axis=1).clip(0, 1).round(4).tolist(), strict=True))
