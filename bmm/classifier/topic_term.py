"""The topic term: the boosted mm-SLDA models' vote, with the vocabularies that they know."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from bmm.boosting import BMMSLDA
from bmm.classifier.corpus import Batch
from bmm.classifier.pictures import visual_words
from bmm.classifier.timeline import bins_of
from bmm.model_files import nested, pack_words, part, unpack_words
from bmm.topics.corpus import UNLABELLED
from bmm.topics.estimator import Arrays
from bmm.topics.model import MOST_TOPICS


@dataclass(frozen=True)
class TopicTerm:
    """The modalities are the text, and then those of visual words, names and periods of time that are not empty.

    `stems` is the text vocabulary, and `spelled` the same words as people write them. `names` are places in it.
    """

    ensemble: BMMSLDA
    stems: list[str]
    spelled: list[str]
    n_visual_words: int
    names: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    periods: np.ndarray = field(default_factory=lambda: np.empty(0))

    def fit(
        self,
        batch: Batch,
        codes: np.ndarray,
        keywords: Sequence[Sequence[str]] = (),
        progress: Callable[[float], None] | None = None,
    ) -> Self:
        """Each event's first topic forms around its `keywords`."""
        seeds = [[self._column_of[stem] for stem in stems if stem in self._column_of] for stems in keywords]
        labels = [None if code == UNLABELLED else code for code in codes.tolist()]
        self.ensemble.fit(self._matrices(batch), labels, seeds[:MOST_TOPICS], progress)
        return self

    def votes(self, batch: Batch, n_classes: int) -> np.ndarray:
        """(posts, classes), for the first so many class codes. A class that had no label gets 0."""
        found, classes = self.ensemble.predict_proba(self._matrices(batch)), self.ensemble.classes_
        votes = np.zeros((len(found), n_classes))
        votes[:, classes[classes < n_classes]] = found[:, classes < n_classes]
        return votes

    def scores(self, batch: Batch) -> np.ndarray:
        """A majority of the vote is full support. More would only favour look-alike events, which share the topics."""
        return np.minimum(2 * self.votes(batch, batch.n_events), 1) - 0.5

    def proportions(self, batch: Batch) -> np.ndarray:
        """(posts, topics), for the first round's topics: it alone saw an unweighted sample."""
        return self.ensemble.estimators_[0].transform(self._matrices(batch))

    def top_words(self, n: int) -> list[list[tuple[str, float]]]:
        """The likeliest words of each of the first round's topics, with their probabilities."""
        return [
            [(self.spelled[word], float(topic[word])) for word in np.argsort(-topic, kind="stable")[:n]]
            for topic in self.ensemble.estimators_[0].components_[0][:, : len(self.stems)]
        ]

    def to_arrays(self) -> dict[str, np.ndarray]:
        words = {"stems": pack_words(self.stems), "spelled": pack_words(self.spelled)}
        others = {"n_visual_words": np.array(self.n_visual_words), "names": self.names, "periods": self.periods}
        return words | others | nested("ensemble", self.ensemble.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        ensemble, words = BMMSLDA.from_arrays(part("ensemble", arrays)), (arrays["stems"], arrays["spelled"])
        stems, spelled = map(unpack_words, words)
        return cls(ensemble, stems, spelled, int(arrays["n_visual_words"]), arrays["names"], arrays["periods"])

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {stem: column for column, stem in enumerate(self.stems)}

    @cached_property
    def _name_of(self) -> np.ndarray:
        """Each stem's place among the names, or -1. The last entry is for unknown words."""
        places = np.full(len(self.stems) + 1, -1, np.int32)
        places[self.names] = np.arange(len(self.names))
        return places

    def _matrices(self, batch: Batch) -> list[sparse.csr_array]:
        rows = batch.corpus.rows
        columns = batch.corpus.columns_in(self._column_of)[rows.indices]
        matrices = [_counts(np.floor(rows.data), columns, rows.indptr, max(len(self.stems), 1))]
        if self.n_visual_words:
            matrices.append(visual_words(batch.images, self.n_visual_words))
        if len(self.names):
            matrices.append(_counts(np.floor(rows.data), self._name_of[columns], rows.indptr, len(self.names)))
        if len(self.periods):
            bins = np.where(np.isnan(batch.times) | ~batch.corpus.has_words, -1, bins_of(batch.times, self.periods))
            matrices.append(_counts(np.ones(len(bins)), bins, np.arange(len(bins) + 1), len(self.periods)))
        return matrices


def _counts(amounts: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix of the entries whose column is not -1."""
    known = columns >= 0
    arrays = amounts[known], columns[known], np.append(0, known.cumsum())[starts]
    return sparse.csr_array(arrays, shape=(len(starts) - 1, width))
