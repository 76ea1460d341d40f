"""The two presets' fitted models: from words and images to probabilities, and to and from arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bmm.classifier.blend import Blend, Mix, Scores
from bmm.classifier.corpus import Corpus, counted_words, weighted_words
from bmm.classifier.direct import DirectTerm
from bmm.classifier.pictures import Images, PictureTerm
from bmm.classifier.topic_term import TopicTerm
from bmm.model_files import nested, part
from bmm.topics.estimator import Arrays


@dataclass(frozen=True)
class Terms:
    """The default preset's three sources of evidence."""

    direct: DirectTerm
    topics: TopicTerm
    pictures: PictureTerm | None

    def scores(self, corpus: Corpus, images: Images) -> Scores:
        direct = self.direct.scores(corpus)
        votes = self.topics.votes(corpus, images, direct.shape[1] + 1)[:, :-1]
        pictures = self.pictures.scores(images) if self.pictures else np.full_like(direct, np.nan)
        return Scores(direct, votes, pictures, corpus.has_words)


@dataclass(frozen=True)
class DefaultScorer:
    terms: Terms
    blend: Blend

    read = staticmethod(weighted_words)

    @property
    def topics(self) -> TopicTerm:
        return self.terms.topics

    def probabilities(self, corpus: Corpus, images: Images) -> np.ndarray:
        pictures = self.terms.pictures
        return self.blend.probabilities(
            self.terms.scores(corpus, images), pictures.pictured_events if pictures else False
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "blend": np.array(list(vars(self.blend).values()), float),
            **nested("direct", vars(self.terms.direct)),
            **nested("topics", self.topics.to_arrays()),
            **nested("pictures", vars(self.terms.pictures) if self.terms.pictures else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        direct, pictures = DirectTerm(**part("direct", arrays)), part("pictures", arrays)
        terms = Terms(
            direct, TopicTerm.from_arrays(part("topics", arrays)), PictureTerm(**pictures) if pictures else None
        )
        return cls(terms, Blend(*(Mix(*values) for values in arrays["blend"].tolist())))


@dataclass(frozen=True)
class PaperScorer:
    """The ensemble's hard vote and nothing else. It answers `none` only if that was one of its labels."""

    topics: TopicTerm

    read = staticmethod(counted_words)

    def probabilities(self, corpus: Corpus, images: Images) -> np.ndarray:
        return self.topics.votes(corpus, images, len(self.topics.ensemble.classes_))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return nested("topics", self.topics.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(TopicTerm.from_arrays(part("topics", arrays)))
