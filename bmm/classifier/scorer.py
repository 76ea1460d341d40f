"""The two presets' fitted models: from a batch of posts to probabilities, and to and from arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bmm.classifier.albums import AlbumTerm
from bmm.classifier.blend import Blend, Scores
from bmm.classifier.corpus import Batch, counted_words, weighted_words
from bmm.classifier.direct import DirectTerm
from bmm.classifier.keywords import KeywordTerm
from bmm.classifier.mixture import Mixture
from bmm.classifier.names import NameTerm
from bmm.classifier.pictures import PictureTerm
from bmm.classifier.topic_term import TopicTerm
from bmm.model_files import nested, pack_json, part, unpack_json
from bmm.topics.estimator import Arrays

TERMS: Mapping[str, Any] = {
    "keywords": KeywordTerm,
    "mixture": Mixture,
    "names": NameTerm,
    "direct": DirectTerm,
    "topics": TopicTerm,
    "pictures": PictureTerm,
    "albums": AlbumTerm,
}
"""The default preset's sources of evidence. A model lacks those that were switched off or had nothing to learn."""


def score(terms: Mapping[str, Any], batch: Batch) -> Scores:
    """Albums have no score: they move the probabilities that the others give."""
    scores = {name: term.scores(batch) for name, term in terms.items() if name != "albums"}
    return Scores(scores, batch.corpus.has_words, batch.admitted & (scores.get("keywords", 0) >= 0))


@dataclass(frozen=True)
class DefaultScorer:
    terms: Mapping[str, Any]
    blend: Blend

    read = staticmethod(weighted_words)

    def probabilities(self, batch: Batch) -> np.ndarray:
        pictures, albums = self.terms.get("pictures"), self.terms.get("albums")
        found = self.blend.probabilities(score(self.terms, batch), pictures.pictured_events if pictures else False)
        return albums.applied(batch, found) if albums else found

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"blend": pack_json(vars(self.blend))}
        for name, term in self.terms.items():
            arrays |= nested(name, term.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        terms = {name: kind.from_arrays(own) for name, kind in TERMS.items() if (own := part(name, arrays))}
        return cls(terms, Blend(**unpack_json(arrays["blend"])))


@dataclass(frozen=True)
class PaperScorer:
    """The ensemble's hard vote and nothing else. It answers `none` only if that was one of its labels."""

    terms: Mapping[str, Any]

    read = staticmethod(counted_words)

    def probabilities(self, batch: Batch) -> np.ndarray:
        """(posts, events + 1). An event's votes for a post that it does not admit go to `none`."""
        votes = self.terms["topics"].votes(batch, batch.n_events + 1)
        votes[:, -1] += (votes[:, :-1] * ~batch.admitted).sum(axis=1)
        votes[:, :-1] *= batch.admitted
        return votes

    def to_arrays(self) -> dict[str, np.ndarray]:
        return nested("topics", self.terms["topics"].to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls({"topics": TopicTerm.from_arrays(part("topics", arrays))})
