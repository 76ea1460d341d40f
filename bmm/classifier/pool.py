"""The posts that a model learns from: a bounded sample, with what is known about each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from bmm.boosting import thin
from bmm.classifier.casing import find_names
from bmm.classifier.corpus import Batch, Corpus, Images, weighted_words
from bmm.classifier.keywords import KeywordTerm, Matches
from bmm.definitions import Definition
from bmm.posts import NONE, Post
from bmm.topics.corpus import UNLABELLED

MAX_LABELLED = 40_000
MAX_UNLABELLED = 100_000


@dataclass(frozen=True)
class Pool:
    """`codes` gives each post's place in `events`, `none` (one past the last event) or `UNLABELLED`.

    `strong` marks a person's labels, and `weights` how many posts each stands for. `names` is as `find_names` gives it.
    """

    batch: Batch
    events: list[str]
    codes: np.ndarray
    strong: np.ndarray
    weights: np.ndarray
    names: np.ndarray
    keywords: KeywordTerm
    matches: Matches

    @property
    def none(self) -> int:
        return len(self.events)

    @property
    def has_background(self) -> bool:
        """Whether any post could show what belongs to no event."""
        return bool(((self.codes == UNLABELLED) | (self.codes == self.none)).any())

    @cached_property
    def seeds(self) -> np.ndarray:
        return self.keywords.seeds(self.batch, self.matches)

    @property
    def hits(self) -> np.ndarray:
        """(posts, events)"""
        return (self.matches.strengths > 0) @ self.keywords.askers

    @cached_property
    def n_visual_words(self) -> int:
        return max((int(image.words.max(initial=-1)) + 1 for image in self.batch.images if image), default=0)

    @property
    def named_hits(self) -> np.ndarray:
        """(posts, events): the hits that hold a name of the event's query."""
        return self.matches.named @ self.keywords.askers

    @classmethod
    def gather(
        cls,
        posts: Sequence[Post],
        labels: Sequence[str | None],
        weak: Sequence[bool] | None,
        weights: Sequence[float] | None,
        definitions: Mapping[str, Definition],
        read_images: Callable[[Sequence[Post]], Images],
        rng: np.random.Generator,
        bounded: bool = True,
    ) -> Self:
        """Raises ValueError if there is nothing to learn from. An event without a label or a hit is left out."""
        marks = {"labels": labels, "weak marks": weak, "sample weights": weights}
        for kind, given in marks.items():
            if given is not None and len(given) != len(posts):
                raise ValueError(f"there are {len(posts)} posts, but {len(given)} {kind}")
        asked = sorted({str(label) for label in set(labels) - {None, NONE}} | set(definitions))
        codes = _encode(labels, asked)
        strong = (codes != UNLABELLED) & ~np.array(np.zeros(len(posts)) if weak is None else weak, bool)
        stands_for = np.array(np.ones(len(posts)) if weights is None else weights, np.float32)
        if not (stands_for >= 1).all():
            raise ValueError("a sample weight is the number of posts that one stands for, and so at least 1")
        # Strong and weak labels are thinned apart, so that adopted ones cannot crowd out a person's corrections.
        kinds = np.where(codes == UNLABELLED, UNLABELLED, 2 * codes + strong)
        unlabelled = rng.permutation(np.flatnonzero(codes == UNLABELLED))[:MAX_UNLABELLED]
        rows = np.sort(np.append(thin(kinds, MAX_LABELLED if bounded else None, rng), unlabelled))
        posts, labels = [posts[row] for row in rows], [labels[row] for row in rows]

        corpus = Corpus.of(map(weighted_words, posts))
        names = find_names(posts, corpus.words)
        defined = [definitions.get(event, Definition()) for event in asked]
        stems = {stem for each in defined for query in each.parsed for stem in query.stems}
        keywords = KeywordTerm(defined, [word for word in compress(corpus.words, names == 1) if word in stems])
        batch = Batch.of(posts, corpus, [None] * len(posts), [each.limits for each in defined])
        matches = keywords.match(batch)
        hits = ((matches.strengths > 0) @ keywords.askers) & batch.admitted & (codes[rows] == UNLABELLED)[:, None]
        examples = hits | membership(codes[rows], len(asked))
        found = examples.any(axis=0)
        if not found.any():
            hint = ", and no post holds an event's keywords" if stems else ""
            raise ValueError(f"there is nothing to learn from: no post is labelled with an event{hint}")
        if examples.all(axis=0).any():
            raise ValueError("there is nothing to learn from: all posts are of one event; add others, labelled or not")

        events, queries = list(compress(asked, found)), keywords.askers @ found
        matches = Matches(matches.strengths[:, queries], matches.named[:, queries], matches.excluded[:, found])
        batch = replace(batch, images=read_images(posts), admitted=batch.admitted[:, found] & ~matches.excluded)
        keywords = replace(keywords, definitions=list(compress(defined, found)))
        keywords = replace(keywords, needed=keywords.enough_terms(matches))
        return cls(batch, events, _encode(labels, events), strong[rows], stands_for[rows], names, keywords, matches)


def membership(codes: np.ndarray, n_events: int) -> np.ndarray:
    """(posts, events): whether the post is labelled with the event."""
    return codes[:, None] == np.arange(n_events)


def _encode(labels: Sequence[str | None], events: Sequence[str]) -> np.ndarray:
    code_of = {label: code for code, label in enumerate([*events, NONE])}
    return np.array([UNLABELLED if label is None else code_of[str(label)] for label in labels], int)
