"""The names term, and what it tells an analyst: each event's own names, and its nearest rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from bmm.classifier.corpus import Batch, spellings
from bmm.classifier.kinship import FEWEST_POSTS, Profiles
from bmm.classifier.mixture import Stream
from bmm.classifier.rivals import Components
from bmm.classifier.verdicts import Verdicts
from bmm.model_files import pack_words, unpack_words
from bmm.posts import Post
from bmm.topics.estimator import Arrays

OWN_SHARE = 0.3
"""A name is an event's own if the event has this share of the posts that hold it."""
USUALLY_NAMELESS = 0.2
"""A post without a name counts against an event only as far as less than this share of its posts have none."""
MOST_NAMES, MOST_RIVALS, NAMES_OF_A_RIVAL = 20, 5, 4
NEAR = -2.5
"""A rival is shown if it has at least this kinship with the event, or shares this much of its subject."""
SAME_SUBJECT = 0.25


@dataclass(frozen=True)
class NameTerm:
    """`own` is (words, events). `nameless` is each event's score for a post that holds none of its own names.

    It rejects a look-alike that was not in the stream yet, and so could not be learned as a rival.
    """

    words: list[str]
    own: np.ndarray
    nameless: np.ndarray

    @classmethod
    def fit(cls, stream: Stream, shares: sparse.csr_array, verdicts: Verdicts) -> Self:
        events = shares[:, : stream.n_events]
        counts = (stream.rows.T @ events).toarray()
        own = (_is_own(stream, counts) & (stream.names > 0)[:, None]) | verdicts.own
        own = (own | (verdicts.asked & (stream.names == 1)[:, None])) & ~verdicts.struck
        kept = np.flatnonzero(own.any(axis=1))
        bare = stream.rows[:, kept] @ own[kept].astype(np.float32) == 0
        nameless = np.log((events.multiply(bare).sum(axis=0) + 1) / (events.sum(axis=0) + 1))
        return cls([stream.words[word] for word in kept], own[kept], np.minimum(nameless - np.log(USUALLY_NAMELESS), 0))

    def scores(self, batch: Batch) -> np.ndarray:
        """(posts, events)"""
        held = batch.corpus.rows @ self._own_or_unknown[batch.corpus.columns_in(self._column_of)]
        return self.nameless * (held == 0)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"words": pack_words(self.words), "own": self.own, "nameless": self.nameless}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(unpack_words(arrays["words"]), arrays["own"], arrays["nameless"])

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def _own_or_unknown(self) -> np.ndarray:
        return np.pad(self.own, [(0, 1), (0, 0)])


@dataclass(frozen=True)
class Rival:
    """An untracked event. The first of its `names` stands for it in a `Definition`."""

    names: list[str]
    posts: int


@dataclass(frozen=True)
class Findings:
    """What a fit learned about one event: its size, its names with their numbers of posts, and its nearest rivals."""

    posts: int
    names: list[tuple[str, int]]
    rivals: list[Rival]

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return cls(fields["posts"], list(map(tuple, fields["names"])), [Rival(**rival) for rival in fields["rivals"]])


def describe(stream: Stream, components: Components, verdicts: Verdicts, posts: Sequence[Post]) -> list[Findings]:
    shares, n_events = components.shares, stream.n_events
    counts, profiles = (stream.rows.T @ shares).toarray(), Profiles.of(stream, shares)
    own = _is_own(stream, counts) & (stream.names > 0)[:, None]
    for component, leads in enumerate(components.leads):
        own[leads, component] = counts[leads, component] >= FEWEST_POSTS
    own[:, :n_events] &= ~verdicts.struck
    held = (np.flatnonzero(kept) for kept in own.T)
    order = [words[np.argsort(-counts[words, at], kind="stable")].tolist() for at, words in enumerate(held)]
    shown = sorted({word for words in order for word in words[:MOST_NAMES]}.union(*components.leads))
    holders = [posts[row] for word in shown for row in stream.posts_with(word)[:FEWEST_POSTS]]
    spelled = dict(zip(shown, spellings(holders, [stream.words[word] for word in shown]), strict=True))

    def rival(component: int) -> Rival:
        words = dict.fromkeys([components.leads[component][0], *order[component][:NAMES_OF_A_RIVAL]])
        return Rival([spelled[word] for word in words][:NAMES_OF_A_RIVAL], round(float(profiles.sizes[component])))

    def findings(event: int) -> Findings:
        likeness, kinship = profiles.subject_likeness(event), profiles.kinship(event)
        near = ((likeness > SAME_SUBJECT) | (kinship > NEAR)) & (profiles.sizes >= 2 * FEWEST_POSTS)
        nearest = [each for each in np.argsort(-likeness, kind="stable").tolist() if each >= n_events and near[each]]
        names = [(spelled[word], round(float(counts[word, event]))) for word in order[event][:MOST_NAMES]]
        return Findings(round(float(profiles.sizes[event])), names, list(map(rival, nearest[:MOST_RIVALS])))

    return list(map(findings, range(n_events)))


def _is_own(stream: Stream, counts: np.ndarray) -> np.ndarray:
    return counts >= np.maximum(FEWEST_POSTS - 0.5, OWN_SHARE * stream.uses[:, None])
