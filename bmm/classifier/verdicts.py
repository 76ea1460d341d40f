"""What an event's definition and its labels say about names: which are its own, and which another event's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bmm.classifier.mixture import Stream
from bmm.classifier.pool import Pool, membership
from bmm.text import words
from bmm.topics.corpus import UNLABELLED

FEWEST_AGAINST = 3
"""A name is foreign if so many look-alikes that hold it are known to be no part of the event, and so many times as
many as are known to be. A label says so, and so does a position outside the event's place."""


class Verdicts(NamedTuple):
    """Each is (words, events). `asked` are the query's words, and `foreign` includes the `struck` names."""

    asked: np.ndarray
    own: np.ndarray
    struck: np.ndarray
    foreign: np.ndarray


def gather_verdicts(pool: Pool, stream: Stream, like: np.ndarray) -> Verdicts:
    asked, own, struck = np.zeros((3, len(stream.words), stream.n_events), bool)
    labelled = (pool.codes != UNLABELLED)[:, None]
    inside = membership(pool.codes, pool.none) | (pool.seeds & pool.named_hits & ~labelled)
    outside = labelled & ~inside
    for event, definition in enumerate(pool.keywords.definitions):
        stems = (stem for query in definition.parsed for stem in query.stems)
        asked[[stream.column_of[stem] for stem in stems if stem in stream.column_of], event] = True
        own[_columns(stream, definition.names), event] = True
        struck[_columns(stream, definition.struck), event] = True
        if definition.limits.latitude is not None:
            near = np.array([definition.limits.is_near(post) for post in pool.batch.posts], float)
            inside[:, event] |= (near == 1) & pool.seeds[:, event]
            outside[:, event] |= (near == 0) & ~inside[:, event]
    if not outside.any():
        return Verdicts(asked, own, struck, struck)
    against, supporting = (stream.rows.T @ posts.astype(np.float32) for posts in (outside & (like > 0.5), inside))
    foreign = (against >= FEWEST_AGAINST * np.maximum(supporting, 1)) & (stream.names > 0)[:, None] & ~asked & ~own
    return Verdicts(asked, own, struck, foreign | struck)


def _columns(stream: Stream, names: Iterable[str]) -> list[int]:
    """A name of several words is known by its rarest."""
    found = ([stream.column_of[stem] for stem in words(name) if stem in stream.column_of] for name in names)
    return [min(columns, key=stream.uses.__getitem__) for columns in found if columns]
