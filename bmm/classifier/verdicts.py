"""What an event's definition and its labels say about names: which are its own, and which another event's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bmm.classifier.mixture import Stream
from bmm.classifier.pool import Pool, membership
from bmm.text import words
from bmm.topics.corpus import UNLABELLED

FEWEST_AGAINST, LEAST_SHARE, ODDS = 3, 0.1, 3
"""A name is foreign if so many of an event's known look-alikes hold it, and this share of them. It must be `ODDS` times
rarer among the event's own posts. A label makes a look-alike known, and so does a position elsewhere."""


class Verdicts(NamedTuple):
    """Each is (words, events). `asked` are the query's words, and `foreign` includes the `struck` names."""

    asked: np.ndarray
    own: np.ndarray
    struck: np.ndarray
    foreign: np.ndarray


def of_definitions(pool: Pool, stream: Stream) -> Verdicts:
    asked, own, struck = np.zeros((3, len(stream.words), stream.n_events), bool)
    for event, definition in enumerate(pool.keywords.definitions):
        stems = (stem for query in definition.parsed for stem in query.stems)
        asked[[stream.column_of[stem] for stem in stems if stem in stream.column_of], event] = True
        own[_columns(stream, definition.names), event] = True
        struck[_columns(stream, definition.struck), event] = True
    return Verdicts(asked, own, struck, struck)


def corrected(verdicts: Verdicts, pool: Pool, stream: Stream, taken: np.ndarray) -> Verdicts:
    """Adds the foreign names that a first fit's mistakes show. `taken` is (posts, events): what it was sure of."""
    labelled = (pool.codes != UNLABELLED)[:, None]
    inside = membership(pool.codes, pool.none)
    outside = labelled & ~inside
    for event, definition in enumerate(pool.keywords.definitions):
        if definition.limits.latitude is not None:
            near = np.array([definition.limits.is_near(post) for post in pool.batch.posts], float)
            inside[:, event] |= (near == 1) & pool.seeds[:, event] & ~outside[:, event]
            outside[:, event] |= (near == 0) & ~inside[:, event]
    mistaken, own = outside & (taken | pool.hits), inside | (pool.seeds & pool.named_hits & ~labelled)
    against, confirmed, usual = (stream.rows.T @ posts.astype(np.float32) for posts in (mistaken, inside, own))
    least_share = np.maximum(LEAST_SHARE, ODDS * usual / np.maximum(own.sum(axis=0), 1))
    foreign = against >= np.maximum(np.maximum(FEWEST_AGAINST, ODDS * confirmed), least_share * mistaken.sum(axis=0))
    foreign &= (stream.names > 0)[:, None] & ~verdicts.asked & ~verdicts.own
    return verdicts._replace(foreign=foreign | verdicts.foreign)


def _columns(stream: Stream, names: Iterable[str]) -> list[int]:
    """A name of several words is known by its rarest."""
    found = ([stream.column_of[stem] for stem in words(name) if stem in stream.column_of] for name in names)
    return [min(columns, key=stream.uses.__getitem__) for columns in found if columns]
