"""`classify` and `evaluate`: the live model's answers for rows of a file. Nothing is stored."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from bmm.evaluation import Scores, classification_scores, expected_calibration_error
from bmm.posts import NONE, Post
from monitor.clock import now
from monitor.documents.document import as_post
from monitor.errors import UserError
from monitor.files.reading import Row
from monitor.pipeline.live_model import LiveModel
from monitor.pipeline.posts import needing_encoder
from monitor.store import Catalogue, Database

BATCH = 500


class FileClassifier:
    def __init__(self, db: Database) -> None:
        self._predictor = LiveModel(db).require()
        with db.read() as tx:
            self._catalogue = Catalogue(tx)

    def classify(self, rows: Iterable[Row], *, reasons: bool = False) -> Iterator[dict[str, Any]]:
        for row, post, event, probability in self._answers(rows):
            result = {
                "source": row.document.source,
                "id": row.document.id,
                "event": event,
                "probability": probability,
                "model": self._predictor.model_id,
                "revision": 0,  # stored results count from 1
            }
            if row.image_error:
                result["image_error"] = row.image_error
            if reasons:
                why = self._predictor.classifier.explain(post, self._predictor.limits(self._catalogue))
                result["words"] = {word: round(weight, 3) for word, weight in why.words}
                result["image_share"] = round(why.image_share, 3)
                result["by_album"] = why.by_album
            yield result

    def evaluate(self, rows: Iterable[Row]) -> tuple[Scores, float]:
        """Scores and calibration error on the labelled rows. An event that is not tracked counts as `none`."""
        truth, predicted, confidence = [], [], []
        for row, _, event, probability in self._answers(row for row in rows if row.label):
            labelled = self._catalogue.find(str(row.label))
            truth.append(labelled.name if labelled else NONE)
            predicted.append(event)
            confidence.append(probability)
        if not truth:
            raise UserError("No row has a label, so there is nothing to score against.")
        correct = [one == other for one, other in zip(truth, predicted, strict=True)]
        return classification_scores(truth, predicted), expected_calibration_error(confidence, correct)

    def _answers(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Post, str, float]]:
        remaining = iter(rows)
        while batch := list(islice(remaining, BATCH)):
            posts = [as_post(row.document) for row in batch]
            for post, row in zip(posts, batch, strict=True):
                post.image, post.received_at = row.image.data if row.image else None, now().timestamp()
            with needing_encoder():
                answers = self._predictor.answers(posts, self._catalogue)
            for row, post, (event_id, probability) in zip(batch, posts, answers, strict=True):
                yield row, post, self._catalogue[event_id].name, probability
