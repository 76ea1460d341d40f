"""The picture term: a score for each event from the image alone.

It is fitted apart from the text. In a joint fit the words explain every training post, and the image learns nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from bmm.boosting import thin
from bmm.classifier.corpus import Batch, Images
from bmm.classifier.margins import fit_margins
from bmm.classifier.pool import membership
from bmm.topics.corpus import UNLABELLED
from bmm.topics.estimator import Arrays
from bmm.vision.features import ImageFeatures

MAX_PICTURES = 10_000
N_EPOCHS = 10
COST = 0.7
INTERCEPT = -1.0

_NO_WORDS = np.empty(0, np.int32)


def visual_words(images: Images, n_words: int) -> sparse.csr_array:
    """(posts, visual words). A post without an image has an empty row."""
    found = [_NO_WORDS if image is None else image.words for image in images]
    columns = np.concatenate([_NO_WORDS, *found])
    starts = np.cumsum([0, *map(len, found)], dtype=np.int32)
    known = (columns >= 0) & (columns < n_words)
    return sparse.csr_array((known.astype(np.float32), columns * known, starts), shape=(len(images), n_words))


@dataclass(frozen=True)
class PictureTerm:
    """`weights` is (inputs + 1, events), with the intercept last. The inputs are an embedding, or else visual words."""

    weights: np.ndarray
    uses_embedding: np.ndarray

    @property
    def pictured_events(self) -> np.ndarray:
        """Which events had an image to learn from. Nothing moves the others' weights from zero."""
        return np.asarray(self.weights.any(axis=0))

    def scores(self, batch: Batch) -> np.ndarray:
        """(posts, events). Rows are NaN for posts with no image that this term can read."""
        images = batch.images
        scores = np.full((len(images), self.weights.shape[1]), np.nan, np.float32)
        n_inputs, embedded = len(self.weights) - 1, bool(self.uses_embedding)
        rows = [row for row, image in enumerate(images) if _readable(image, n_inputs, embedded)]
        if rows:
            inputs = _inputs([images[row] for row in rows], n_inputs, embedded)
            scores[rows] = inputs @ self.weights[:-1] + (INTERCEPT + self.weights[-1])
        return scores

    def to_arrays(self) -> dict[str, np.ndarray]:
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(**arrays)


class PictureLearner:
    """Fits picture terms to one set of images, under several labellings."""

    def __init__(self, images: Images, n_words: int, codes: np.ndarray, n_events: int, rng: np.random.Generator):
        embeddings = (image.embedding for image in images if image and image.embedding is not None)
        embedding = next(embeddings, None)
        self.embedded, self.n_events = embedding is not None, n_events
        n_inputs = n_words if embedding is None else len(embedding)
        readable = [_readable(image, n_inputs, self.embedded) for image in images]
        self.chosen = thin(np.where(readable, codes, UNLABELLED), MAX_PICTURES, rng)
        inputs = _inputs([images[row] for row in self.chosen], n_inputs, self.embedded)
        self.rows = sparse.hstack([inputs, np.ones((len(self.chosen), 1), np.float32)], format="csr")

    def fit(self, codes: np.ndarray, rng: np.random.Generator) -> PictureTerm | None:
        """None unless the images show two classes. An event's images weigh alike, however many it has."""
        codes = codes[self.chosen]
        labelled = codes != UNLABELLED
        n_classes = len(np.unique(codes[labelled]))
        if n_classes < 2:
            return None
        members = membership(codes, self.n_events)
        balance = labelled.sum() / n_classes / np.maximum(members.sum(axis=0), 1)
        sample_weight = COST * np.where(members, balance, -1) * labelled[:, None]
        same = sparse.eye_array(self.rows.shape[1], format="csr")
        return PictureTerm(
            fit_margins(self.rows, same, sample_weight, INTERCEPT, N_EPOCHS, rng), np.array(self.embedded)
        )


def _readable(image: ImageFeatures | None, n_inputs: int, embedded: bool) -> bool:
    if image is None:
        return False
    return image.embedding is not None and len(image.embedding) == n_inputs if embedded else len(image.words) > 0


def _inputs(images: Images, n_inputs: int, embedded: bool) -> sparse.csr_array:
    """Unit vectors. They are sparse even for embeddings, as a dense product rounds differently from batch to batch."""
    if embedded:
        values = np.array([image.embedding for image in images if image], np.float32).ravel()
        columns = np.tile(np.arange(n_inputs, dtype=np.int32), len(images))
        return sparse.csr_array((values, columns, np.arange(len(images) + 1) * n_inputs), (len(images), n_inputs))
    counts = visual_words(images, n_inputs)
    counts.sum_duplicates()
    return (sparse.diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts).sqrt()
